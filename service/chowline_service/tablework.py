"""Work on whole tables, which the API hands to a thread or a helper process."""

import hashlib
from pathlib import Path
from typing import Any, Literal

import polars as pl

from chowline.model import Model
from chowline.reporting.cleaned_table import cleaned_table
from chowline.reporting.report_file import load_report
from chowline.tables.export import write_csv
from chowline.tables.reading import read_table
from chowline.tables.table import Table
from chowline_schemas.datasets import Dataset
from chowline_schemas.jobs import JobSpec
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.request_keys import RequestKey

TableFormat = Literal["csv", "parquet"]


def add_dataset(catalog: Catalog, upload: Path, key: str | None) -> Dataset:
    request = None
    if key is not None:
        with upload.open("rb") as file:
            request = RequestKey(key, hashlib.file_digest(file, "sha256").hexdigest())
    if earlier := catalog.datasets.made_by(request):
        return earlier
    table = read_table(upload, catalog.settings.upload_limits)
    saved = upload.with_name("table.parquet")
    table.save(saved)
    return catalog.datasets.add(table.info, saved, request)


def read_cells(table: Path, rows: list[int]) -> list[dict[str, Any]]:
    return Table.load(table).records(rows)


def export_report(report: Path, form: TableFormat, to: Path, **wanted: Any) -> None:
    _write(load_report(report, **wanted), form, to)


def export_cleaned(table: Path, report: Path, spec: JobSpec, form: TableFormat, to: Path) -> None:
    _write(cleaned_table(Table.load(table), load_report(report), spec), form, to)


def _write(frame: pl.DataFrame, form: TableFormat, to: Path) -> None:
    if form == "csv":
        write_csv(frame, to)
    else:
        frame.write_parquet(to)


def export_onnx(model: Path, to: Path) -> None:
    from chowline.onnx.export import to_onnx  # slow to import, and seldom needed

    to.write_bytes(to_onnx(Model.load(model)))
