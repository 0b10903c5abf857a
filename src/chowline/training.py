"""Training on a table: what a job does."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from chowline.auditing import Audit
from chowline.core.checking import checked
from chowline.core.matrix import Matrix
from chowline.core.phrases import quote_some
from chowline.core.problem import Progress, ignore_progress, within
from chowline.encoding.cleaned_rows import CleanedRows
from chowline.encoding.plan import Plan, column_types, least_width, plan_training
from chowline.encoding.readers import Reader
from chowline.encoding.rows.frame import FrameRows
from chowline.encoding.target import Target, read_classes, read_values
from chowline.learning import learner
from chowline.learning.result import TableFit
from chowline.learning.stating import state, stated_steps
from chowline.learning.table_fit import fit_table
from chowline.model import Model
from chowline.reporting.findings import list_findings
from chowline.reporting.positive_class import find_positive
from chowline.reporting.report_file import save_report, save_report_parts
from chowline.reporting.row_report import build_report, report_parts
from chowline.reporting.seen import with_seen
from chowline.review.corrections import check_corrections, corrected
from chowline.review.standing import Standing
from chowline.rules.columns import Change
from chowline.tables.reading import read_table
from chowline.tables.series import sheet_from
from chowline.tables.table import Table, standing_warnings
from chowline_schemas.tables import NO_TARGET, TableInfo
from chowline_schemas.training import TrainingSpec

__all__ = ["Trained", "audit", "check_training", "train"]

ENCODED, LEARNED = 0.05, 0.95  # the shares of the work done at those points
REPORT_PART_ROWS = 2**20


@dataclass(frozen=True)
class Trained:
    model: Model
    report: pl.DataFrame  # the fields of `ReportRow` for every row, most suspect first, and its part in each finding
    audit: Audit


def check_training(info: TableInfo, spec: TrainingSpec) -> None:
    """Refuse a spec that cannot work on the table, without reading a cell."""
    plan = plan_training(info, spec)
    check_corrections(info, spec)
    stated_steps(spec, list(Standing.of(spec).findings.values()), column_types(info, spec))
    if plan.target is not None:
        labelled = info.rows - plan.target.missing
        learner.check(spec, plan.classes, max(labelled, 2), sum(map(least_width, plan.features)))


def audit(table: Any, target: str | None = None, **settings: Any) -> Audit:
    """Find what is wrong with a table.

    Args:
        table: A pandas or polars frame, a file's path or content, or what `read_table` gives.
        target: A column whose labels are judged too. With none, nothing is fitted.
        **settings: Any other fields of `TrainingSpec`, such as `rules` or `ignore`.

    Returns:
        The `findings`, `rules` and changed `cells`, the `typed()` table, and a `model` that cleans new rows alike.
    """
    if not isinstance(table, Table):
        table = Table.of(sheet_from(table)) if hasattr(table, "columns") else read_table(table)
    return train(table, checked(TrainingSpec, {"target": target, **settings})).audit


def train(
    table: Table, spec: TrainingSpec, progress: Progress = ignore_progress, *, warnings: Sequence[str] = ()
) -> Trained:
    """Audit a table and fit a model to it, as a job does.

    Args:
        table: What `read_table` gives.
        spec: The target and the settings, as in `TrainingSpec(target="churned")`.
        progress: Called with the share of the work that is done, and the step's name.
        warnings: The caller's own, which the model is to carry.

    Returns:
        The `model`, the `report` on each row, and the `audit`.

    Raises:
        InputError: The spec does not fit the table.
    """
    model, fitted, ids = _train(table, spec, progress, warnings)
    report = build_report(fitted, ids)
    return Trained(model, report, Audit(table, model, report, spec))


def train_with_report_at(
    path: Path, table: Table, spec: TrainingSpec, progress: Progress, warnings: Sequence[str]
) -> Model:
    """As `train`, but the report goes to a file, and a long table's is never held whole."""
    model, fitted, ids = _train(table, spec, progress, warnings)
    if table.info.rows > REPORT_PART_ROWS:
        save_report_parts(report_parts(fitted, ids, REPORT_PART_ROWS), path)
    else:
        save_report(build_report(fitted, ids), path)
    return model


def _train(
    table: Table, spec: TrainingSpec, progress: Progress, warnings: Sequence[str]
) -> tuple[Model, TableFit, pl.Series | None]:
    """Also the rows' ids."""
    progress(0.0, "Reading the table")
    plan = plan_training(table.info, spec)
    check_corrections(table.info, spec)
    standing = Standing.of(spec)
    if absent := _recall(table, spec, plan, standing, progress):
        warnings = [*warnings, f"The review decides on findings that this fit did not make: {quote_some(absent)}."]
    fitted, x, rows = _fit(table, spec, plan, standing, within(progress, ENCODED, LEARNED))
    progress(LEARNED, "Writing the report")
    model = Model.of(fitted, rows, x, [*warnings, *standing_warnings(table.info, spec), *plan.warnings])
    del x
    ids = None if spec.id_column is None else _corrected(table, standing, spec).lazy().select(spec.id_column).collect()
    return model, fitted, None if ids is None else ids.to_series()


def _fit(
    table: Table, spec: TrainingSpec, plan: Plan, standing: Standing, progress: Progress
) -> tuple[TableFit, Matrix, CleanedRows]:
    """Also the matrix that was learned from, and the whole table under its stated rules."""
    types, decimal = column_types(table.info, spec), spec.decimal or table.info.decimal
    written = FrameRows(table.cells, table.info.rows, decimal)
    uncorrected = [
        Change(name, np.array(own), Reader.fit(written, at, name, "number", None).measures(written, at)[own])
        for name, cells in standing.cells_by_column().items()
        if types[name] == "number"
        for at, own in [(written.names.index(name), sorted(cells))]
    ]
    given = FrameRows(_corrected(table, standing, spec), table.info.rows, decimal)
    stated = state(given, types, spec, standing.for_fit(), uncorrected)
    target = _target(stated.rows, spec, plan, standing)
    find_positive(spec.positive_class, target.classes)  # a wrong one is refused before the fit
    return *fit_table(stated, plan.features, target, spec, progress=progress), stated.rows


def _corrected(table: Table, standing: Standing, spec: TrainingSpec) -> pl.DataFrame | pl.LazyFrame:
    return corrected(table, standing.cells_by_column(), spec).cells


def _target(rows: CleanedRows, spec: TrainingSpec, plan: Plan, standing: Standing) -> Target:
    if plan.target is None:
        return Target(NO_TARGET, np.zeros(len(rows)), None, np.zeros(len(rows)))
    position, new, dropped = rows.names.index(spec.target), standing.labels(), standing.rows_with("drop")
    if plan.classes:
        return read_classes(rows.cells(position), spec.target, plan.target.type == "number", new, dropped)
    return read_values(rows, position, spec.target, new, dropped)


def _recall(table: Table, spec: TrainingSpec, plan: Plan, standing: Standing, progress: Progress) -> list[str]:
    """A decision with only a finding's id is on the rows that a fit without it finds. Returns the ids not found."""
    while unseen := [key for key, each in standing.findings.items() if each.seen is None]:
        fitted, _, _ = _fit(table, spec, plan, standing, lambda _, step: progress(0.0, step))
        made = {each.id: each for each in list_findings(fitted)}
        known = {alias: made[e.id] for e in fitted.audit.evidence if e.id in made for alias in e.aliases}
        if known.keys().isdisjoint(unseen):
            return sorted(unseen)
        report = build_report(fitted)
        for key in known.keys() & set(unseen):
            standing.findings[key] = with_seen(standing.findings[key], known[key], report)
    return []
