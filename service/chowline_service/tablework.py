"""Work on whole tables, which the API hands to a thread or a helper process."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Literal, Unpack

import orjson
import polars as pl

from chowline.auditing import Audit
from chowline.errors import InputError
from chowline.reporting.cleaned_table import cleaned_table, merged_report
from chowline.reporting.report_file import Wanted, load_report, scan_report, with_decisions
from chowline.reporting.seen import with_seen
from chowline.review.appending import appended
from chowline.review.standing import Standing
from chowline.tables.export import write_csv
from chowline.tables.limits import check_shape
from chowline.tables.table import Table
from chowline_schemas.datasets import LONGEST_NAME, Dataset, NamedTable
from chowline_schemas.findings import Finding
from chowline_schemas.jobs import JobSpec
from chowline_schemas.models import ModelRecord
from chowline_schemas.review import Decision
from chowline_workers.errors import ConflictError
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.models import REPORT_FILE
from chowline_workers.storage.request_keys import RequestKey

TableFormat = Literal["csv", "parquet"]


def append_dataset(catalog: Catalog, spec: JobSpec, dataset_id: str, by: str) -> Dataset:
    """The spec's table with another's rows after it. Asking again gives the same dataset."""
    datasets, parts = catalog.datasets, [spec.dataset_id, dataset_id]
    first, second = (Table.load(datasets.table_file(part)) for part in parts)
    request = RequestKey(json.dumps(["append", parts, spec.ignore, spec.decimal]), "")
    if earlier := datasets.made_by(request):
        return earlier
    check_shape(first.info.rows + second.info.rows, len(first.info.columns), catalog.settings.upload_limits)
    sources = [datasets.require(part) for part in parts]
    if dataset_id in (spec.dataset_id, *sources[0].made_from):
        raise InputError(f"This version's table already holds the rows of `{dataset_id}`.")
    table = appended(first, second, spec)
    name = " + ".join(each.name or each.id for each in sources)[-LONGEST_NAME:]
    made_from = sorted({*parts, *(part for each in sources for part in each.made_from)})
    quotes = sorted({part for each in sources for part in each.quotes})
    about = NamedTable(name=name, by=by, made_from=made_from, quotes=quotes, **dict(table.info))
    with catalog.store.workspace() as workspace:
        table.save(saved := workspace / "table.parquet")
        dataset = datasets.add(about, saved, request)
    try:
        for part in parts:
            datasets.require(part)
    except ConflictError:  # an erasure of that part may have looked for copies before this one was there
        datasets.delete(dataset.id)
        raise
    return dataset


def export_report(
    report: Path,
    standing: Standing,
    form: TableFormat,
    to: Path,
    limit: int | None = None,
    offset: int = 0,
    **wanted: Unpack[Wanted],
) -> None:
    write_table(with_decisions(load_report(report, limit=limit, offset=offset, **wanted), standing), form, to)


def decision_as_seen(report: Path, decision: Decision, finding: Finding) -> Decision:
    return with_seen(decision, finding, scan_report(report))


def export_cleaned(catalog: Catalog, record: ModelRecord, spec: JobSpec, form: TableFormat, to: Path) -> None:
    write_table(cleaned_table(*_as_reviewed(catalog, record, spec), spec), form, to)


def export_typed(
    catalog: Catalog, record: ModelRecord, spec: JobSpec, offered: bool, form: TableFormat, to: Path
) -> None:
    write_table(_audit(catalog, record, spec).typed(offered), form, to)


def export_cells(catalog: Catalog, record: ModelRecord, spec: JobSpec, form: TableFormat, to: Path) -> None:
    write_table(_audit(catalog, record, spec).cells, form, to)


def page_of_named_cells(
    catalog: Catalog, record: ModelRecord, spec: JobSpec, limit: int, offset: int, to: Path
) -> None:
    cells = _audit(catalog, record, spec).cells
    to.write_bytes(orjson.dumps({"items": cells.slice(offset, limit).to_dicts(), "total": cells.height}))


def _audit(catalog: Catalog, record: ModelRecord, spec: JobSpec) -> Audit:
    table, report = _as_reviewed(catalog, record, spec)
    return Audit(table, catalog.models.load(record), report, spec)


def _as_reviewed(catalog: Catalog, record: ModelRecord, spec: JobSpec) -> tuple[Table, pl.DataFrame]:
    """The version's table and report. `spec` has the review's decisions as they now stand."""

    def versions() -> Iterator[ModelRecord]:
        yield record
        for other in catalog.reviews.versions(record.name):
            if (other.spec.dataset_id, other.target) == (spec.dataset_id, spec.target) and other.id != record.id:
                yield other

    def judged(version: ModelRecord) -> tuple[pl.DataFrame, Standing]:
        return scan_report(catalog.models.file(version.id, REPORT_FILE)).collect(), Standing.of(version.spec)

    table = Table.load(catalog.datasets.table_file(spec.dataset_id))
    return table, merged_report(map(judged, versions()), Standing.of(spec))


def export_dataset(table: Path, to: Path) -> None:
    """As CSV, a part at a time."""
    with to.open("wb") as file:
        for first, part in Table.load(table).parts():
            write_csv(part, file, header=not first)


def write_table(frame: pl.DataFrame, form: TableFormat, to: Path | IO[bytes]) -> None:
    if form == "csv":
        write_csv(frame, to)
    else:
        frame.write_parquet(to)
