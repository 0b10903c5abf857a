"""From an uploaded file to a dataset. The API hands this to a helper process."""

import hashlib
from pathlib import Path

from chowline.tables.reading import read_sheet
from chowline.tables.table import Table
from chowline_schemas.datasets import Dataset, NamedTable, Upload
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.request_keys import RequestKey


def add_dataset(catalog: Catalog, upload: Path, about: Upload, by: str, key: str | None) -> Dataset:
    request = None
    if key is not None:
        with upload.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        if about != Upload():
            digest.update(about.model_dump_json().encode())
        request = RequestKey(key, digest.hexdigest())
    if earlier := catalog.datasets.made_by(request):
        return earlier
    table = Table.of(read_sheet(upload, catalog.settings.upload_limits, about))
    saved = upload.with_name("table.parquet")
    table.save(saved)
    return catalog.datasets.add(NamedTable(name=about.name, by=by, **dict(table.info)), saved, request)
