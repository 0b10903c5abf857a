"""Models: their files, their records, and the names and versions that lead to them.

A worker first stores a draft, which nobody can see. Publishing gives it a version and a record, and may be repeated.
"""

import re
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from pydantic import BaseModel

from chowline_schemas.jobs import JobSpec
from chowline_schemas.models import ModelRecord, Pin
from chowline_schemas.pages import Page
from chowline_schemas.summary import ModelSummary
from chowline_workers.errors import ConflictError, NotFoundError
from chowline_workers.storage.ids import digest, is_id
from chowline_workers.storage.records import Records
from chowline_workers.storage.store import Store

FILES = "model-files"
MODEL_FILE = "model.chowline"
REPORT_FILE = "report.parquet"


class _Link(BaseModel):
    model_id: str


class Models:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._pins = Records(store, "pins", _Link)
        self.records = Records(store, "models", ModelRecord, "model")

    def draft(self, model_id: str, job_id: str, spec: JobSpec, summary: ModelSummary, files: Path) -> None:
        """Store the model and the report that the directory `files` holds."""
        for file in (MODEL_FILE, REPORT_FILE):
            self._store.write(f"{FILES}/{model_id}/{file}", files / file)
        name = spec.name or f"model-{job_id[-10:]}"
        earliest = max(map(int, self._versions(name).names()), default=0) + 1
        about = {"id": model_id, "name": name, "version": earliest, "job_id": job_id, "spec": spec}
        record = ModelRecord.model_validate({**dict(summary), **about, "created_at": datetime.now(UTC)})
        self._drafts(model_id).write("draft", record)

    def publish(self, model_id: str) -> None:
        if (draft := self._drafts(model_id).find("draft")) is None:
            return
        versions, link = self._versions(draft.name), _Link(model_id=model_id)
        # Links outlive their models, so a repeat finds its own, and no number is given twice.
        version = next(number for number in count(draft.version) if versions.create(str(number), link) == link)
        self.records.create(model_id, draft.model_copy(update={"version": version}))
        self._drafts(model_id).delete("draft")

    def discard(self, model_id: str) -> None:
        self._store.delete_folder(f"{FILES}/{model_id}")

    def resolve(self, reference: str) -> ModelRecord:
        """The model that an id, a `name@version` or a name stands for."""
        if reference.startswith("mdl_") and is_id(reference):
            return self.records.get(reference)
        if numbered := re.fullmatch(r"(.+)@([0-9]{1,9})", reference):
            name, versions = numbered[1], [int(numbered[2])]
        elif record := self._follow(self._pins.find(digest(reference))):
            return record
        else:
            name, versions = reference, self._newest_first(reference)
        for version in versions:
            if record := self._follow(self._versions(name).find(str(version))):
                return record
        raise NotFoundError(f"There is no model with the id or name `{reference[:120]}`.")

    def page(self, limit: int, offset: int, name: str | None = None) -> Page[ModelRecord]:
        ids = self.records.names()[::-1]
        if name is not None:
            links, alive = self._versions(name).find_all(map(str, self._newest_first(name))), set(ids)
            ids = [link.model_id for link in links.values() if link.model_id in alive]
        return Page(items=list(self.records.find_all(ids[offset : offset + limit]).values()), total=len(ids))

    def file(self, model_id: str, file: str) -> Path:
        try:
            return self._store.file(f"{FILES}/{model_id}/{file}")
        except FileNotFoundError:
            raise NotFoundError(f"The model `{model_id}` has been deleted.") from None

    def serving(self, name: str) -> Pin:
        record = self.resolve(name)
        return Pin(name=name, version=record.version, model_id=record.id, pinned=self._is_pinned(record))

    def pin(self, record: ModelRecord) -> None:
        self._pins.write(digest(record.name), _Link(model_id=record.id))

    def unpin(self, name: str) -> None:
        self._pins.delete(digest(name))

    def delete(self, record: ModelRecord) -> None:
        if self._is_pinned(record):
            raise ConflictError(f"`{record.name}` is pinned to this version. Unpin it, or pin another version, first.")
        self.records.delete(record.id)
        self.discard(record.id)

    def _is_pinned(self, record: ModelRecord) -> bool:
        return self._pins.find(digest(record.name)) == _Link(model_id=record.id)

    def _follow(self, link: _Link | None) -> ModelRecord | None:
        return self.records.find(link.model_id) if link else None

    def _newest_first(self, name: str) -> list[int]:
        return sorted(map(int, self._versions(name).names()), reverse=True)

    def _versions(self, name: str) -> Records[_Link]:
        return Records(self._store, f"versions/{digest(name)}", _Link)

    def _drafts(self, model_id: str) -> Records[ModelRecord]:
        return Records(self._store, f"{FILES}/{model_id}", ModelRecord)
