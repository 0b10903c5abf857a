"""A worker's work horse, and the watch that is kept over it: for memory, time, cancellation and the lease."""

import logging
import time
from collections.abc import Callable

from chowline_workers.assignment import Advanced, Assignment, BatchAssignment, Finished
from chowline_workers.budget import PROCESS_BYTES, Budget, in_bytes, in_words
from chowline_workers.claims import Claim
from chowline_workers.dispatch import Dispatch
from chowline_workers.errors import UnavailableError
from chowline_workers.horse import Horse, HorseDiedError
from chowline_workers.logs import log
from chowline_workers.presence import Presence
from chowline_workers.queue import Lease
from chowline_workers.storage.parts import split_unit

TICK_SECONDS = 0.25
TASK = "chowline_workers.task"
GIVEN_UP = (
    "The job was given up after {} tries, because each time its process was killed or cut off. "
    "The worker's log has the times. If the system ran out of memory, lower CHOWLINE_MEMORY."
)


class Minder:
    """A `unit` is a job's id, or names one part of a batch job."""

    def __init__(self, dispatch: Dispatch) -> None:
        self._queue, self._catalog, self._settings = dispatch.queue, dispatch.catalog, dispatch.catalog.settings
        self._budget = Budget.of(self._settings)
        self.horse = Horse(TASK)
        self.presence = Presence(self._settings, self._queue)
        self.stopping = False

    def ready_horse(self) -> None:
        if not self.horse.is_alive():
            self.horse.kill()
            self.horse = Horse(TASK)

    def claim(self) -> Claim:
        room, limit = self._budget.jobs, self._settings.max_job_memory
        return Claim(self._catalog.store.scratch, PROCESS_BYTES, min(in_bytes(limit), room) if limit else room, room)

    def in_turn(self, unit: str, lease: Lease, claim: Claim, work: Callable[[], None]) -> None:
        """Wait for memory, and again each time that older work needs it back."""
        while True:
            self.ready_horse()
            with claim.on(self.horse) as fits:
                if fits:
                    work()
            if fits and not claim.gave_way:
                return
            lease.progress, lease.step = 0, "Waiting for memory"
            if self._ended_elsewhere(unit) or not self.keep(unit, lease):
                return
            time.sleep(TICK_SECONDS)

    def attempt(
        self, unit: str, assignment: Assignment | BatchAssignment, lease: Lease, claim: Claim, advice: str
    ) -> Finished | None:
        """As `watch`, but the horse's death is raised only if that is to count as a try. `advice` is on memory."""
        try:
            result = self.watch(unit, assignment, lease)
        except HorseDiedError:
            log("job.gave_way" if claim.gave_way else "job.interrupted", logging.WARNING, job_id=assignment.job.id)
            if not (claim.too_large or claim.gave_way):
                raise
            return Finished(self.too_large(claim, "was stopped at", advice)) if claim.too_large else None
        if result and result.trace:
            log("job.crashed", logging.ERROR, job_id=assignment.job.id, trace=result.trace)
        return result

    def watch(self, unit: str, assignment: Assignment | BatchAssignment, lease: Lease) -> Finished | None:
        """The result, or None if the worker is stopping or the job has been ended by someone else."""
        try:
            return self._watch(unit, assignment, lease)
        finally:
            self.horse.kill()

    def _watch(self, unit: str, assignment: Assignment | BatchAssignment, lease: Lease) -> Finished | None:
        threads = assignment.threads
        self.horse.send(assignment)
        started = last_tick = time.monotonic()
        while True:
            message = self.horse.receive(TICK_SECONDS)
            if isinstance(message, Advanced):
                lease.progress, lease.step = message.share, message.step
            elif isinstance(message, Finished):
                return message
            if (now := time.monotonic()) - last_tick < TICK_SECONDS:
                continue
            last_tick = now
            if self._ended_elsewhere(unit) or not self.keep(unit, lease):
                return None
            if now - started > (most := self._settings.max_job_seconds):
                return Finished(
                    f"The job was stopped at its time limit of {most:g} seconds (CHOWLINE_MAX_JOB_SECONDS)."
                )
            if (share := self.presence.threads()) != threads:
                self.horse.send(threads := share)

    def keep(self, unit: str, lease: Lease) -> bool:
        """Renew the lease, and say whether to go on."""
        self._queue.hold(unit, lease)
        self.presence.announce(busy=True)
        return not self.stopping

    def too_large(self, claim: Claim, what: str, advice: str) -> str:
        budget = f"a fit's part of the budget of {in_words(self._budget.total)}, CHOWLINE_MEMORY"
        source = "CHOWLINE_MAX_JOB_MEMORY" if claim.most < self._budget.jobs else budget
        return f"The job {what} its memory limit of {in_words(claim.most)} ({source}). Allow more, or {advice}."

    def _ended_elsewhere(self, unit: str) -> bool:
        try:
            return not self._catalog.jobs.is_open(split_unit(unit)[0])
        except UnavailableError:
            return False  # a short outage should not cost a long fit
