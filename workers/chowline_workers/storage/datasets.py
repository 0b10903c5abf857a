"""Uploaded tables: a record and a Parquet file each."""

from datetime import UTC, datetime
from pathlib import Path

from chowline_schemas.datasets import Dataset
from chowline_schemas.tables import TableInfo
from chowline_workers.errors import ConflictError
from chowline_workers.storage.files import Files
from chowline_workers.storage.records import with_ids
from chowline_workers.storage.request_keys import RequestKey, RequestKeys
from chowline_workers.storage.store import Store

TABLES = "tables"


class Datasets:
    def __init__(self, store: Store) -> None:
        self._files = Files(store, "dataset")
        self._keys = RequestKeys(store, "ds")
        self.records = with_ids(store, "datasets", Dataset, "dataset")

    def made_by(self, request: RequestKey | None) -> Dataset | None:
        known = self._keys.known_id(request)
        return self.records.find(known) if known else None

    def add(self, info: TableInfo, table: Path, request: RequestKey | None = None) -> Dataset:
        dataset = Dataset(id=self._keys.reserve_id(request), created_at=datetime.now(UTC), **dict(info))
        # The record comes last, so a dataset that can be seen is whole.
        self._files.put(table_key(dataset.id), table)
        return self.records.create(dataset.id, dataset)

    def require(self, dataset_id: str) -> Dataset:
        """The dataset that a job or model refers to."""
        if (dataset := self.records.find(dataset_id)) is None:
            raise _deleted(dataset_id)
        return dataset

    def table_file(self, dataset_id: str, copies: Path | None = None) -> Path:
        try:
            return self._files.get(table_key(self.require(dataset_id).id), copies)
        except FileNotFoundError:
            if self.records.exists(dataset_id):
                raise self._files.damaged(table_key(dataset_id)) from None
            raise _deleted(dataset_id) from None

    def delete(self, dataset_id: str) -> None:
        self.records.delete(dataset_id)
        self._files.delete(table_key(dataset_id))


def _deleted(dataset_id: str) -> ConflictError:
    return ConflictError(f"This needs the dataset `{dataset_id}`, which has been deleted.")


def table_key(dataset_id: str) -> str:
    return f"{TABLES}/{dataset_id}.parquet"
