"""The stored row report: Parquet, most suspect first, so that a page is one slice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Literal, TypedDict, Unpack

import polars as pl

from chowline.reporting.earlier_reports import with_later_columns
from chowline.reporting.row_evidence import EVIDENCE, in_findings
from chowline.review.standing import Standing
from chowline.tables.series import series_of
from chowline_schemas.report import ReasonKind, ReportRow
from chowline_schemas.review import Decision

FORMAT_VERSION = 1
ROW_GROUP = 16_384
_FOOTER = {"chowline": f'{{"format": {FORMAT_VERSION}}}'}

Order = Literal["suspicion", "review"]


class Wanted(TypedDict, total=False):
    """Which rows, and in what order."""

    flagged: bool | None
    kind: ReasonKind | None
    finding: str | None
    among: Sequence[int] | None  # only the rows with these numbers
    order: Order


@dataclass(frozen=True)
class ReportPage:
    items: list[ReportRow]
    total: int  # how many rows pass the filters


def save_report(report: pl.DataFrame, path: Path | str) -> None:
    report.write_parquet(path, row_group_size=ROW_GROUP, metadata=_FOOTER)


def save_report_parts(parts: Iterator[pl.DataFrame], path: Path) -> None:
    """As `save_report`, holding one part at a time."""
    import pyarrow.parquet as pq  # slow to import, and only a long table needs it

    first = next(parts).to_arrow()
    with pq.ParquetWriter(path, first.schema, compression="zstd") as writer:
        for part in chain([first], (each.to_arrow() for each in parts)):
            writer.write_table(part, row_group_size=ROW_GROUP)
        writer.add_key_value_metadata(_FOOTER)


def scan_report(source: Path | bytes) -> pl.LazyFrame:
    """All that is stored, in today's columns whichever version stored it."""
    return with_later_columns(pl.scan_parquet(source, glob=False))


def load_report(
    source: Path | bytes, *, limit: int | None = None, offset: int = 0, **wanted: Unpack[Wanted]
) -> pl.DataFrame:
    """The fields of `ReportRow`."""
    rows = _chosen(scan_report(source), wanted).drop(EVIDENCE).collect()
    return rows.slice(min(offset, len(rows)), limit)


def report_page(source: Path | bytes, *, limit: int, offset: int = 0, **wanted: Unpack[Wanted]) -> ReportPage:
    stored = scan_report(source).with_row_index("place")
    places = _chosen(stored, wanted).select("place").collect().to_series()
    shown = places.slice(min(offset, len(places)), min(limit, len(places))).to_list()
    if not shown:
        return ReportPage([], len(places))
    span = stored.drop(EVIDENCE).slice(min(shown), max(shown) - min(shown) + 1).filter(pl.col("place").is_in(shown))
    found = {row["place"]: row for row in span.collect().iter_rows(named=True)}
    return ReportPage([ReportRow.model_validate(found[place]) for place in shown], len(places))


def finding_decisions(source: Path | bytes, rows: Sequence[int], standing: Standing) -> dict[int, list[Decision]]:
    """For each of the rows, the decisions on the findings that hold it."""
    decided: dict[int, list[Decision]] = {row: [] for row in rows}
    if standing.findings:
        parts = _chosen(scan_report(source), {"among": rows}).select("row", EVIDENCE).explode(EVIDENCE).unnest(EVIDENCE)
        for row, finding in parts.select("row", "finding").collect().iter_rows():
            if finding in standing.findings:
                decided[row].append(standing.findings[finding])
    return decided


def with_decisions(report: pl.DataFrame, standing: Standing) -> pl.DataFrame:
    """With each row's `decision`, `new_label`, and `corrections` as JSON."""
    rows, labels = standing.rows(), standing.labels()
    decided = {
        "row": pl.Series(rows, dtype=report["row"].dtype),
        "decision": series_of([each.action for each in map(standing.on_row, rows) if each]),
        "new_label": series_of([labels.get(row) for row in rows]),
        "corrections": series_of([standing.cells(row) or None for row in rows]),
    }
    return report.join(pl.DataFrame(decided), on="row", how="left", maintain_order="left")


def _chosen(report: pl.LazyFrame, wanted: Wanted) -> pl.LazyFrame:
    for name in ("flagged", "kind"):
        if (value := wanted.get(name)) is not None:
            report = report.filter(pl.col(name) == value)
    if (finding := wanted.get("finding")) is not None:
        report = report.filter(in_findings([finding]))
    if (among := wanted.get("among")) is not None:
        report = report.filter(pl.col("row").is_in(among))
    if wanted.get("order") == "review":
        report = report.sort("review_rank", nulls_last=True, maintain_order=True)
    return report
