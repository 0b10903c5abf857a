"""One try at a job: hand it to a work horse, watch over it, and record how it ended."""

import logging
import time
from datetime import UTC, datetime

from chowline_workers.assignment import Advanced, Assignment, Finished
from chowline_workers.budget import PROCESS_BYTES, Budget, in_bytes, in_words, least_fit_bytes
from chowline_workers.claims import Claim
from chowline_workers.dispatch import Dispatch
from chowline_workers.errors import DamagedError, UnavailableError
from chowline_workers.horse import Horse, HorseDiedError
from chowline_workers.logs import log
from chowline_workers.patience import patiently
from chowline_workers.presence import Presence
from chowline_workers.queue import Lease
from chowline_workers.storage.drafts import Verdict, held_back
from chowline_workers.storage.jobs import JobRecord, Outcome

TICK_SECONDS = 0.25
TASK = "chowline_workers.task"


class Runner:
    def __init__(self, dispatch: Dispatch) -> None:
        self._dispatch, self._queue = dispatch, dispatch.queue
        self._catalog, self._jobs = dispatch.catalog, dispatch.catalog.jobs
        self._settings = dispatch.catalog.settings
        self._budget = Budget.of(self._settings)
        self._horse = Horse(TASK)
        self.presence = Presence(self._settings, self._queue)
        self.stopping = False

    def run(self, job_id: str) -> None:
        """Act on a delivery. A job that this leaves open is delivered again, here or by a reconciler."""
        lease = Lease(started_at=datetime.now(UTC))
        if not self._queue.hold(job_id, lease, only_if_free=True):
            return
        try:
            if not self._jobs.records.exists(job_id) or self._jobs.settle(job_id):
                return
            self.presence.announce(busy=True)
            if job := self._jobs.outlines.find(job_id):
                self._run_in_turn(job, lease)
        except DamagedError as error:
            self._dispatch.end(job_id, Outcome(status="failed", error=str(error)))
        finally:
            self._queue.release(job_id)
            self.presence.announce(busy=False)
        if self._jobs.is_open(job_id):
            self._queue.deliver(job_id, first=True)

    def ready_horse(self) -> None:
        if not self._horse.is_alive():
            self._horse.kill()
            self._horse = Horse(TASK)

    def close(self) -> None:
        self._horse.kill()

    def _run_in_turn(self, job: JobRecord, lease: Lease) -> None:
        """Wait for memory, and again each time that older work needs it back."""
        room, limit = self._budget.jobs, self._settings.max_job_memory
        claim = Claim(self._catalog.store.scratch, PROCESS_BYTES, min(in_bytes(limit), room) if limit else room, room)
        dataset = self._catalog.datasets.records.find(job.spec.dataset_id)
        least = least_fit_bytes(dataset.rows, len(dataset.columns) - len(set(job.spec.ignore))) if dataset else 0
        fitted = outcome.model_id if (outcome := self._jobs.outcomes.find(job.id)) else None
        if least > claim.most and not fitted:
            error = self._too_large(claim, f"needs at least {in_words(least)}, which is more than")
            self._dispatch.end(job.id, Outcome(status="failed", error=error))
            return
        while True:
            self.ready_horse()
            with claim.on(self._horse) as fits:
                if fits and fitted:
                    self._judge_again(job, fitted, lease, claim)
                elif fits:
                    self._try(job, lease, claim)
            if fits and not claim.gave_way:
                return
            lease.progress, lease.step = 0, "Waiting for memory"
            if self._ended_elsewhere(job.id) or not self._keep(job.id, lease):
                return
            time.sleep(TICK_SECONDS)

    def _try(self, job: JobRecord, lease: Lease, claim: Claim) -> None:
        tries = len(self._jobs.attempts(job.id))
        if tries >= self._settings.max_attempts:
            error = (
                f"The job was given up after {tries} tries, because each time its process was killed or cut off. "
                "The worker's log has the times. If the system ran out of memory, lower CHOWLINE_MEMORY."
            )
            self._dispatch.end(job.id, Outcome(status="failed", error=error))
            return
        model_id = self._jobs.begin_attempt(job.id)
        log("job.started", job_id=job.id, attempt=tries + 1, pid=self._horse.pid)
        with self._catalog.store.workspace() as workspace:
            try:
                result = self._watch(
                    Assignment(self._catalog, job, model_id, workspace, self.presence.threads()), lease
                )
            except HorseDiedError:
                log("job.gave_way" if claim.gave_way else "job.interrupted", logging.WARNING, job_id=job.id)
                if not (claim.too_large or claim.gave_way):
                    return
                result = Finished(self._too_large(claim, "was stopped at")) if claim.too_large else None
            finally:
                self._horse.kill()
        if result is None:
            self._jobs.withdraw_attempt(job.id, model_id)
        elif result.error is None:
            success = Outcome(status="succeeded", model_id=model_id, started_at=lease.started_at)
            patiently(job.id, lambda: self._dispatch.end(job.id, success), lambda: self._keep(job.id, lease))
        else:
            if result.trace:
                log("job.crashed", logging.ERROR, job_id=job.id, trace=result.trace)
            # First, as on a full disk the outcome needs the room; and if it still does not fit, the job is to wait.
            self._jobs.withdraw_attempt(job.id, model_id)
            self._dispatch.end(job.id, Outcome(status="failed", error=result.error, started_at=lease.started_at))

    def _judge_again(self, job: JobRecord, model_id: str, lease: Lease, claim: Claim) -> None:
        """The job has succeeded, but its name changed before its model could be published. This cannot fail it."""
        log("job.judged_again", job_id=job.id, pid=self._horse.pid)
        with self._catalog.store.workspace() as workspace:
            assignment = Assignment(self._catalog, job, model_id, workspace, self.presence.threads(), fitted=True)
            try:
                result = self._watch(assignment, lease)
            except HorseDiedError:
                result = None if claim.gave_way else Finished("Its process was stopped.")
            finally:
                self._horse.kill()
        if result and result.error:
            gate = held_back(f"It could not be compared. {result.error}", job.spec.test_dataset_id)
            self._catalog.drafts.give_verdict(model_id, Verdict(gate=gate))
        self._jobs.settle(job.id)

    def _watch(self, assignment: Assignment, lease: Lease) -> Finished | None:
        """The result, or None if the worker is stopping or the job has been ended by someone else."""
        job_id, threads = assignment.job.id, assignment.threads
        self._horse.send(assignment)
        started = last_tick = time.monotonic()
        while True:
            message = self._horse.receive(TICK_SECONDS)
            if isinstance(message, Advanced):
                lease.progress, lease.step = message.share, message.step
            elif isinstance(message, Finished):
                return message
            if (now := time.monotonic()) - last_tick < TICK_SECONDS:
                continue
            last_tick = now
            if self._ended_elsewhere(job_id) or not self._keep(job_id, lease):
                return None
            if now - started > (most := self._settings.max_job_seconds):
                return Finished(
                    f"The job was stopped at its time limit of {most:g} seconds (CHOWLINE_MAX_JOB_SECONDS)."
                )
            if (share := self.presence.threads()) != threads:
                self._horse.send(threads := share)

    def _keep(self, job_id: str, lease: Lease) -> bool:
        """Renew the lease, and say whether to go on."""
        self._queue.hold(job_id, lease)
        self.presence.announce(busy=True)
        return not self.stopping

    def _ended_elsewhere(self, job_id: str) -> bool:
        try:
            return not self._jobs.is_open(job_id)
        except UnavailableError:
            return False  # a short outage should not cost a long fit

    def _too_large(self, claim: Claim, what: str) -> str:
        budget = f"a fit's part of the budget of {in_words(self._budget.total)}, CHOWLINE_MEMORY"
        source = "CHOWLINE_MAX_JOB_MEMORY" if claim.most < self._budget.jobs else budget
        return (
            f"The job {what} its memory limit of {in_words(claim.most)} ({source}). "
            "Allow more, or train on fewer rows or columns."
        )
