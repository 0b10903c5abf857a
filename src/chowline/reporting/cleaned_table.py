"""The table without its bad rows."""

import polars as pl

from chowline.tables.series import series_of
from chowline.tables.table import Table
from chowline_schemas.training import TrainingSpec


def cleaned_table(table: Table, report: pl.DataFrame, spec: TrainingSpec) -> pl.DataFrame:
    """The rows that were not flagged, in their order and as written, with the spec's decisions applied."""
    frame = table.frame()
    keep = report.select("row", "flagged").sort("row")["flagged"].not_().to_numpy(writable=True)
    decisions = spec.standing_decisions()
    for decision in decisions:
        keep[decision.row] = decision.action != "drop"
    if new := {decision.row: decision.label for decision in decisions if decision.action == "relabel"}:
        labels = frame[spec.target].to_list()
        for row, label in new.items():
            labels[row] = label
        frame = frame.with_columns(series_of(labels).alias(spec.target))
    return frame.filter(keep)
