"""From an uploaded file to a dataset. The API hands this to a helper process."""

import hashlib
from pathlib import Path

from chowline.tables.large.reading import store_file
from chowline_schemas.datasets import Dataset, NamedTable, Upload
from chowline_schemas.tables import TableLimits
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.request_keys import RequestKey


def add_dataset(
    catalog: Catalog, upload: Path, limits: TableLimits, about: Upload, by: str, key: str | None
) -> Dataset:
    request = None
    if key is not None:
        with upload.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        if about != Upload():
            digest.update(about.model_dump_json().encode())
        request = RequestKey(key, digest.hexdigest())
    if earlier := catalog.datasets.made_by(request):
        return earlier
    saved = upload.with_name("table.parquet")
    info = store_file(upload, saved, limits, about, memory=catalog.settings.max_unpacked_bytes)
    upload.unlink()  # storing makes another copy
    return catalog.datasets.add(NamedTable(name=about.name, by=by, **dict(info)), saved, request)
