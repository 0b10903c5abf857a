"""Acts on a delivery. One try at a training job is handed to a work horse, and how it ended is recorded."""

from datetime import UTC, datetime

from chowline_schemas.batches import BatchSpec
from chowline_workers.assignment import Assignment, Finished
from chowline_workers.batch.runner import BatchRunner
from chowline_workers.budget import in_words, least_fit_bytes
from chowline_workers.claims import Claim
from chowline_workers.dispatch import Dispatch
from chowline_workers.errors import DamagedError
from chowline_workers.horse import HorseDiedError
from chowline_workers.logs import log
from chowline_workers.minder import GIVEN_UP, Minder
from chowline_workers.patience import patiently
from chowline_workers.queue import Lease
from chowline_workers.storage.drafts import Verdict, held_back
from chowline_workers.storage.jobs import JobRecord, Outcome
from chowline_workers.storage.parts import split_unit

ADVICE = "train on fewer rows or columns"


class Runner:
    def __init__(self, dispatch: Dispatch) -> None:
        self._dispatch, self._queue = dispatch, dispatch.queue
        self._catalog, self._jobs = dispatch.catalog, dispatch.catalog.jobs
        self.minder = Minder(dispatch)
        self._batches = BatchRunner(dispatch, self.minder)

    def run(self, unit: str) -> None:
        """Work that this leaves undone is delivered again, here or by a reconciler."""
        lease, (job_id, part) = Lease(started_at=datetime.now(UTC)), split_unit(unit)
        if not self._queue.hold(unit, lease, only_if_free=True):
            return
        try:
            if not self._jobs.records.exists(job_id) or self._jobs.settle(job_id):
                return
            self.minder.presence.announce(busy=True)
            if (job := self._jobs.outlines.find(job_id)) and isinstance(job.spec, BatchSpec):
                self._batches.run(job, job.spec, part, lease)
            elif job:
                self._train(job, lease)
        except DamagedError as error:
            self._dispatch.end(job_id, Outcome(status="failed", error=str(error)))
        finally:
            self._queue.release(unit)
            self.minder.presence.announce(busy=False)
        if self._jobs.is_open(job_id):
            for undone in {unit, job_id}.intersection(self._jobs.due(job_id)):
                self._queue.deliver(undone, first=True)

    def _train(self, job: JobRecord, lease: Lease) -> None:
        claim, spec = self.minder.claim(), job.training
        dataset = self._catalog.datasets.records.find(spec.dataset_id)
        least = least_fit_bytes(dataset.rows, len(dataset.columns) - len(set(spec.ignore))) if dataset else 0
        if fitted := (outcome.model_id if (outcome := self._jobs.outcomes.find(job.id)) else None):
            self.minder.in_turn(job.id, lease, claim, lambda: self._judge_again(job, fitted, lease, claim))
        elif least > claim.most:
            error = self.minder.too_large(claim, f"needs at least {in_words(least)}, which is more than", ADVICE)
            self._dispatch.end(job.id, Outcome(status="failed", error=error))
        else:
            self.minder.in_turn(job.id, lease, claim, lambda: self._try(job, lease, claim))

    def _try(self, job: JobRecord, lease: Lease, claim: Claim) -> None:
        tries = len(self._jobs.attempts(job.id))
        if tries >= self._catalog.settings.max_attempts:
            self._dispatch.end(job.id, Outcome(status="failed", error=GIVEN_UP.format(tries)))
            return
        model_id = self._jobs.begin_attempt(job.id)
        log("job.started", job_id=job.id, attempt=tries + 1, pid=self.minder.horse.pid)
        with self._catalog.store.workspace() as workspace:
            assignment = Assignment(self._catalog, job, model_id, workspace, self.minder.presence.threads())
            try:
                result = self.minder.attempt(job.id, assignment, lease, claim, ADVICE)
            except HorseDiedError:
                return
        if result is None:
            self._jobs.withdraw_attempt(job.id, model_id)
        elif result.error is None:
            success = Outcome(status="succeeded", model_id=model_id, started_at=lease.started_at)
            patiently(job.id, lambda: self._dispatch.end(job.id, success), lambda: self.minder.keep(job.id, lease))
        else:
            # First, as on a full disk the outcome needs the room; and if it still does not fit, the job is to wait.
            self._jobs.withdraw_attempt(job.id, model_id)
            self._dispatch.end(job.id, Outcome(status="failed", error=result.error, started_at=lease.started_at))

    def _judge_again(self, job: JobRecord, model_id: str, lease: Lease, claim: Claim) -> None:
        """The job has succeeded, but its name changed before its model could be published. This cannot fail it."""
        log("job.judged_again", job_id=job.id, pid=self.minder.horse.pid)
        with self._catalog.store.workspace() as workspace:
            threads = self.minder.presence.threads()
            assignment = Assignment(self._catalog, job, model_id, workspace, threads, fitted=True)
            try:
                result = self.minder.watch(job.id, assignment, lease)
            except HorseDiedError:
                result = None if claim.gave_way else Finished("Its process was stopped.")
        if result and result.error:
            gate = held_back(f"It could not be compared. {result.error}", job.training.test_dataset_id)
            self._catalog.drafts.give_verdict(model_id, Verdict(gate=gate))
        self._jobs.settle(job.id)
