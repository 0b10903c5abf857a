"""What the store knows of a job. This, and never Redis, decides whether a job exists and how it ended.

- `open/ID` is there from before the job is accepted until its ending has been carried out.
- `jobs/ID.json` is the request.
- `attempts/ID/MODEL_ID` is there for each try, and reserves the id of the model that it would make.
- `outcomes/ID.json` can be created only once: the first success, failure or cancellation is the ending.
"""

from contextlib import suppress
from datetime import UTC, datetime

from pydantic import BaseModel, Field

from chowline_schemas.batches import BatchSpec, BatchVerdict
from chowline_schemas.jobs import Ending, JobSpec
from chowline_workers.errors import ConflictError, DamagedError
from chowline_workers.storage.drafts import Drafts, Verdict, held_back
from chowline_workers.storage.history import Histories, StoredEvent, event
from chowline_workers.storage.ids import is_id, new_id
from chowline_workers.storage.lock import locked
from chowline_workers.storage.models import Models, OutlinedSpec, name_of
from chowline_workers.storage.parts import Parts
from chowline_workers.storage.records import Records, with_ids
from chowline_workers.storage.request_keys import RequestKey, RequestKeys
from chowline_workers.storage.store import Store

OPEN = "open"
ATTEMPTS = "attempts"


class JobRecord(BaseModel):
    id: str
    spec: JobSpec | BatchSpec
    created_at: datetime
    by: str | None = None
    given_table: str | None = None  # its own test table, as against the name's, which `spec` has in its place

    @property
    def name(self) -> str:
        return self.spec.name if isinstance(self.spec, BatchSpec) else name_of(self.id, self.spec)

    @property
    def training(self) -> JobSpec:
        """The spec of a job that is known to train."""
        assert isinstance(self.spec, JobSpec)
        return self.spec


class JobOutline(JobRecord):
    spec: OutlinedSpec | BatchSpec


class Outcome(BaseModel):
    status: Ending
    model_id: str | None = None
    result_dataset_id: str | None = None
    warnings: list[str] = []
    screening: BatchVerdict | None = None
    error: str | None = None
    cancelled_by: str | None = None
    started_at: datetime | None = None
    finished_at: datetime = Field(default_factory=lambda: datetime.now(UTC))


class Jobs:
    def __init__(self, store: Store, models: Models, drafts: Drafts, parts: Parts, histories: Histories) -> None:
        self._store, self._models, self._drafts, self._histories = store, models, drafts, histories
        self._parts = parts
        self._keys = RequestKeys(store, "job")
        self.records = with_ids(store, "jobs", JobRecord, "job")
        self.outlines = Records(store, "jobs", JobOutline, "job")
        self.outcomes = Records(store, "outcomes", Outcome, "job")
        self._endings: dict[str, Ending] = {}  # outcomes never change

    def made_by(self, request: RequestKey | None) -> JobRecord | None:
        known = self._keys.known_id(request)
        return self.records.find(known) if known else None

    def add(
        self,
        spec: JobSpec | BatchSpec,
        request: RequestKey | None = None,
        by: str | None = None,
        given_table: str | None = None,
    ) -> JobRecord:
        job_id = self._keys.reserve_id(request)
        record = JobRecord(id=job_id, spec=spec, created_at=datetime.now(UTC), by=by, given_table=given_table)
        # The marker comes first: a job without one would never be looked for after a crash.
        self._store.write(f"{OPEN}/{record.id}", b"")
        try:
            record = self.records.create(record.id, record)
        except Exception:
            if not self.records.exists(record.id):
                self._store.delete(f"{OPEN}/{record.id}")
            raise
        self._histories.add(record.name, _submission(record), once=record.id)
        return record

    def open_ids(self) -> list[str]:
        """Oldest first. One whose request was cut off has no record."""
        return list(filter(is_id, self._store.names(OPEN)))

    def is_open(self, job_id: str) -> bool:
        return self._store.exists(f"{OPEN}/{job_id}")

    def due(self, job_id: str) -> list[str]:
        """What there is to deliver of an open job: the parts that a batch job lacks, or else the job itself."""
        if (job := self._find(job_id)) and isinstance(job.spec, BatchSpec) and not self.outcomes.exists(job_id):
            return self._parts.due(job_id, job.spec)
        return [job_id]

    def attempts(self, job_id: str) -> list[str]:
        return list(filter(is_id, self._store.names(f"{ATTEMPTS}/{job_id}")))

    def endings(self) -> dict[str, Ending]:
        """How each job with an outcome ended. Deleted jobs may be among them."""
        unknown = self.outcomes.scan(job_id for job_id in self.records.names() if job_id not in self._endings)
        self._endings.update((job_id, outcome.status) for job_id, outcome in unknown if outcome)
        return self._endings

    def begin_attempt(self, job_id: str) -> str:
        """Count a try, and return the id for its model."""
        model_id = new_id("mdl")
        self._store.write(f"{ATTEMPTS}/{job_id}/{model_id}", b"")
        return model_id

    def withdraw_attempt(self, job_id: str, model_id: str) -> None:
        """Undo a try that made no model, so that it does not count as one that was cut off."""
        self._models.discard(model_id)
        self._store.delete(f"{ATTEMPTS}/{job_id}/{model_id}")

    def end(self, job_id: str, outcome: Outcome) -> bool:
        """Offer an ending. Returns whether it was the first, and so counts."""
        first = False
        with suppress(DamagedError):
            first = self.outcomes.create(job_id, outcome) == outcome
        if first and not self.records.exists(job_id):
            # The job had ended and been deleted, which freed the outcome's key.
            self.outcomes.delete(job_id)
            first = False
        if outcome.model_id and not first:
            self._models.discard(outcome.model_id)
        self.settle(job_id)
        return first

    def settle(self, job_id: str) -> bool:
        """Carry out the job's ending, and say whether that is done. Safe to repeat after a crash at any step.

        A success stays open while its model waits to be judged again, because its name has changed meanwhile.
        """
        if not self.outcomes.exists(job_id):
            return False
        outcome, job = self.outcomes.find_all([job_id]).get(job_id), self._find(job_id)
        if outcome and outcome.model_id:
            try:
                if job is None:  # no worker could judge it again
                    gate = held_back("It could not be compared, since its job's record is damaged.")
                    self._drafts.give_verdict(outcome.model_id, Verdict(gate=gate))
                given = (job.given_table, job.training.rules) if job else (None, [])
                if not self._drafts.publish(outcome.model_id, *given):
                    return False
            except DamagedError:  # nobody has been told of this success yet, so the job can be run again
                self.outcomes.delete(job_id)
                return False
        elif outcome and outcome.result_dataset_id and not self._publish_result(job_id):
            return False
        if outcome and not outcome.model_id and job and self.is_open(job_id):
            self._histories.add(job.name, _ending(job, outcome), once=_key("ending", job_id))
        for model_id in self.attempts(job_id):
            if not self._models.records.exists(model_id):
                self._models.discard(model_id)
        if job is None or isinstance(job.spec, BatchSpec):
            self._parts.discard(job_id)
        self._store.delete_folder(f"{ATTEMPTS}/{job_id}")
        self._store.delete(f"{OPEN}/{job_id}")
        return True

    def delete(self, job_id: str, by: str | None = None) -> None:
        self.records.require(job_id)
        job = self._find(job_id)
        if not self.settle(job_id) and self.is_open(job_id):
            if job:
                raise ConflictError(f"The job `{job_id}` has not ended. Cancel it first.")
            self.end(job_id, Outcome(status="cancelled"))  # a damaged job cannot be shown, and so not cancelled
        with locked(self._store):  # or a backup could have the one without the other
            if job:
                deletion = event("deletion", by, "Deleted a job's record.", job_id=job_id)
                self._histories.add(job.name, deletion, once=_key("deletion", job_id))
            self.records.delete(job_id)
            self.outcomes.delete(job_id)

    def _publish_result(self, job_id: str) -> bool:
        with locked(self._store):
            if not self.is_open(job_id) or self._parts.publish(job_id):
                return True
            self.outcomes.delete(job_id)  # nobody has been told of this success yet, so the job can be run again
            return False

    def _find(self, job_id: str) -> JobRecord | None:
        return self.outlines.find_all([job_id]).get(job_id)


def _submission(job: JobRecord) -> StoredEvent:
    if isinstance(job.spec, BatchSpec):
        text = f"Submitted a job to {job.spec.action} a table with version {job.spec.version}."
        return event("job", job.by, text, version=job.spec.version, job_id=job.id)
    what = "a job" if job.spec.retrain_of is None else "a retrain"
    return event("job", job.by, f"Submitted {what}{', with a test table' if job.given_table else ''}.", job_id=job.id)


def _ending(job: JobRecord, outcome: Outcome) -> StoredEvent:
    if outcome.result_dataset_id:
        return event("job", job.by, f"A job made the table `{outcome.result_dataset_id}`.", job_id=job.id)
    if outcome.status == "cancelled":
        return event("job", outcome.cancelled_by, "Cancelled a job.", job_id=job.id)
    return event("job", job.by, "A job failed.", outcome.error or "", job.spec.dataset_ids, job_id=job.id)


def _key(step: str, job_id: str) -> str:
    return job_id.replace("job", step, 1)
