"""Finds accepted jobs that Redis has lost track of, and delivers them again."""

import time

from chowline_workers.dispatch import Dispatch
from chowline_workers.logs import log
from chowline_workers.storage.parts import split_unit

# Longer than a job is between hands, and than a live worker takes to renew its lease after Redis restarts.
GRACE_SECONDS = 1.5


class Reconciler:
    def __init__(self, dispatch: Dispatch) -> None:
        self._jobs, self._queue = dispatch.catalog.jobs, dispatch.queue
        self._listing_costs = dispatch.catalog.store.directory is None  # a bucket charges for each
        self._missed_since: dict[str, float] = {}

    def run(self) -> None:
        if self._listing_costs and self._queue.is_quiet():
            return
        now, open_ids = time.monotonic(), self._jobs.open_ids()
        if not open_ids:
            self._queue.mark_quiet()
        # A batch job is attended to through its parts.
        units = [unit for job_id in self._queue.unattended(open_ids) for unit in self._jobs.due(job_id)]
        unattended = self._queue.unattended(units)
        self._missed_since = {unit: self._missed_since.get(unit, now) for unit in unattended}
        # These have waited longest, so each goes to the front; the oldest goes last, and ends up first.
        for unit in reversed(unattended):
            job_id, part = split_unit(unit)
            if now - self._missed_since[unit] >= GRACE_SECONDS and self._jobs.records.exists(job_id):
                self._queue.deliver(unit, first=True)
                del self._missed_since[unit]
                log("job.redelivered", job_id=job_id, part=part)
