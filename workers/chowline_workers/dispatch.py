"""Jobs as their users see them: the store's facts joined with the queue's progress."""

from collections.abc import Callable, Collection

from chowline_schemas.batches import BatchSpec
from chowline_schemas.jobs import Job, JobSpec, Status
from chowline_schemas.pages import Page
from chowline_workers.errors import QueueFullError
from chowline_workers.logs import log
from chowline_workers.queue import Lease, Queue
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.jobs import JobRecord, Outcome
from chowline_workers.storage.parts import unit_of
from chowline_workers.storage.request_keys import RequestKey


class Dispatch:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.queue = Queue(catalog.settings)
        self._jobs = catalog.jobs

    def submit(self, spec: JobSpec | BatchSpec, request: RequestKey | None, by: str) -> Job:
        """Accept a job. It is safe once it is in the store, whether or not Redis hears of it."""
        limit = self.catalog.settings.max_open_jobs
        if len(self._jobs.open_ids()) >= limit:
            raise QueueFullError(
                f"The queue is at its limit of {limit:,} jobs (CHOWLINE_MAX_OPEN_JOBS). Try again when some have ended."
            )
        record = self.catalog.add_job(spec, request, by)
        for part in range(spec.parts) if isinstance(spec, BatchSpec) else [None]:
            self.queue.deliver(unit_of(record.id, part))
        log("job.accepted", job_id=record.id, dataset_id=spec.dataset_id)
        return _view(record, None, None)

    def get(self, job_id: str) -> Job:
        record = self._jobs.records.get(job_id)
        if self._jobs.is_open(job_id):
            return _view(record, self._jobs.outcomes.find(job_id), self.queue.leases([job_id]).get(job_id), True)
        return _view(record, self._jobs.outcomes.get(job_id), None)

    def page(
        self, limit: int, offset: int, statuses: Collection[Status], visible: Callable[[list[str]], list[str]]
    ) -> Page[Job]:
        page = self._jobs.records.page(visible(self._ids_with(statuses)), limit, offset)
        ids = [job.id for job in page.items]
        still_open = set(self._jobs.open_ids()).intersection(ids)
        leases, outcomes = self.queue.leases(list(still_open)), dict(self._jobs.outcomes.scan(ids))
        damaged = [job_id for job_id, outcome in outcomes.items() if outcome is None]
        items = [
            _view(job, outcomes.get(job.id), leases.get(job.id), job.id in still_open)
            for job in page.items
            if job.id not in damaged
        ]
        return Page(items=items, total=page.total, damaged=page.damaged + damaged)

    def _ids_with(self, statuses: Collection[Status]) -> list[str]:
        ids = self._jobs.records.names()
        if not statuses:
            return ids
        open_ids = self._jobs.open_ids()
        leases = self.queue.leases(open_ids)
        now: dict[str, Status] = {job_id: "running" if job_id in leases else "queued" for job_id in open_ids}
        if set(statuses) <= {"queued", "running"}:
            return [job_id for job_id in open_ids if now[job_id] in statuses]
        endings = self._jobs.endings()
        return [job_id for job_id in ids if (now.get(job_id) or endings.get(job_id)) in statuses]

    def cancel(self, job_id: str, by: str) -> Job:
        """End the job unless it has ended. Its worker, if it has one, sees that and stops the fit."""
        job = self.get(job_id)
        if not job.ended:
            self.end(job_id, Outcome(status="cancelled", cancelled_by=by, started_at=job.started_at))
        return self.get(job_id)

    def end(self, job_id: str, outcome: Outcome) -> None:
        if self._jobs.end(job_id, outcome):
            self.queue.count(outcome)
            # The error is left out, because it may quote a cell.
            log(f"job.{outcome.status}", job_id=job_id, model_id=outcome.model_id)


def _view(record: JobRecord, outcome: Outcome | None, lease: Lease | None, is_open: bool = False) -> Job:
    if outcome and outcome.status == "succeeded" and is_open:
        # Success is shown only once the model or the result can be used.
        return Job(status="running", progress=1, step="Publishing", started_at=outcome.started_at, **dict(record))
    if outcome:
        return Job(progress=float(outcome.status == "succeeded"), **dict(outcome), **dict(record))
    if lease:
        return Job(status="running", **dict(lease), **dict(record))
    return Job(status="queued", **dict(record))
