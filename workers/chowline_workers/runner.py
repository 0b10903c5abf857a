"""One try at a job: hand it to a work horse, watch over it, and record how it ended."""

import logging
import time
from datetime import UTC, datetime

from pydantic import ByteSize

from chowline_workers.dispatch import Dispatch
from chowline_workers.errors import UnavailableError
from chowline_workers.horse import Assignment, Finished, Horse, HorseDiedError, Progress
from chowline_workers.logs import log
from chowline_workers.machine import total_memory
from chowline_workers.presence import Presence
from chowline_workers.queue import Lease
from chowline_workers.storage.jobs import JobRecord, Outcome

TICK_SECONDS = 0.25


class Runner:
    def __init__(self, dispatch: Dispatch) -> None:
        self._dispatch, self._queue = dispatch, dispatch.queue
        self._catalog, self._jobs = dispatch.catalog, dispatch.catalog.jobs
        self._settings = dispatch.catalog.settings
        self._horse = Horse()
        self.presence = Presence(self._settings, self._queue)
        self.stopping = False

    def run(self, job_id: str) -> None:
        """Act on a delivery. A job that this leaves open is delivered again, here or by a reconciler."""
        lease = Lease(started_at=datetime.now(UTC))
        if not self._queue.hold(job_id, lease, only_if_free=True):
            return
        try:
            job = self._jobs.records.find(job_id)
            if job is None or self._jobs.settle(job_id):
                return
            self.presence.announce(busy=True)
            self._try(job, lease)
        finally:
            self._queue.release(job_id)
            self.presence.announce(busy=False)
        if self._jobs.is_open(job_id):
            self._queue.deliver(job_id, first=True)

    def ready_horse(self) -> None:
        if not self._horse.is_alive():
            self._horse.kill()
            self._horse = Horse()

    def close(self) -> None:
        self._horse.kill()

    def _try(self, job: JobRecord, lease: Lease) -> None:
        tries = len(self._jobs.attempts(job.id))
        if tries >= self._settings.max_attempts:
            error = (
                f"The job was given up after {tries} tries, because each time its worker was killed or cut off. "
                "The usual cause is too little memory for the table."
            )
            self._dispatch.end(job.id, Outcome(status="failed", error=error))
            return
        self.ready_horse()
        model_id = self._jobs.begin_attempt(job.id)
        log("job.started", job_id=job.id, attempt=tries + 1, pid=self._horse.pid)
        with self._catalog.store.workspace() as workspace:
            try:
                result = self._watch(
                    Assignment(self._catalog, job, model_id, workspace, self.presence.threads()), lease
                )
            except HorseDiedError:
                log("job.interrupted", logging.WARNING, job_id=job.id)
                return
            finally:
                self._horse.kill()
        if result is None:
            self._jobs.withdraw_attempt(job.id, model_id)
        elif result.error is None:
            self._dispatch.end(job.id, Outcome(status="succeeded", model_id=model_id, started_at=lease.started_at))
        else:
            if result.trace:
                log("job.crashed", logging.ERROR, job_id=job.id, trace=result.trace)
            # First, as on a full disk the outcome needs the room; and if it still does not fit, the job is to wait.
            self._jobs.withdraw_attempt(job.id, model_id)
            self._dispatch.end(job.id, Outcome(status="failed", error=result.error, started_at=lease.started_at))

    def _watch(self, assignment: Assignment, lease: Lease) -> Finished | None:
        """The result, or None if the worker is stopping or the job has been ended by someone else."""
        job_id, threads = assignment.job.id, assignment.threads
        self._horse.send(assignment)
        started = last_tick = time.monotonic()
        while True:
            message = self._horse.receive(TICK_SECONDS)
            if isinstance(message, Progress):
                lease.progress, lease.step = message.share, message.step
            elif message is not None:
                return message
            if (now := time.monotonic()) - last_tick < TICK_SECONDS:
                continue
            last_tick = now
            if self.stopping or self._ended_elsewhere(job_id):
                return None
            if error := self._limit_passed(now - started):
                return Finished(error)
            self._queue.hold(job_id, lease)
            self.presence.announce(busy=True)
            if (share := self.presence.threads()) != threads:
                self._horse.send(threads := share)

    def _ended_elsewhere(self, job_id: str) -> bool:
        try:
            return not self._jobs.is_open(job_id)
        except UnavailableError:
            return False  # a short outage should not cost a long fit

    def _limit_passed(self, seconds: float) -> str | None:
        most_seconds = self._settings.max_job_seconds
        most_memory = self._settings.max_job_memory or ByteSize(total_memory() * 4 // 5)
        if seconds > most_seconds:
            return f"The job was stopped at its time limit of {most_seconds:g} seconds (CHOWLINE_MAX_JOB_SECONDS)."
        if self._horse.memory() > most_memory:
            return (
                f"The job was stopped at its memory limit of {most_memory.human_readable(separator=' ')} "
                "(CHOWLINE_MAX_JOB_MEMORY)."
            )
        return None
