"""Calls to the service, repeated when that can help. A repeat never makes a second dataset, job or version."""

import re
import uuid
from collections.abc import Callable
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, TypeVar
from urllib.parse import quote

import httpx
import tenacity
from pydantic import BaseModel

from chowline.client.errors import ServiceError, UnavailableError, error_from, pass_on
from chowline.errors import InputError
from chowline_schemas.pages import Page

Answer = TypeVar("Answer", bound=BaseModel)

CONNECT_SECONDS = 10
LONGEST_PAUSE = 60
PAGE = 2000

_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")
_backoff = tenacity.wait_exponential(multiplier=0.25, max=8) + tenacity.wait_random(0, 0.25)


def path_of(collection: str, reference: str) -> str:
    if not reference.strip("."):
        raise InputError(f"`{reference}` is not an id or a name.")
    return f"/{collection}/{quote(reference, safe='@')}"


class Connection:
    def __init__(self, url: str, api_key: str | None, timeout: float | None, retries: int) -> None:
        base = _base_url(url)
        if api_key and not (api_key.isascii() and api_key.isprintable()):
            raise InputError("The API key holds a character that cannot be sent in a header.")
        self.url = str(base.copy_with(userinfo=b"")).rstrip("/")
        self._http = httpx.Client(
            base_url=base,
            headers={"Authorization": f"Bearer {api_key}"} if api_key else None,
            timeout=httpx.Timeout(timeout, connect=CONNECT_SECONDS),
            trust_env=not _LOOPBACK.fullmatch(base.host),  # a proxy cannot reach this machine's loopback
        )
        self._retries, self._has_answered = retries, False

    def close(self) -> None:
        self._http.close()

    def send(self, method: str, path: str, *, file: IO[bytes] | None = None, **request: Any) -> httpx.Response:
        """The successful answer to a request, whose body may be a seekable `file`. `params` of None are left out."""
        headers = request.pop("headers", {}) | ({"Idempotency-Key": uuid.uuid4().hex} if method == "POST" else {})
        params = {name: value for name, value in request.pop("params", {}).items() if value is not None}
        attempts = 0

        def attempt() -> httpx.Response:
            nonlocal attempts
            attempts += 1
            if file is not None:
                file.seek(0)
            response = self._http.request(method, path, params=params, headers=headers, content=file, **request)
            self._has_answered = True
            return response

        response = self._repeated(attempt)
        deleted_by_a_lost_attempt = method == "DELETE" and attempts > 1 and response.status_code == 404
        if not (response.is_success or deleted_by_a_lost_attempt):
            raise error_from(response)
        return response

    def download(self, path: str, target: Path, **params: str) -> None:
        """Write an answer of any size to a file, which appears whole or not at all."""
        with TemporaryDirectory(dir=target.parent, prefix=".chowline-") as folder:
            draft = Path(folder) / target.name

            def attempt() -> httpx.Response:
                with self._http.stream("GET", path, params=params) as response, draft.open("wb") as file:
                    self._has_answered = True
                    if response.is_success:
                        file.writelines(response.iter_bytes())
                    else:
                        response.read()
                return response

            if not (response := self._repeated(attempt)).is_success:
                raise error_from(response)
            draft.replace(target)

    def call(self, kind: type[Answer], method: str, path: str, **request: Any) -> Answer:
        response = self.send(method, path, **request)
        try:
            return kind.model_validate_json(response.content)
        except ValueError as error:
            raise ServiceError(f"The answer from {self.url} is not Chowline's.", response.status_code) from error

    def items(self, page: type[Page[Answer]], path: str, **filters: Any) -> list[Answer]:
        """A whole list."""
        found: list[Answer] = []
        for offset in count(0, PAGE):
            part = self.call(page, "GET", path, params={**filters, "limit": PAGE, "offset": offset})
            found += part.items
            pass_on(f"`{damaged}` is damaged in the service's store, and was left out." for damaged in part.damaged)
            if offset + PAGE >= part.total:
                break
        return found

    def _repeated(self, attempt: Callable[[], httpx.Response]) -> httpx.Response:
        """Attempt a call until the service is neither out of reach nor busy. The last answer may be a refusal."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(self._may_pass) | tenacity.retry_if_result(_is_busy),
            wait=_pause,
            stop=tenacity.stop_after_attempt(self._retries + 1),
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        try:
            return retrying(attempt)
        except httpx.RequestError as error:
            raise UnavailableError(f"The service at {self.url} does not answer: {error}.") from error

    def _may_pass(self, error: BaseException) -> bool:
        # A service that has never answered is far more likely to be absent than restarting.
        absent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout) and not self._has_answered
        return isinstance(error, httpx.TransportError) and not absent


def _base_url(url: str) -> httpx.URL:
    try:
        base = httpx.URL(url if "://" in url else f"http://{url}")
    except httpx.InvalidURL as error:
        raise InputError(f"The service's URL is not valid: {error}.") from error
    if base.scheme not in ("http", "https") or not base.host:
        raise InputError("The service's URL must start with http:// or https://, and name a host.")
    return base.copy_with(query=None, fragment=None)


def _is_busy(response: httpx.Response) -> bool:
    return not response.is_success and isinstance(error_from(response), UnavailableError)


def _pause(state: tenacity.RetryCallState) -> float:
    asked = state.outcome.result().headers.get("retry-after", "") if state.outcome and not state.outcome.failed else ""
    return min(int(asked), LONGEST_PAUSE) if asked.isdecimal() else _backoff(state)
