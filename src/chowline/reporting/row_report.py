"""The row report as a frame, with the fields of `ReportRow`."""

import numpy as np
import polars as pl

from chowline.core.matrix import Floats, Ints
from chowline.learning.result import TableFit
from chowline.tables.series import series_of

NO_LABEL = "has no label"
DROPPED = "dropped in review"

_REPAIR = pl.Struct({"column": pl.String, "number": pl.Float64, "level": pl.String})


def build_report(fit: TableFit, ids: pl.Series | None = None) -> pl.DataFrame:
    """Every table row, most suspect first. `ids` is echoed as the `id` column."""
    audit, y = fit.audit, fit.target.y
    explained = audit.row_reasons()
    rows = np.fromiter(explained, np.intp, len(explained))
    # Each row points into the list of explanations, which begins with three that many rows share.
    entry = np.where(np.isnan(y), 1, 0)
    entry[fit.dropped] = 2
    entry[fit.used[rows]] = 3 + np.arange(len(rows))
    ranks = np.full(len(y), np.nan)
    ranks[fit.used[fit.review_order]] = np.arange(len(fit.review_order))
    findings = pl.Series([None, *(each.id for each in audit.evidence)], dtype=pl.String)
    report = pl.DataFrame(
        {
            "row": np.arange(len(y)),
            **({} if ids is None else {"id": _echo(ids)}),
            "suspicion": fit.suspicion,
            "flagged": fit.flagged,
            "kind": pl.Series([None, "no_label", "dropped", *audit.kinds(rows)]).gather(entry),
            "reason": pl.Series([None, NO_LABEL, DROPPED, *(each.reason for each in explained.values())]).gather(entry),
            "columns": _lists([(), (fit.target.name,), (), *(each.columns for each in explained.values())], entry),
            "label": _labels(fit, y),
            "suggested_label": _labels(fit, _suggested(fit)),
            "finding": findings.gather(fit.by_row(audit.leading + 1, 0)),
            "review_rank": pl.Series(ranks, nan_to_null=True).cast(pl.Int64),
            "repairs": _repairs(fit),
        }
    )
    return report.sort("suspicion", pl.col("kind").ne_missing("dropped"), descending=True, maintain_order=True)


def _suggested(fit: TableFit) -> Floats:
    suggested = np.full(len(fit.target.y), np.nan)
    for evidence in reversed(fit.audit.evidence):
        if evidence.suggested is not None:
            suggested[fit.used[evidence.rows]] = evidence.suggested
    return np.where(suggested == fit.target.y, np.nan, suggested)


def _repairs(fit: TableFit) -> pl.Series:
    """For each row that was learned from with repairs, the last one in each column."""
    parts, set_aside = [], np.zeros(len(fit.used), bool)
    for evidence in fit.audit.evidence:
        set_aside[evidence.rows[evidence.flagged]] |= evidence.treatment == "set_aside"
        for repair in evidence.repairs if evidence.treatment == "repaired" and len(evidence.rows) else ():
            number, level = None, None
            if not isinstance(repair.values, np.ndarray):
                level = pl.Series(repair.values, dtype=pl.String)
            elif repair.column == fit.target.name and fit.target.classes is not None:
                level = _labels(fit, repair.values).cast(pl.String)
            else:
                number = pl.Series(repair.values, nan_to_null=True)
            cells = {"used": evidence.rows, "column": repair.column, "number": number, "level": level}
            parts.append(pl.DataFrame(cells).cast({"used": pl.Int64, "number": pl.Float64, "level": pl.String}))
    entry, lists = np.zeros(len(fit.used), np.intp), pl.Series([[]], dtype=pl.List(_REPAIR))
    if parts:
        made = pl.concat(parts).unique(["used", "column"], keep="last", maintain_order=True)
        by_row = made.group_by("used", maintain_order=True).agg(cells=pl.struct(*_REPAIR.to_schema()))
        entry[by_row["used"].to_numpy()] = 1 + np.arange(len(by_row))
        lists = pl.concat([lists, by_row["cells"]])
    return lists.gather(fit.by_row(entry * ~set_aside, 0))


def _lists(lists: list[tuple[str, ...]], entry: Ints) -> pl.Series:
    """Polars is slow to take many Python lists, and few of these differ."""
    codes: dict[tuple[str, ...], int] = {}
    index = np.array([codes.setdefault(names, len(codes)) for names in lists])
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
