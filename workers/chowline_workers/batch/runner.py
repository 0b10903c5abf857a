"""One try at a part of a batch job, or at joining its parts."""

from chowline_schemas.batches import BatchSpec
from chowline_workers.assignment import BatchAssignment
from chowline_workers.claims import Claim
from chowline_workers.dispatch import Dispatch
from chowline_workers.horse import HorseDiedError
from chowline_workers.logs import log
from chowline_workers.minder import GIVEN_UP, Minder
from chowline_workers.patience import patiently
from chowline_workers.queue import Lease
from chowline_workers.storage.jobs import JobRecord, Outcome
from chowline_workers.storage.parts import unit_of

ANSWERED = 0.9  # the share of the work that is done when the parts are
ADVICE = "give a lower `part_rows`"


class BatchRunner:
    def __init__(self, dispatch: Dispatch, minder: Minder) -> None:
        self._dispatch, self._queue, self._minder = dispatch, dispatch.queue, minder
        self._catalog, self._parts = dispatch.catalog, dispatch.catalog.parts

    def run(self, job: JobRecord, spec: BatchSpec, part: int | None, lease: Lease) -> None:
        if (unit := unit_of(job.id, part)) not in self._parts.due(job.id, spec):
            return  # a spare delivery
        standing, claim = self._report(job.id, spec, lease), self._minder.claim()
        if part is None:
            lease.started_at, lease.progress, lease.step = standing.started_at, ANSWERED, "Joining the parts"
        try:
            self._minder.in_turn(unit, lease, claim, lambda: self._try(job, part, lease, claim, standing))
        finally:
            if self._catalog.jobs.is_open(job.id):
                self._report(job.id, spec, standing)
            else:  # the horse may have stored something just as the job was ended
                self._parts.discard(job.id)

    def _try(self, job: JobRecord, part: int | None, lease: Lease, claim: Claim, standing: Lease) -> None:
        unit, store, started = unit_of(job.id, part), self._catalog.store, standing.started_at
        if (tries := self._parts.tries(job.id, part)) >= self._catalog.settings.max_attempts:
            self._dispatch.end(job.id, Outcome(status="failed", error=GIVEN_UP.format(tries), started_at=started))
            return
        mark = self._parts.begin_try(job.id, part)
        log("job.started", job_id=job.id, part=part, attempt=tries + 1, pid=self._minder.horse.pid)
        with store.workspace() as workspace:
            assignment = BatchAssignment(self._catalog, job, part, workspace, self._minder.presence.threads())
            try:
                finished = self._minder.attempt(unit, assignment, lease, claim, ADVICE)
            except HorseDiedError:
                return
        if finished is None:
            store.delete(mark)
        elif finished.error is not None:
            self._parts.discard(job.id)  # first, as on a full disk the outcome needs the room
            self._dispatch.end(job.id, Outcome(status="failed", error=finished.error, started_at=started))
        elif part is None and (result := self._parts.result(job.id)):
            success = Outcome(
                status="succeeded",
                result_dataset_id=result.dataset.id,
                warnings=result.warnings,
                screening=result.screening,
                started_at=started,
            )
            patiently(job.id, lambda: self._dispatch.end(job.id, success), lambda: self._minder.keep(unit, lease))

    def _report(self, job_id: str, spec: BatchSpec, own: Lease) -> Lease:
        done = spec.parts - len(self._parts.missing(job_id, spec))
        standing = Lease(
            started_at=self._queue.leases([job_id]).get(job_id, own).started_at,
            progress=ANSWERED * done / spec.parts,
            step=f"{spec.action.capitalize()}ing: {done:,} of {spec.parts:,} parts done",
        )
        self._queue.report(job_id, standing)
        return standing
