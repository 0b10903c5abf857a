"""What a call can raise. Bad input raises `InputError` or `LimitError`, just as it does with no service."""

import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING

from chowline.errors import ChowlineError, InputError, LimitError
from chowline_schemas.jobs import Job
from chowline_schemas.problems import ProblemDetails

if TYPE_CHECKING:
    import httpx


class ServiceError(ChowlineError):
    """A call failed. `status` is None if no answer came, and `request_id` finds the call in the service's log."""

    def __init__(self, message: str, status: int | None = None, request_id: str | None = None) -> None:
        super().__init__(message)
        self.status, self.request_id = status, request_id


class AccessError(ServiceError):
    """The API key is missing or wrong, or may not do this."""


class NotFoundError(ServiceError):
    """No dataset, job or model has that id or name."""


class ConflictError(ServiceError):
    """Something is in use or has changed, or something that the call needs has been deleted."""


class UnavailableError(ServiceError):
    """The service was out of reach or too busy, on every attempt."""


class JobError(ChowlineError):
    """A job failed or was cancelled."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.job = job

    def __str__(self) -> str:
        return self.job.error or f"The job {self.job.id} was {self.job.status}."


class ServiceWarning(UserWarning):
    """Something that the service skipped or assumed."""


_BAD_INPUT = {413: LimitError, 422: InputError}
_FAILURES: dict[int, type[ServiceError]] = {
    **dict.fromkeys((401, 403), AccessError),
    404: NotFoundError,
    **dict.fromkeys((409, 412), ConflictError),
    **dict.fromkeys((429, 502, 503, 504), UnavailableError),
}


def error_from(response: "httpx.Response") -> ChowlineError:
    status = response.status_code
    try:
        message = ProblemDetails.model_validate_json(response.content).detail
    except ValueError:  # a proxy, or some other server
        message = f"{response.url.netloc.decode()} answered {status} {response.reason_phrase}."
    if status == 401:
        message += " The client takes it from `api_key` or CHOWLINE_API_KEY."
    if status in _BAD_INPUT:
        return _BAD_INPUT[status](message)
    return _FAILURES.get(status, ServiceError)(message, status, response.headers.get("x-request-id"))


def pass_on(messages: Iterable[str]) -> None:
    """Warn at the line that called the caller."""
    for message in messages:
        warnings.warn(message, ServiceWarning, stacklevel=3)
