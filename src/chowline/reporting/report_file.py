"""The stored row report: Parquet, most suspect first, so that a page is one slice."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from chowline_schemas.report import ReasonKind, ReportRow

FORMAT_VERSION = 1
ROW_GROUP = 16_384


@dataclass(frozen=True)
class ReportPage:
    items: list[ReportRow]
    total: int  # how many rows pass the filters


def save_report(report: pl.DataFrame, path: Path | str) -> None:
    report.write_parquet(path, row_group_size=ROW_GROUP, metadata={"chowline": f'{{"format": {FORMAT_VERSION}}}'})


def _passes(flagged: bool | None, kind: ReasonKind | None, among: Sequence[int] | None) -> pl.Expr:
    passes = pl.lit(True) if flagged is None else pl.col("flagged") == flagged
    passes = passes if kind is None else passes & (pl.col("kind") == kind)
    return passes if among is None else passes & pl.col("row").is_in(among)


def load_report(
    source: Path | bytes,
    *,
    flagged: bool | None = None,
    kind: ReasonKind | None = None,
    among: Sequence[int] | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> pl.DataFrame:
    rows = pl.scan_parquet(source, glob=False).filter(_passes(flagged, kind, among)).collect()
    return rows.slice(min(offset, len(rows)), limit)


def report_page(
    source: Path | bytes,
    *,
    flagged: bool | None = None,
    kind: ReasonKind | None = None,
    among: Sequence[int] | None = None,
    limit: int,
    offset: int = 0,
) -> ReportPage:
    """`among` keeps only the rows with those numbers."""
    stored, passes = pl.scan_parquet(source, glob=False), _passes(flagged, kind, among)
    places = stored.with_row_index("place").filter(passes).select("place").collect().to_series()
    wanted = places.slice(min(offset, len(places)), min(limit, len(places)))
    if wanted.is_empty():
        return ReportPage([], len(places))
    span = stored.slice(wanted[0], wanted[-1] - wanted[0] + 1).filter(passes).collect()
    return ReportPage([ReportRow.model_validate(row) for row in span.iter_rows(named=True)], len(places))
