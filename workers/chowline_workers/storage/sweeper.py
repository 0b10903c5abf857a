"""Removes what crashes leave behind. It takes only old files that no record leads to.

The directory or bucket may hold other people's files too, so it also takes only names of Chowline's own making.
"""

import re
import shutil
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from chowline_workers.storage import datasets, index, jobs, lock, models, parts, request_keys, review_log, store
from chowline_workers.storage.catalog import Catalog

LITTER_AGE = timedelta(days=1)
REQUEST_KEY_AGE = timedelta(days=7)
COPY_AGE = timedelta(hours=1)
_OWN_NAME = re.compile(
    r"(ds|job|mdl|part|ticket)_[0-9a-f]{24}([./].*)?|(ds|job)/[0-9a-f]{64}\.json|.*/note_[0-9a-f]{24}\.\w+"
)


def sweep(catalog: Catalog, now: datetime | None = None) -> None:
    now = now or datetime.now(UTC)
    _sweep_scratch(catalog, now)

    def older(folder: str, age: timedelta) -> list[str]:
        written = catalog.store.modified(folder)
        return [name for name in written if now - written[name] > age and _OWN_NAME.fullmatch(name)]

    ages = dict.fromkeys((store.STAGING, lock.TICKETS, index.NOTES), LITTER_AGE) | {
        request_keys.FOLDER: REQUEST_KEY_AGE
    }
    for folder, age in ages.items():
        for name in older(folder, age):
            catalog.store.delete(f"{folder}/{name}")

    for job_id in older(jobs.OPEN, LITTER_AGE):
        if not catalog.jobs.records.exists(job_id):
            catalog.store.delete(f"{jobs.OPEN}/{job_id}")

    for job_id in {name.partition("/")[0] for name in older(parts.FOLDER, LITTER_AGE)}:
        if not catalog.jobs.is_open(job_id):
            catalog.parts.discard(job_id)
    # Each candidate's record is asked for by name, so that a listing which came back short deletes nothing.
    tables = {name.partition(".")[0] for name in older(datasets.TABLES, LITTER_AGE)}
    for dataset_id in tables - set(catalog.datasets.records.names()):
        if not catalog.datasets.records.exists(dataset_id):
            catalog.datasets.delete(dataset_id)

    # Attempts are read before records, because publishing writes the record before it clears the attempt.
    reserved = {name.partition("/")[2] for name in catalog.store.names(jobs.ATTEMPTS)}
    owners = {
        name.partition("/")[0] for folder in (models.FILES, review_log.FOLDER) for name in older(folder, LITTER_AGE)
    }
    for model_id in owners - reserved - set(catalog.models.records.names()):
        if not catalog.models.records.exists(model_id):
            catalog.models.discard(model_id)
            catalog.reviews.delete(model_id)


def _sweep_scratch(catalog: Catalog, now: datetime) -> None:
    """Directories are the workspaces of requests and jobs; files are copies from a bucket."""
    longest_use = LITTER_AGE + timedelta(seconds=catalog.settings.max_job_seconds)
    for path in catalog.store.scratch.glob(f"{store.SCRATCH_PREFIX}*"):
        with suppress(FileNotFoundError):
            idle = now - datetime.fromtimestamp(path.stat().st_mtime, UTC)
            if path.is_dir() and idle > longest_use:
                shutil.rmtree(path)
            elif path.is_file() and idle > COPY_AGE:
                path.unlink()
