"""Training on a table: what a job does."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from chowline.core.phrases import quote_some
from chowline.core.problem import Progress, ignore_progress
from chowline.encoding.plan import least_width, plan_training
from chowline.encoding.rows.frame import FrameRows
from chowline.encoding.target import read_classes, read_values
from chowline.learning import learner
from chowline.learning.table_fit import fit_table
from chowline.model import Model
from chowline.reporting.positive_class import find_positive
from chowline.reporting.row_report import build_report
from chowline.review.corrections import check_corrections, corrected
from chowline.review.standing import Standing
from chowline.tables.table import Table, standing_warnings
from chowline_schemas.tables import TableInfo
from chowline_schemas.training import TrainingSpec

__all__ = ["Trained", "check_training", "train"]

ENCODED, LEARNED = 0.05, 0.95  # the shares of the work done at those points


@dataclass(frozen=True)
class Trained:
    model: Model
    report: pl.DataFrame  # the fields of `ReportRow` for every row, most suspect first, and its part in each finding


def check_training(info: TableInfo, spec: TrainingSpec) -> None:
    """Refuse a spec that cannot work on the table, without reading a cell."""
    plan = plan_training(info, spec)
    check_corrections(info, spec)
    labelled = info.rows - plan.target.missing
    learner.check(spec, plan.classes, max(labelled, 2), sum(map(least_width, plan.features)))


def train(
    table: Table, spec: TrainingSpec, progress: Progress = ignore_progress, *, warnings: Sequence[str] = ()
) -> Trained:
    """`warnings` are the caller's own, which the model is to carry."""
    progress(0.0, "Reading the table")
    plan = plan_training(table.info, spec)
    check_corrections(table.info, spec)
    standing = Standing.of(spec)
    cells = corrected(table, standing.cells_by_column(), spec).cells
    rows = FrameRows(cells, table.info.rows, spec.decimal or table.info.decimal)
    position, new, dropped = rows.names.index(spec.target), standing.labels(), standing.rows_with("drop")
    if plan.classes:
        target = read_classes(rows.cells(position), spec.target, plan.target.type == "number", new, dropped)
    else:
        target = read_values(rows, position, spec.target, new, dropped)
    find_positive(spec.positive_class, target.classes)  # a wrong one is refused before the fit

    fitted, x = fit_table(
        rows,
        plan.features,
        target,
        spec,
        standing.for_fit(),
        progress=lambda share, step: progress(ENCODED + share * (LEARNED - ENCODED), step),
    )
    progress(LEARNED, "Writing the report")
    warnings = [*warnings, *standing_warnings(table.info, spec), *plan.warnings]
    if absent := sorted(standing.findings.keys() - {each.id for each in fitted.audit.evidence}):
        warnings.append(f"The review decides on findings that this fit did not make: {quote_some(absent)}.")
    model = Model.of(fitted, rows, x, warnings)
    del x
    ids = None if spec.id_column is None else cells.lazy().select(spec.id_column).collect().to_series()
    return Trained(model, build_report(fitted, ids))
