"""The row report as a frame, with the fields of `ReportRow`."""

import numpy as np
import polars as pl

from chowline.core.matrix import Floats, Ints
from chowline.learning.table_fit import TableFit
from chowline.reporting.reasons import DROPPED, NO_LABEL, explain
from chowline.tables.series import series_of


def build_report(fit: TableFit, ids: pl.Series | None = None) -> pl.DataFrame:
    """Every table row, most suspect first. `ids` is echoed as the `id` column."""
    audit, y = fit.learned.audit, fit.target.y
    explained = explain(fit)
    # Each row points into the list of explanations, which begins with three that many rows share.
    entry = np.where(np.isnan(y), 1, 0)
    entry[fit.dropped] = 2
    entry[fit.used[audit.flagged]] = 3 + np.arange(len(explained.kinds))
    suggested = fit.by_row(np.where(audit.flagged, audit.expected, np.nan), np.nan)
    suggested[suggested == y] = np.nan
    report = pl.DataFrame(
        {
            "row": np.arange(len(y)),
            **({} if ids is None else {"id": _echo(ids)}),
            "suspicion": fit.suspicion,
            "flagged": fit.flagged,
            "kind": pl.Series([None, "no_label", "dropped", *explained.kinds]).gather(entry),
            "reason": pl.Series([None, NO_LABEL, DROPPED, *explained.reasons]).gather(entry),
            "columns": _lists([[], [fit.target.name], [], *explained.columns], entry),
            "label": _labels(fit, y),
            "suggested_label": _labels(fit, suggested),
        }
    )
    return report.sort("suspicion", "flagged", descending=True, maintain_order=True)


def _lists(lists: list[list[str]], entry: Ints) -> pl.Series:
    """Polars is slow to take many Python lists, and few of these differ."""
    codes: dict[tuple[str, ...], int] = {}
    index = np.array([codes.setdefault(tuple(names), len(codes)) for names in lists])
    return pl.Series([list(names) for names in codes], dtype=pl.List(pl.String)).gather(index[entry])


def _labels(fit: TableFit, y: Floats) -> pl.Series:
    values = pl.Series(y, nan_to_null=True)
    return values if fit.target.classes is None else series_of(fit.target.classes).gather(values.cast(pl.UInt32))


def _echo(ids: pl.Series) -> pl.Series:
    if ids.dtype.is_float():
        return ids.set(~ids.is_finite().fill_null(False), None)
    return (
        ids
        if ids.dtype.is_integer() or ids.dtype in (pl.String, pl.Boolean)
        else series_of([None if cell is None else str(cell) for cell in ids.to_list()])
    )
