"""The row report as a frame, with the fields of `ReportRow`."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from chowline.core.matrix import Floats, Ints
from chowline.learning.result import TableFit
from chowline.reporting.precision import rounded_like
from chowline.reporting.reasons import reason_columns
from chowline.reporting.row_evidence import EVIDENCE, evidence_columns
from chowline.tables.series import series_of

NO_LABEL = "has no label"
DROPPED = "dropped in review"


def build_report(fit: TableFit, ids: pl.Series | None = None) -> pl.DataFrame:
    """Every table row, most suspect first. `ids` is echoed as the `id` column."""
    return next(report_parts(fit, ids, len(fit.target.y)))


def report_parts(fit: TableFit, ids: pl.Series | None, rows: int) -> Iterator[pl.DataFrame]:
    """That many rows at a time. Each column is gathered straight into order, since sorting would hold it twice."""
    audit, y, whole_order = fit.audit, fit.target.y, _most_suspect_first(fit)
    suggested, ranks, ids = _suggested(fit), _ranks(fit.review_order, len(y)), None if ids is None else _echo(ids)
    reason_of, reasons = reason_columns(audit)
    reason_of[np.isnan(y)], reason_of[fit.dropped] = len(reasons), len(reasons) + 1
    unused = [("no_label", NO_LABEL, [fit.target.name]), ("dropped", DROPPED, [])]
    reasons = pl.concat([reasons, pl.DataFrame(unused, reasons.schema, orient="row")], rechunk=True)
    evidence_of, evidence = evidence_columns(fit)
    findings, suspicion = pl.Series([None, *(each.id for each in audit.evidence)], dtype=pl.String), fit.suspicion
    for start in range(0, len(y), rows):
        order = whole_order[start : start + rows]
        parts = evidence[evidence_of[order]]
        yield pl.DataFrame(
            {
                "row": order,
                **({} if ids is None else {"id": ids.gather(order)}),
                "suspicion": suspicion[order],
                "flagged": suspicion[order] > 0.5,
                **reasons[reason_of[order]].to_dict(),
                "label": _labels(fit, y[order]),
                "suggested_label": _labels(fit, suggested[order]),
                "finding": findings.gather(audit.leading[order] + 1),
                "review_rank": ranks.gather(order).cast(pl.Int64),
                "repairs": parts["repairs"],
                EVIDENCE: parts[EVIDENCE],
            }
        )


def _most_suspect_first(fit: TableFit) -> Ints:
    keys = -fit.suspicion
    keys[fit.dropped] = 1
    return np.argsort(keys, kind="stable")


def _ranks(order: Ints, rows: int) -> pl.Series:
    ranks = np.full(rows, -1, np.int32)
    ranks[order] = np.arange(len(order))
    return pl.Series(ranks).replace(-1, None)


def _suggested(fit: TableFit) -> Floats:
    suggested = np.full(len(fit.target.y), np.nan)
    for evidence in reversed(fit.audit.evidence):
        if evidence.suggested is not None:
            suggested[evidence.rows] = evidence.suggested
    suggested = rounded_like(suggested, fit.target.written)
    suggested[suggested == fit.target.y] = np.nan
    return suggested


def _labels(fit: TableFit, y: Floats) -> pl.Series:
    values = pl.Series(y if fit.target.name else y * np.nan, nan_to_null=True)
    return values if fit.target.classes is None else series_of(fit.target.classes).gather(values.cast(pl.UInt32))


def _echo(ids: pl.Series) -> pl.Series:
    if ids.dtype.is_float():
        return ids.set(~ids.is_finite().fill_null(False), None)
    return (
        ids
        if ids.dtype.is_integer() or ids.dtype in (pl.String, pl.Boolean)
        else series_of([None if cell is None else str(cell) for cell in ids.to_list()])
    )
