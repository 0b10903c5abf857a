"""Following a job to its end."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from chowline.client.connection import Connection, path_of
from chowline.client.errors import JobError, ServiceError
from chowline.client.progress import progress_bar
from chowline.errors import InputError
from chowline_schemas.jobs import Job
from chowline_schemas.models import ModelRecord

POLL_SECONDS = 0.5  # the service answers sooner if the job ends


def succeeded(connection: Connection, job_id: str, progress: bool | None, timeout: float | None = None) -> Job:
    """Wait for a job to end. Raises `JobError` if it failed or was cancelled."""
    path, started = path_of("jobs", job_id), time.monotonic()
    with progress_bar(progress) as show:
        while not (job := connection.call(Job, "GET", path, params={"wait": POLL_SECONDS})).ended:
            show(job.progress, job.step or "Waiting for a worker")
            if timeout is not None and time.monotonic() - started > timeout:
                raise TimeoutError(f"The job {job.id} is still {job.status} after {timeout} s.")
    if job.status != "succeeded":
        raise JobError(job)
    return job


def follow(connection: Connection, job_id: str, progress: bool | None, timeout: float | None = None) -> ModelRecord:
    """The model that a job makes."""
    if (model_id := succeeded(connection, job_id, progress, timeout).model_id) is None:
        raise InputError(f"The job {job_id} made a dataset, and no model. `download` fetches that.")
    return connection.call(ModelRecord, "GET", path_of("models", model_id))


def follow_own(connection: Connection, job: Job, progress: bool | None) -> ModelRecord:
    """As `follow`, for a job that this call started, which Ctrl-C therefore cancels."""
    with cancelling(connection, job):
        return follow(connection, job.id, progress)


@contextmanager
def cancelling(connection: Connection, job: Job) -> Iterator[None]:
    """Ctrl-C cancels the job, since the caller never saw its id."""
    try:
        yield
    except KeyboardInterrupt:
        with suppress(ServiceError):
            cancel(connection, job.id)
        raise


def cancel(connection: Connection, job_id: str) -> Job:
    return connection.call(Job, "POST", f"{path_of('jobs', job_id)}/cancel")
