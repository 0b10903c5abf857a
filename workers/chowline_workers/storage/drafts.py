"""A fit that nobody can see yet, and its publishing as a name's next version.

Beside its files are `draft.json`, the record that it is to have, and the gate's `verdict.json`. Publishing may be
repeated. It takes the store's lock, and accepts only a verdict that was reached against the name as it is then.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel

from chowline.core.phrases import quote
from chowline_schemas.jobs import JobSpec
from chowline_schemas.models import Gate, ModelRecord
from chowline_schemas.rules import Rule
from chowline_schemas.summary import Metrics, ModelSummary
from chowline_schemas.tables import NO_TARGET
from chowline_workers.storage.gates import Contest, Gates
from chowline_workers.storage.history import Histories, StoredEvent, event
from chowline_workers.storage.lock import locked
from chowline_workers.storage.models import DRAFT, FILES, Models, Outline, name_of
from chowline_workers.storage.records import Records
from chowline_workers.storage.rulebooks import Rulebooks
from chowline_workers.storage.store import Store

VERDICT = "verdict"


class Verdict(BaseModel):
    gate: Gate
    contest: Contest | None = None  # None if it is held back whatever the name serves
    metrics: Metrics | None = None  # the draft's, with its test figures


def held_back(why: str, test_id: str | None = None, compared_with: int | None = None) -> Gate:
    reason = f"{why} Pin it to serve it anyway."
    return Gate(test_dataset_id=test_id, compared_with=compared_with, passed=False, reason=reason)


def version_event(record: ModelRecord) -> StoredEvent:
    gate = record.gate
    outcome = ", with no test table" if gate is None else ", and passed the gate" if gate.passed else ", and held back"
    text, detail = f"Version {record.version} was trained{outcome}.", gate.reason if gate else ""
    return event("version", record.by, text, detail, record.spec.dataset_ids, record.version, job_id=record.job_id)


class Drafts:
    def __init__(self, store: Store, models: Models, gates: Gates, rulebooks: Rulebooks, histories: Histories) -> None:
        self._store, self._models, self._gates, self._histories = store, models, gates, histories
        self._rulebooks = rulebooks

    def write(
        self, model_id: str, job_id: str, by: str | None, spec: JobSpec, summary: ModelSummary, files: Path
    ) -> None:
        """Store the model and the report that the directory `files` holds."""
        self._models.put_files(model_id, files)
        name = name_of(job_id, spec)
        earliest = self._models.versions(name).next_number()
        about = {"id": model_id, "name": name, "version": earliest, "job_id": job_id, "by": by, "spec": spec}
        record = ModelRecord.model_validate({**dict(summary), **about, "created_at": datetime.now(UTC)})
        self._drafts(model_id).write(DRAFT, record)

    def outline(self, model_id: str) -> ModelRecord | None:
        return Records(self._store, f"{FILES}/{model_id}", Outline).find(DRAFT)

    def give_verdict(self, model_id: str, verdict: Verdict) -> None:
        with locked(self._store):
            if self._drafts(model_id).exists(DRAFT):
                self._verdicts(model_id).write(VERDICT, verdict)

    def publish(self, model_id: str, given_table: str | None, rules: Sequence[Rule] = ()) -> bool:
        """False if the draft has to be judged again first. The test table and the `rules` are the job's own."""
        if (draft := self._drafts(model_id).find(DRAFT)) is None:
            return True
        with locked(self._store):
            # A second publisher that comes late must not bring back a model that has been deleted since.
            if self._drafts(model_id).exists(DRAFT):
                self._rulebooks.add(draft.name, rules, draft.spec.dataset_id, draft.by)
                record = self._models.records.find(model_id) or self._admit(draft, given_table)
                if record is None:
                    return False
                self._histories.add(record.name, version_event(record), once=f"version_{record.version}")
                if given_table and not self._other_target(record):
                    self._gates.remember(record.name, given_table)
                self._verdicts(model_id).delete(VERDICT)
                self._drafts(model_id).delete(DRAFT)
        return True

    def _admit(self, draft: ModelRecord, given_table: str | None) -> ModelRecord | None:
        record = draft.model_copy()
        if draft.target and (contest := self._gates.contest(draft.name, given_table)):
            verdict = self._verdicts(draft.id).find_all([VERDICT]).get(VERDICT)
            if verdict is None or verdict.contest not in (None, contest):
                return None
            record.gate, record.metrics = verdict.gate, verdict.metrics or draft.metrics
            record.spec = draft.spec.model_copy(update={"test_dataset_id": verdict.gate.test_dataset_id})
        if why := self._other_target(draft):
            record.gate = held_back(why, record.spec.test_dataset_id)
        record.version = self._models.versions(draft.name).claim(draft.id, draft.version)
        return self._models.records.create(draft.id, record)

    def _other_target(self, record: ModelRecord) -> str | None:
        """A version with no target gives way to any other, since nobody predicts with it."""
        serving = self._models.serving(record.name)
        if serving is None or serving.target in (record.target, NO_TARGET):
            return None
        own = quote(record.target) if record.target else "nothing"
        return f"It predicts {own}, but version {serving.version} predicts {quote(serving.target)}."

    def _drafts(self, model_id: str) -> Records[ModelRecord]:
        return Records(self._store, f"{FILES}/{model_id}", ModelRecord)

    def _verdicts(self, model_id: str) -> Records[Verdict]:
        return Records(self._store, f"{FILES}/{model_id}", Verdict)
