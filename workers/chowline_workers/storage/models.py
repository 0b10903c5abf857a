"""Models: their files, their records, and the names and versions that lead to them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from pydantic import BeforeValidator

from chowline.core.phrases import quote
from chowline.errors import InputError
from chowline_schemas.jobs import JobSpec
from chowline_schemas.models import HeldBack, ModelRecord, Threshold
from chowline_schemas.pages import Page
from chowline_workers.errors import ConflictError, DamagedError, NotFoundError
from chowline_workers.storage.files import Files
from chowline_workers.storage.history import Histories, event
from chowline_workers.storage.ids import digest, is_id
from chowline_workers.storage.lock import locked
from chowline_workers.storage.records import Records, damaged, with_ids
from chowline_workers.storage.store import Store
from chowline_workers.storage.versions import Link, Versions

if TYPE_CHECKING:
    from chowline.model import Model

FILES = "model-files"
MODEL_FILE = "model.chowline"
REPORT_FILE = "report.parquet"
DRAFT = "draft"
MOST_HELD_BACK = 100
_NUMBERED = re.compile(r"(.+)@([0-9]{1,9})")
_CHANGEABLE = ("threshold", "positive_class", "metrics")

_Read = TypeVar("_Read", bound=ModelRecord)


def name_of(job_id: str, spec: JobSpec) -> str:
    return spec.name or f"model-{job_id[-10:]}"


# An outline is a record as read without its decisions, which can take a thousand times the memory of the rest.
OutlinedSpec = Annotated[JobSpec, BeforeValidator(lambda spec: {**spec, "decisions": []})]


class Outline(ModelRecord):
    spec: OutlinedSpec


class Pinned(Link):
    by: str | None = None
    at: datetime | None = None


class Models:
    def __init__(self, store: Store, histories: Histories, text_models: tuple[str, ...]) -> None:
        self._text_models = text_models
        self._store, self._files, self._histories = store, Files(store, "model"), histories
        self._pins = Records(store, "pins", Pinned, "pin", "Pin a version again, or unpin the name.")
        self.records = with_ids(store, "models", ModelRecord, "model")
        self.outlines = Records(store, "models", Outline, "model")
        self.versions = lru_cache(1024)(lambda name: Versions(store, name, self.records))

    def put_files(self, model_id: str, directory: Path) -> None:
        for file in (MODEL_FILE, REPORT_FILE):
            self._files.put(f"{FILES}/{model_id}/{file}", directory / file)

    def discard(self, model_id: str) -> None:
        self._store.delete_folder(f"{FILES}/{model_id}")

    def resolve(self, reference: str) -> ModelRecord:
        """The model that an id, a `name@version` or a name stands for. A name passes over damaged versions."""
        if _is_exact(reference):
            record = self.records.find(self.id_of(reference))
        else:
            record = self._pinned(reference, self.records) or self._leader(reference, self.records)
        if record is None:
            raise self._unknown(reference)
        return record

    def serving(self, name: str) -> Outline | None:
        """Like `resolve`, for the name's next version: with a damaged pin, the one that would serve without it."""
        with suppress(DamagedError):
            if pinned := self.pinned(name):
                return pinned
        return self.leader(name)

    def pinned(self, name: str) -> Outline | None:
        return self._pinned(name, self.outlines)

    def leader(self, name: str) -> Outline | None:
        """The version that serves while the name has no pin."""
        return self._leader(name, self.outlines)

    def outline_unless_deleted(self, model_id: str) -> Outline | None:
        if self.is_lost(model_id):
            raise damaged(self.records.key(model_id), "model", "`chowline check` says what to do.")
        return self.outlines.find(model_id)

    def is_lost(self, model_id: str) -> bool:
        """Whether a version has its file but no record. Only under the store's lock is that sure to be a fault."""
        folder, exists = f"{FILES}/{model_id}", self._store.exists
        return not (exists(f"{folder}/{DRAFT}.json") or self.records.exists(model_id)) and exists(
            f"{folder}/{MODEL_FILE}"
        )

    def id_of(self, reference: str) -> str:
        """Like `resolve`, but an id or a `name@version` may stand for a damaged model."""
        if not _is_exact(reference):
            return self.resolve(reference).id
        numbered = _NUMBERED.fullmatch(reference)
        model_id = self.versions(numbered[1]).model_id(str(int(numbered[2]))) if numbered else reference
        if model_id is None or not self.records.exists(model_id):
            raise self._unknown(reference)
        return model_id

    def name_in(self, reference: str) -> str:
        return self.resolve(reference).name if _is_exact(reference) else reference

    def name_and_version(self, reference: str) -> tuple[str, ModelRecord | None]:
        """Like `resolve`, but a name that serves nothing stands for its newest version, if it has one."""
        if _is_exact(reference):
            return (record := self.resolve(reference)).name, record
        return reference, self.serving(reference) or next(self._newest_first(reference, self.outlines), None)

    def page(self, limit: int, offset: int, name: str | None = None) -> Page[ModelRecord]:
        return self.records.page(self.ids(name), limit, offset)

    def ids(self, name: str | None = None) -> list[str]:
        """Oldest first."""
        return self.records.names() if name is None else self.versions(name).alive()

    def has_versions(self, name: str) -> bool:
        return any(map(self.records.exists, self.versions(name).newest_first()))

    def held_back(self, name: str) -> list[HeldBack]:
        """The versions since the last that passed the gate."""
        stopped = takewhile(lambda record: not may_serve(record), self._newest_first(name, self.outlines))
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
        """To be run here, and so only with a sentence encoder that the operator lists."""
        from chowline_workers.text_models import under_list  # a worker has no use for what this imports

        return under_list(self.portable(record), record.spec.text_model, self._text_models)

    def portable(self, record: ModelRecord) -> "Model":
        """With what only the record holds: the present threshold and positive class, and the test figures."""
        model = self._stored(record.id)
        now = {name: getattr(record, name) for name in _CHANGEABLE}
        return replace(model, summary=model.summary.model_copy(update=now))

    def set_threshold(self, model_id: str, choice: Threshold, by: str) -> ModelRecord:
        from chowline.reporting.positive_class import with_threshold  # a worker has no use for what this imports

        with locked(self._store):
            record = self._require(model_id)
            summary = with_threshold(record, choice.threshold, choice.positive_class)
            record = record.model_copy(update={name: getattr(summary, name) for name in _CHANGEABLE})
            self.records.write(model_id, record)
            version, label = record.version, record.positive_class
            text = f"Set version {version} to predict the likeliest class."
            if record.threshold is not None:
                text = f"Set the threshold of version {version} to {record.threshold:g}."
            detail = "" if label is None else f"The positive class is {quote(label)}."
            self._histories.add(record.name, event("threshold", by, text, detail, [record.spec.dataset_id], version))
        return record

    def erase_test_figures(self, model_id: str) -> None:
        """They, and the gate's reason, may quote the test table."""
        with suppress(NotFoundError, DamagedError):
            model = self._stored(model_id)
            if model.summary.metrics and model.summary.metrics.test:  # as version 0.2 stored it
                model.summary.metrics.test = None
                with self._store.workspace() as workspace:
                    model.save(workspace / MODEL_FILE)
                    self._files.replace(f"{FILES}/{model_id}/{MODEL_FILE}", workspace / MODEL_FILE)
        with locked(self._store):
            if (record := self.records.find(model_id)) and record.gate:
                erased = {"test_dataset_id": None, "reason": "The table that it was tested on has been erased."}
                metrics = record.metrics and record.metrics.model_copy(update={"test": None})
                changes = {"gate": record.gate.model_copy(update=erased), "metrics": metrics}
                self.records.write(model_id, record.model_copy(update=changes))

    def pin(self, record: ModelRecord, by: str) -> None:
        with locked(self._store):
            self._require(record.id)
            self._pins.write(digest(record.name), Pinned(model_id=record.id, by=by, at=datetime.now(UTC)))
            text = f"Pinned version {record.version}{'' if may_serve(record) else ', which the gate had held back'}."
            self._histories.add(record.name, event("pin", by, text, version=record.version))

    def unpin(self, name: str, by: str | None = None) -> None:
        with locked(self._store):
            if self._pins.exists(digest(name)):
                self._pins.delete(digest(name))
                version = leader.version if (leader := self.leader(name)) else None
                text = f"Unpinned the name, which left {f'version {version}' if version else 'no version'} serving."
                self._histories.add(name, event("pin", by, text, version=version))

    def pin_on(self, record: ModelRecord) -> Pinned | None:
        pin = self._pins.find_all([digest(record.name)]).get(digest(record.name))
        return pin if pin and pin.model_id == record.id else None

    def pinned_ids(self) -> set[str]:
        return {pin.model_id for pin in self._pins.find_all(self._pins.names()).values()}

    def check_unpinned(self, model_id: str) -> None:
        record = self.outlines.find_all([model_id]).get(model_id)
        if self.pin_on(record) if record else model_id in self.pinned_ids():  # a damaged record does not tell its name
            name = f"`{record.name}`" if record else "Its name"
            raise ConflictError(f"{name} is pinned to the model `{model_id}`. Unpin it, or pin another version, first.")

    def delete(self, model_id: str, by: str | None) -> None:
        with locked(self._store):
            if not self.records.exists(model_id):
                raise _deleted(model_id)
            self.check_unpinned(model_id)
            if record := self.outlines.find_all([model_id]).get(model_id):
                deletion = event("deletion", by, f"Deleted version {record.version}.", version=record.version)
                self._histories.add(record.name, deletion, once=f"deletion_{record.version}")
            self._store.delete(f"{FILES}/{model_id}/{DRAFT}.json")
            self.records.delete(model_id)
            self.discard(model_id)

    def _require(self, model_id: str) -> ModelRecord:
        if (record := self.records.find(model_id)) is None:
            raise _deleted(model_id)
        return record

    def _stored(self, model_id: str) -> "Model":
        from chowline.model import Model  # a worker's own process has no use for the numerical libraries

        try:
            return Model.load(self.file(model_id, MODEL_FILE))
        except FileNotFoundError:
            raise _deleted(model_id) from None
        except InputError as error:
            raise self._files.damaged(f"{FILES}/{model_id}/{MODEL_FILE}") from error

    def _pinned(self, name: str, records: Records[_Read]) -> _Read | None:
        tried = None
        # Between the two reads the pin may move on, and its model be deleted.
        while link := self._pins.find(digest(name)):
            if record := records.find(link.model_id):
                return record
            if link == tried:
                raise damaged(records.key(link.model_id), "pinned model", "Restore it, or pin another version.")
            tried = link
        return None

    def _leader(self, name: str, records: Records[_Read]) -> _Read | None:
        return next((record for record in self._newest_first(name, records) if may_serve(record)), None)

    def _newest_first(self, name: str, records: Records[_Read]) -> Iterator[_Read]:
        for model_id in self.versions(name).newest_first():
            yield from records.find_all([model_id]).values()

    def _unknown(self, reference: str) -> NotFoundError | ConflictError:
        if not _is_exact(reference) and self.has_versions(reference):
            return ConflictError(
                f"No version of `{reference}` can serve: each is damaged, or was held back by the gate. "
                f"`GET /models?name={reference}` lists them; pin one, or train another."
            )
        return NotFoundError(f"There is no model with the id or name `{reference[:120]}`.")


def _is_exact(reference: str) -> bool:
    return (reference.startswith("mdl_") and is_id(reference)) or _NUMBERED.fullmatch(reference) is not None


def may_serve(record: ModelRecord) -> bool:
    return record.gate is None or record.gate.passed


def _deleted(model_id: str) -> NotFoundError:
    return NotFoundError(f"The model `{model_id}` has been deleted.")
