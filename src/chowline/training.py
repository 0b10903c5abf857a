"""Training on a table: what a job does."""

from dataclasses import dataclass

import polars as pl

from chowline.core.problem import Progress, ignore_progress
from chowline.core.review import Review
from chowline.encoding.plan import least_width, plan_training
from chowline.encoding.rows.frame import FrameRows
from chowline.encoding.target import read_classes, read_values
from chowline.learning import learner
from chowline.learning.table_fit import fit_table
from chowline.model import Model
from chowline.reporting.row_report import build_report
from chowline.tables.table import Table
from chowline_schemas.tables import TableInfo
from chowline_schemas.training import TrainingSpec

__all__ = ["Trained", "check_training", "train"]

ENCODED, LEARNED = 0.05, 0.95  # the shares of the work done at those points


@dataclass(frozen=True)
class Trained:
    model: Model
    report: pl.DataFrame  # the fields of `ReportRow` for every row, most suspect first


def check_training(info: TableInfo, spec: TrainingSpec) -> None:
    """Refuse a spec that cannot work on the table, without reading a cell."""
    plan = plan_training(info, spec)
    labelled = info.rows - plan.target.missing
    learner.check(spec, plan.classes, max(labelled, 2), sum(map(least_width, plan.features)))


def train(table: Table, spec: TrainingSpec, progress: Progress = ignore_progress) -> Trained:
    progress(0.0, "Reading the table")
    plan = plan_training(table.info, spec)
    rows = FrameRows(table.cells, table.info.rows, spec.decimal or table.info.decimal)
    position, dropped = rows.names.index(spec.target), _review(spec).dropped
    new = {decision.row: decision.label for decision in spec.standing_decisions() if decision.label is not None}
    if plan.classes:
        target = read_classes(rows.cells(position), spec.target, plan.target.type == "number", new, dropped)
    else:
        target = read_values(rows, position, spec.target, new, dropped)

    fitted, x = fit_table(
        rows,
        plan.features,
        target,
        spec,
        _review(spec),
        progress=lambda share, step: progress(ENCODED + share * (LEARNED - ENCODED), step),
    )
    progress(LEARNED, "Writing the report")
    model = Model.of(fitted, x, [*_still_true(table.info.warnings, spec), *plan.warnings])
    del x
    ids = None if spec.id_column is None else table.cells.lazy().select(spec.id_column).collect().to_series()
    return Trained(model, build_report(fitted, ids))


def _still_true(warnings: list[str], spec: TrainingSpec) -> list[str]:
    """The table's warnings, without those that ask for a setting which the spec gives."""
    given = [f"Set `{name}`" for name in ("decimal", "day_first") if getattr(spec, name) is not None]
    return [warning for warning in warnings if not any(advice in warning for advice in given)]


def _review(spec: TrainingSpec) -> Review:
    def rows_with(action: str) -> list[int]:
        return [decision.row for decision in spec.standing_decisions() if decision.action == action]

    return Review(trusted=rows_with("trust"), relabelled=rows_with("relabel"), dropped=rows_with("drop"))
