"""A table's audit, in the forms that a user can hand on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from chowline.encoding.cleaned_rows import CleanedRows
from chowline.encoding.rows.frame import FrameRows
from chowline.model import Model
from chowline.reporting.cleaned_table import decided_parts
from chowline.reporting.named_cells import named_cells
from chowline.reporting.row_evidence import repairs_in
from chowline.review.corrections import CellsByColumn, corrected
from chowline.review.standing import Standing
from chowline.rules.columns import Change, blanks
from chowline.tables.table import Table
from chowline_schemas.findings import Finding
from chowline_schemas.rules import Rule
from chowline_schemas.training import TrainingSpec


@dataclass(frozen=True, repr=False)
class Audit:
    """What is wrong with a table, as `audit` gives it.

    Attributes:
        table: The table as it was read.
        model: Cleans and screens new rows. It predicts only if the audit had a target.
        report: The verdict on each row, the most suspect first.
        spec: The settings, with any stated rules and decisions.
    """

    table: Table
    model: Model
    report: pl.DataFrame
    spec: TrainingSpec

    def __repr__(self) -> str:
        return "\n".join([f"Audit of {self.table.info.rows:,} rows", *(f"- {each.text}" for each in self.findings)])

    @property
    def findings(self) -> list[Finding]:
        """The most consequential first."""
        return self.model.findings()

    @property
    def rules(self) -> list[Rule]:
        """Those that were stated, and then those that were found: applied, or only offered."""
        return self.model.rules()

    @cached_property
    def cells(self) -> pl.DataFrame:
        """A line for each cell that a finding names: `row`, `column`, `value`, `repair`, `applied` and `finding`.

        Cells are given as text. A `repair` is empty for a blank, and null if there is none.
        """
        return named_cells(self.table, self._parts, self.findings, self.spec.target)

    def typed(self, offered: bool = False) -> pl.DataFrame:
        """Every row and column, in order: numbers as floats, dates as dates, and each level in one spelling.

        It has the applied repairs and the review's own cells, and a blank for a label that was set aside. With
        `offered`, it has the repairs on offer too.
        """
        standing, treatment = Standing.of(self.spec), pl.col("treatment").fill_null("")
        made = treatment == "repaired"
        parts = self._parts.filter(~pl.col("trusted") if offered else made)
        own: CellsByColumn = {**standing.cells_by_column(), self.spec.target: standing.labels()}
        cells = corrected(self.table, own, self.spec).cells
        rows = self.model.pipeline.reading(
            FrameRows(cells, self.table.info.rows, self.spec.decimal or self.table.info.decimal)
        )
        if rows.has(target := self.spec.target):
            at_fault = self._parts.filter(treatment == "set_aside", pl.col("columns").list.contains(target))["row"]
            unmended = np.setdiff1d(at_fault.to_numpy(), list(own[target])).astype(np.intp)
            rows = rows.changed([blanks(rows, target, unmended)])
        # An offer does not undo a repair that was made.
        for (name,), repairs in repairs_in(parts.sort(made, maintain_order=True)).group_by("column"):
            rows = _repaired(rows, name, repairs.filter(~pl.col("row").is_in(list(own.get(name, ())))))
        return self.model.typed(rows)

    @cached_property
    def _parts(self) -> pl.DataFrame:
        """A line for each row and finding that it is in, but for the rows that a person has trusted."""
        standing = Standing.of(self.spec)
        return decided_parts(self.report, standing).filter(~pl.col("row").is_in(standing.rows_with("trust")))


def _repaired(rows: CleanedRows, name: str, repairs: pl.DataFrame) -> CleanedRows:
    is_level = repairs["level"].is_not_null().any() or repairs["number"].is_null().all()
    cells = repairs["level"].to_list() if is_level else np.array(repairs["number"].to_numpy(), float)
    return rows.changed([Change(name, repairs["row"].to_numpy(), cells)]) if rows.has(name) else rows
