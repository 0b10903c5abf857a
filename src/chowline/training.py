"""Training on a table: what a job does."""

from dataclasses import dataclass

import polars as pl

from chowline.encoding.target import read_classes, read_values
from chowline.fitting import fit, rows_with
from chowline.insights import find_insights
from chowline.learning.problem import Progress, ignore_progress
from chowline.model import Model
from chowline.planning import check_training, plan_training
from chowline.rows.frame import FrameRows
from chowline.summary import summarise
from chowline.tables.table import Table
from chowline.verdicts import build_report
from chowline_schemas.training import TrainingSpec

__all__ = ["Trained", "check_training", "train"]

ENCODED, LEARNED = 0.05, 0.95  # the shares of the work done at those points


@dataclass(frozen=True)
class Trained:
    model: Model
    report: pl.DataFrame  # the fields of `ReportRow` for every row, most suspect first


def train(table: Table, spec: TrainingSpec, progress: Progress = ignore_progress) -> Trained:
    progress(0.0, "Reading the table")
    plan = plan_training(table.info, spec)
    rows = FrameRows(table.cells, table.info.rows, spec.decimal or table.info.decimal)
    position, dropped = rows.names.index(spec.target), rows_with(spec, "drop")
    new = {decision.row: decision.label for decision in spec.standing_decisions() if decision.label is not None}
    if plan.classes:
        target = read_classes(rows.cells(position), spec.target, plan.target.type == "number", new, dropped)
    else:
        target = read_values(rows, position, spec.target, new, dropped)

    fitted, x = fit(
        rows, plan.features, target, spec, lambda share, step: progress(ENCODED + share * (LEARNED - ENCODED), step)
    )
    progress(LEARNED, "Writing the report")
    insights = find_insights(fitted, x)
    del x
    ids = None if spec.id_column is None else table.cells.lazy().select(spec.id_column).collect().to_series()
    summary = summarise(fitted, [*_still_true(table.info.warnings, spec), *plan.warnings])
    return Trained(Model(fitted.rule, summary, insights), build_report(fitted, ids))


def _still_true(warnings: list[str], spec: TrainingSpec) -> list[str]:
    """The table's warnings, without those that ask for a setting which the spec gives."""
    given = [f"Set `{name}`" for name in ("decimal", "day_first") if getattr(spec, name) is not None]
    return [warning for warning in warnings if not any(advice in warning for advice in given)]
