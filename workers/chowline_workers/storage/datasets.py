"""Uploaded tables: a record and a Parquet file each, and the vectors of any texts that were read for their meaning."""

from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from chowline_schemas.datasets import Dataset
from chowline_schemas.tables import TableInfo
from chowline_workers.errors import ConflictError, DamagedError, is_disk_full
from chowline_workers.storage.files import Files
from chowline_workers.storage.ids import is_id
from chowline_workers.storage.records import Records, with_ids
from chowline_workers.storage.request_keys import RequestKey, RequestKeys
from chowline_workers.storage.store import Store

TABLES = "tables"
LINEAGES = "lineages"


class Lineage(BaseModel):
    """What is kept of a deleted table that was made from others, so that erasure can still find its models."""

    made_from: list[str]
    quotes: list[str] = []


class Datasets:
    def __init__(self, store: Store) -> None:
        self._files = Files(store, "dataset")
        self._keys = RequestKeys(store, "ds")
        self.records = with_ids(store, "datasets", Dataset, "dataset")
        self._lineages = Records(store, LINEAGES, Lineage)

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

    def vector_files(self, dataset_id: str, copies: Path) -> list[Path]:
        """What earlier jobs computed of its texts, or of those of the tables that it was made from."""
        for tables in ([dataset_id], self.require(dataset_id).made_from):
            files = []
            for table in tables:
                with suppress(FileNotFoundError, DamagedError):  # they can be computed again
                    if self._files.has_checksum(vectors_key(table)):
                        files.append(self._files.get(vectors_key(table), copies))
            if files:
                return files
        return []

    def keep_vectors(self, dataset_id: str, vectors: Path) -> None:
        self._files.put(vectors_key(dataset_id), vectors)
        if not self.records.exists(dataset_id):  # the job was cancelled, and its table deleted meanwhile
            self._files.delete(vectors_key(dataset_id))

    def copies_of(self, dataset_id: str) -> list[str]:
        """The tables that hold or quote its cells, deleted ones included."""
        stored = self.records.scan(self.records.names(), dataset_id)
        deleted = self._lineages.scan(filter(is_id, self._lineages.names()), dataset_id)
        copies = {
            key for key, each in (*stored, *deleted) if each is None or dataset_id in each.made_from + each.quotes
        }
        return sorted(copies - {dataset_id})

    def delete(self, dataset_id: str) -> None:
        if (dataset := self.records.find_all([dataset_id]).get(dataset_id)) and dataset.made_from:
            keep = partial(
                self._lineages.write, dataset_id, Lineage(made_from=dataset.made_from, quotes=dataset.quotes)
            )
            try:
                keep()
            except Exception as error:
                if not is_disk_full(error):
                    raise
                self._files.delete(table_key(dataset_id))  # which makes room
                keep()
        self._files.delete(vectors_key(dataset_id))  # first, so that a deletion which is cut off can be repeated
        self.records.delete(dataset_id)
        self._files.delete(table_key(dataset_id))
        self._files.delete(vectors_key(dataset_id))  # any that a cancelled job wrote in between


def _deleted(dataset_id: str) -> ConflictError:
    return ConflictError(f"This needs the dataset `{dataset_id}`, which has been deleted.")


def table_key(dataset_id: str) -> str:
    return f"{TABLES}/{dataset_id}.parquet"


def vectors_key(dataset_id: str) -> str:
    return f"{TABLES}/{dataset_id}.vectors"
