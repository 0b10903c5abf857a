"""Uploaded tables: a record and a Parquet file each."""

from datetime import UTC, datetime
from pathlib import Path

from chowline_schemas.datasets import Dataset
from chowline_schemas.pages import Page
from chowline_schemas.tables import TableInfo
from chowline_workers.errors import ConflictError
from chowline_workers.storage.records import Records
from chowline_workers.storage.request_keys import RequestKey, RequestKeys
from chowline_workers.storage.store import Store

TABLES = "tables"


class Datasets:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._keys = RequestKeys(store, "ds")
        self.records = Records(store, "datasets", Dataset, "dataset")

    def made_by(self, request: RequestKey | None) -> Dataset | None:
        known = self._keys.known_id(request)
        return self.records.find(known) if known else None

    def add(self, info: TableInfo, table: Path, request: RequestKey | None = None) -> Dataset:
        dataset = Dataset(id=self._keys.reserve_id(request), created_at=datetime.now(UTC), **dict(info))
        # The record comes last, so a dataset that can be seen is whole.
        self._store.write(_table_key(dataset.id), table)
        return self.records.create(dataset.id, dataset)

    def page(self, limit: int, offset: int) -> Page[Dataset]:
        ids = self.records.names()[::-1]
        return Page(items=list(self.records.find_all(ids[offset : offset + limit]).values()), total=len(ids))

    def require(self, dataset_id: str) -> Dataset:
        """The dataset that a job or model refers to."""
        if (dataset := self.records.find(dataset_id)) is None:
            raise _deleted(dataset_id)
        return dataset

    def table_file(self, dataset_id: str, copies: Path | None = None) -> Path:
        try:
            return self._store.file(_table_key(self.require(dataset_id).id), copies)
        except FileNotFoundError:
            raise _deleted(dataset_id) from None

    def delete(self, dataset_id: str) -> None:
        self.records.delete(dataset_id)
        self._store.delete(_table_key(dataset_id))


def _deleted(dataset_id: str) -> ConflictError:
    return ConflictError(f"This needs the dataset `{dataset_id}`, which has been deleted.")


def _table_key(dataset_id: str) -> str:
    return f"{TABLES}/{dataset_id}.parquet"
