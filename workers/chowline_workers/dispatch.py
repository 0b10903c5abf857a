"""Jobs as their users see them: the store's facts joined with the queue's progress."""

from chowline_schemas.jobs import Job, JobSpec
from chowline_schemas.pages import Page
from chowline_workers.errors import QueueFullError
from chowline_workers.logs import log
from chowline_workers.queue import Lease, Queue
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.jobs import JobRecord, Outcome
from chowline_workers.storage.request_keys import RequestKey


class Dispatch:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.queue = Queue(catalog.settings)
        self._jobs = catalog.jobs

    def submit(self, spec: JobSpec, request: RequestKey | None = None) -> Job:
        """Accept a job. It is safe once it is in the store, whether or not Redis hears of it."""
        limit = self.catalog.settings.max_open_jobs
        if len(self._jobs.open_ids()) >= limit:
            raise QueueFullError(
                f"The queue is at its limit of {limit:,} jobs (CHOWLINE_MAX_OPEN_JOBS). Try again when some have ended."
            )
        record = self._jobs.add(spec, request)
        self.queue.deliver(record.id)
        log("job.accepted", job_id=record.id, dataset_id=spec.dataset_id)
        return _view(record, None, None)

    def get(self, job_id: str) -> Job:
        record = self._jobs.records.get(job_id)
        if self._jobs.is_open(job_id):
            return _view(record, self._jobs.outcomes.find(job_id), self.queue.leases([job_id]).get(job_id), True)
        return _view(record, self._jobs.outcomes.get(job_id), None)

    def page(self, limit: int, offset: int) -> Page[Job]:
        ids = self._jobs.records.names()[::-1]
        records = self._jobs.records.find_all(ids[offset : offset + limit])
        still_open = set(self._jobs.open_ids()).intersection(records)
        leases, outcomes = self.queue.leases(list(still_open)), self._jobs.outcomes.find_all(records)
        items = [_view(job, outcomes.get(key), leases.get(key), key in still_open) for key, job in records.items()]
        return Page(items=items, total=len(ids))

    def cancel(self, job_id: str) -> Job:
        """End the job unless it has ended. Its worker, if it has one, sees that and stops the fit."""
        job = self.get(job_id)
        if not job.ended:
            self.end(job_id, Outcome(status="cancelled", started_at=job.started_at))
        return self.get(job_id)

    def end(self, job_id: str, outcome: Outcome) -> None:
        if self._jobs.end(job_id, outcome):
            self.queue.count(outcome)
            # The error is left out, because it may quote a cell.
            log(f"job.{outcome.status}", job_id=job_id, model_id=outcome.model_id)


def _view(record: JobRecord, outcome: Outcome | None, lease: Lease | None, is_open: bool = False) -> Job:
    if outcome and outcome.model_id and is_open:
        # Success is shown only once the model can be used.
        return Job(status="running", progress=1, step="Publishing", started_at=outcome.started_at, **dict(record))
    if outcome:
        return Job(progress=float(outcome.status == "succeeded"), **dict(outcome), **dict(record))
    if lease:
        return Job(status="running", **dict(lease), **dict(record))
    return Job(status="queued", **dict(record))
