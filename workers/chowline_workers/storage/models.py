"""Models: their files, their records, and the names and versions that lead to them.

A worker first stores a draft, which nobody can see. Publishing gives it a version and a record, and may be repeated.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from chowline.errors import InputError
from chowline_schemas.jobs import JobSpec
from chowline_schemas.models import Gate, HeldBack, ModelRecord, Threshold
from chowline_schemas.pages import Page
from chowline_schemas.summary import ModelSummary
from chowline_workers.errors import ConflictError, NotFoundError
from chowline_workers.storage.files import Files
from chowline_workers.storage.ids import digest, is_id
from chowline_workers.storage.lock import locked
from chowline_workers.storage.records import Records, with_ids
from chowline_workers.storage.store import Store
from chowline_workers.storage.versions import Link, Versions

if TYPE_CHECKING:
    from chowline.model import Model

FILES = "model-files"
MODEL_FILE = "model.chowline"
REPORT_FILE = "report.parquet"
MOST_HELD_BACK = 100
_NUMBERED = re.compile(r"(.+)@([0-9]{1,9})")


def name_of(job_id: str, spec: JobSpec) -> str:
    return spec.name or f"model-{job_id[-10:]}"


class Models:
    def __init__(self, store: Store) -> None:
        self._store, self._files = store, Files(store, "model")
        self._pins = Records(store, "pins", Link, "pin", "Pin a version again, or unpin the name.")
        self.records = with_ids(store, "models", ModelRecord, "model")
        self._versions = lru_cache(1024)(lambda name: Versions(store, name, self.records))

    def draft(
        self, model_id: str, job_id: str, spec: JobSpec, summary: ModelSummary, files: Path, gate: Gate | None = None
    ) -> None:
        """Store the model and the report that the directory `files` holds."""
        for file in (MODEL_FILE, REPORT_FILE):
            self._files.put(f"{FILES}/{model_id}/{file}", files / file)
        name = name_of(job_id, spec)
        earliest = self._versions(name).next_number()
        about = {"id": model_id, "name": name, "version": earliest, "job_id": job_id, "spec": spec, "gate": gate}
        record = ModelRecord.model_validate({**dict(summary), **about, "created_at": datetime.now(UTC)})
        self._drafts(model_id).write("draft", record)

    def publish(self, model_id: str) -> None:
        if (draft := self._drafts(model_id).find("draft")) is None:
            return
        version = self._versions(draft.name).claim(model_id, draft.version)
        # A second publisher that comes late must not bring back a model that has been deleted since.
        with locked(self._store):
            if self._drafts(model_id).exists("draft"):
                self.records.create(model_id, draft.model_copy(update={"version": version}))
                self._drafts(model_id).delete("draft")

    def discard(self, model_id: str) -> None:
        self._store.delete_folder(f"{FILES}/{model_id}")

    def resolve(self, reference: str) -> ModelRecord:
        """The model that an id, a `name@version` or a name stands for. A name passes over damaged versions."""
        if _is_exact(reference):
            record = self.records.find(self.id_of(reference))
        else:
            record = self._pinned(reference) or next(filter(_may_serve, self._newest_first(reference)), None)
        if record is None:
            raise self._unknown(reference)
        return record

    def id_of(self, reference: str) -> str:
        """Like `resolve`, but an id or a `name@version` may stand for a damaged model."""
        if not _is_exact(reference):
            return self.resolve(reference).id
        numbered = _NUMBERED.fullmatch(reference)
        model_id = self._versions(numbered[1]).model_id(str(int(numbered[2]))) if numbered else reference
        if model_id is None or not self.records.exists(model_id):
            raise self._unknown(reference)
        return model_id

    def name_in(self, reference: str) -> str:
        return self.resolve(reference).name if _is_exact(reference) else reference

    def page(self, limit: int, offset: int, name: str | None = None) -> Page[ModelRecord]:
        return self.records.page(self.ids(name), limit, offset)

    def ids(self, name: str | None = None) -> list[str]:
        """Oldest first."""
        return self.records.names() if name is None else self._versions(name).alive()

    def has_versions(self, name: str) -> bool:
        return any(map(self.records.exists, self._versions(name).newest_first()))

    def held_back(self, name: str) -> list[HeldBack]:
        """The versions since the last that passed the gate."""
        stopped = takewhile(lambda record: not _may_serve(record), self._newest_first(name))
        return [
            HeldBack(version=record.version, model_id=record.id, reason=record.gate.reason)
            for record, _ in zip(stopped, range(MOST_HELD_BACK), strict=False)
            if record.gate
        ]

    def file(self, model_id: str, file: str) -> Path:
        key = f"{FILES}/{model_id}/{file}"
        try:
            return self._files.get(key)
        except FileNotFoundError:
            raise self._files.damaged(key) if self.records.exists(model_id) else _deleted(model_id) from None

    def load(self, record: ModelRecord) -> "Model":
        """With the threshold and the positive class that it has now."""
        from chowline.model import Model  # a worker's own process has no use for the numerical libraries

        try:
            model = Model.load(self.file(record.id, MODEL_FILE))
        except FileNotFoundError:
            raise _deleted(record.id) from None
        except InputError as error:
            raise self._files.damaged(f"{FILES}/{record.id}/{MODEL_FILE}") from error
        return model.with_threshold(record.threshold, record.positive_class)

    def set_threshold(self, record: ModelRecord, choice: Threshold) -> ModelRecord:
        summary = self.load(record).with_threshold(choice.threshold, choice.positive_class).summary
        changed = record.model_copy(
            update={name: getattr(summary, name) for name in ("threshold", "positive_class", "metrics")}
        )
        with locked(self._store):
            self._require(record.id)
            self.records.write(record.id, changed)
        return changed

    def pin(self, record: ModelRecord) -> None:
        with locked(self._store):
            self._require(record.id)
            self._pins.write(digest(record.name), Link(model_id=record.id))

    def unpin(self, name: str) -> None:
        self._pins.delete(digest(name))

    def is_pinned(self, record: ModelRecord) -> bool:
        return Link(model_id=record.id) in self._pins.find_all([digest(record.name)]).values()

    def check_unpinned(self, model_id: str) -> None:
        record = self.records.find_all([model_id]).get(model_id)
        pins = [digest(record.name)] if record else self._pins.names()  # a damaged record does not tell its name
        if Link(model_id=model_id) in self._pins.find_all(pins).values():
            name = f"`{record.name}`" if record else "Its name"
            raise ConflictError(f"{name} is pinned to the model `{model_id}`. Unpin it, or pin another version, first.")

    def delete(self, model_id: str) -> None:
        with locked(self._store):
            self._require(model_id)
            self.check_unpinned(model_id)
            self._drafts(model_id).delete("draft")
            self.records.delete(model_id)
        self.discard(model_id)

    def _require(self, model_id: str) -> None:
        if not self.records.exists(model_id):
            raise _deleted(model_id)

    def _pinned(self, name: str) -> ModelRecord | None:
        tried = None
        # Between the two reads the pin may move on, and its model be deleted.
        while (link := self._pins.find(digest(name))) and link != tried:
            if record := self.records.find(link.model_id):
                return record
            tried = link
        return None

    def _newest_first(self, name: str) -> Iterator[ModelRecord]:
        for model_id in self._versions(name).newest_first():
            yield from self.records.find_all([model_id]).values()

    def _unknown(self, reference: str) -> NotFoundError | ConflictError:
        if not _is_exact(reference) and self.has_versions(reference):
            return ConflictError(
                f"No version of `{reference}` can serve: each is damaged, or was held back by the gate. "
                f"`GET /models?name={reference}` lists them; pin one, or train another."
            )
        return NotFoundError(f"There is no model with the id or name `{reference[:120]}`.")

    def _drafts(self, model_id: str) -> Records[ModelRecord]:
        return Records(self._store, f"{FILES}/{model_id}", ModelRecord)


def _is_exact(reference: str) -> bool:
    return (reference.startswith("mdl_") and is_id(reference)) or _NUMBERED.fullmatch(reference) is not None


def _may_serve(record: ModelRecord) -> bool:
    return record.gate is None or record.gate.passed


def _deleted(model_id: str) -> NotFoundError:
    return NotFoundError(f"The model `{model_id}` has been deleted.")
