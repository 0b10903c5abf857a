"""Each row's part in every finding, so that a decision on a finding can be followed before the next fit."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from chowline.core.matrix import Ints
from chowline.detection.evidence import Evidence, Repair
from chowline.encoding.cleaned_rows import as_cells
from chowline.learning.result import TableFit
from chowline.reporting.precision import rounded_like

EVIDENCE = "evidence"  # the report's column
NAMES = pl.List(pl.String)
REPAIRS = pl.List(pl.Struct({"column": pl.String, "number": pl.Float64, "level": pl.String}))
# `treatment` is null where the row was learned from as it is. `repairs` are those made, or else those on offer.
PARTS = pl.List(pl.Struct({"finding": pl.String, "treatment": pl.String, "repairs": REPAIRS, "columns": NAMES}))


def evidence_columns(fit: TableFit) -> tuple[Ints, pl.DataFrame]:
    """Each row's place in a frame of `evidence` and `repairs`. Its first entry is for rows in no finding."""
    entry = np.zeros(len(fit.target.y), np.uint32)
    empty = pl.DataFrame([pl.Series(EVIDENCE, [[]], PARTS), pl.Series("repairs", [[]], REPAIRS)])
    if not (found := [_parts(fit, each) for each in fit.audit.evidence if len(each.rows)]):
        return entry, empty
    parts = pl.concat(found)
    by_row = parts.group_by("row").agg(pl.struct("finding", "treatment", "repairs", "columns").alias(EVIDENCE))
    by_row = by_row.join(_made(parts), on="row", how="left")
    entry[by_row["row"].to_numpy()] = 1 + np.arange(len(by_row))
    by_row = by_row.select(EVIDENCE, pl.col("repairs").fill_null(pl.lit([], REPAIRS)))
    # Gathering nested lists from two chunks takes a kilobyte of memory a row.
    return entry, pl.concat([empty, by_row], rechunk=True)


def _made(parts: pl.DataFrame) -> pl.DataFrame:
    """For each row that was learned from with repairs, the last one in each column."""
    repaired = parts.filter(treatment="repaired").join(
        parts.filter(treatment="set_aside"), on="row", how="anti", maintain_order="left"
    )
    return repairs_in(repaired).group_by("row").agg(repairs=pl.struct("column", "number", "level"))


def repairs_in(parts: pl.DataFrame) -> pl.DataFrame:
    """The last one of each cell: its `row`, and the fields of `RepairedCell`."""
    cells = parts.select("row", "columns", "repairs").explode("repairs").drop_nulls("repairs").unnest("repairs")
    # A finding on several columns has a cell of each for every row, also where that one is as it was.
    is_named = (pl.col("columns").list.len() == 0) | pl.col("columns").list.contains(pl.col("column"))
    cells = cells.filter(is_named.fill_null(True) | (pl.col("row").len().over("row") == 1)).drop("columns")
    return cells.unique(["row", "column"], keep="last", maintain_order=True)


def in_findings(ids: Sequence[str]) -> pl.Expr:
    return pl.col(EVIDENCE).list.eval(pl.element().struct["finding"].is_in(ids)).list.any()


def _parts(fit: TableFit, evidence: Evidence) -> pl.DataFrame:
    treated = evidence.flagged | (evidence.treatment == "repaired")
    cells = [_cells(fit, evidence, repair) for repair in evidence.repairs]
    codes: dict[tuple[str, ...], int] = {}  # Polars is slow to take many Python lists, and few of these differ
    named = [codes.setdefault(names, len(codes)) for names in evidence.named or [evidence.columns]]
    columns = pl.Series([list(names) for names in codes], dtype=NAMES)[np.resize(named, len(evidence.rows))]
    return pl.DataFrame({"row": evidence.rows, "treated": treated, "columns": columns}).select(
        "row",
        finding=pl.lit(evidence.id),
        treatment=pl.when("treated").then(pl.lit(evidence.treatment)),
        repairs=pl.concat_list(cells).cast(REPAIRS) if cells else pl.lit([], REPAIRS),
        columns="columns",
    )


def _cells(fit: TableFit, evidence: Evidence, repair: Repair) -> pl.Expr:
    number, level = pl.lit(None, pl.Float64), pl.lit(None, pl.String)
    if not isinstance(repair.values, np.ndarray) or (repair.column == fit.target.name and fit.target.classes):
        levels = as_cells(repair.values, "number")
        level = pl.lit(pl.Series([None if each is None else str(each) for each in levels], dtype=pl.String))
    else:
        values = repair.values if evidence.suggested is None else rounded_like(repair.values, fit.target.written)
        number = pl.lit(pl.Series(values, dtype=pl.Float64, nan_to_null=True))
    return pl.struct(column=pl.lit(repair.column), number=number, level=level)
