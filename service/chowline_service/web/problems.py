"""Turns every error into one kind of answer."""

import logging
from collections.abc import Mapping
from http import HTTPStatus

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.types import Scope

from chowline.core.checking import in_words
from chowline.errors import ChowlineError, InputError, LimitError
from chowline_schemas.problems import ProblemDetails
from chowline_workers.errors import (
    ConflictError,
    ForbiddenError,
    NotFoundError,
    QueueFullError,
    SetupError,
    StaleError,
    UnavailableError,
    UnknownKeyError,
)
from chowline_workers.logs import log

MEDIA_TYPE = "application/problem+json"

# The first that matches counts.
_STATUSES = {
    LimitError: 413,
    InputError: 422,
    UnknownKeyError: 401,
    ForbiddenError: 403,
    NotFoundError: 404,
    StaleError: 412,
    ConflictError: 409,
    QueueFullError: 429,
    UnavailableError: 503,
    SetupError: 503,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "5"}, 503: {"Retry-After": "5"}}


def problem(scope: Scope, status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    detail = detail.encode(errors="backslashreplace").decode()
    if scope["path"] == "/v2" or scope["path"].startswith("/v2/"):  # that protocol has an error body of its own
        return Response(orjson.dumps({"error": detail}), status, headers, "application/json")
    document = ProblemDetails(title=HTTPStatus(status).phrase, status=status, detail=detail)
    return Response(document.model_dump_json(), status, headers, MEDIA_TYPE)


def refusal(scope: Scope, error: Exception) -> Response:
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)
    return problem(scope, status, str(error), _HEADERS.get(status))


def install(app: FastAPI) -> None:
    app.add_exception_handler(ChowlineError, _on_chowline_error)
    app.add_exception_handler(FileNotFoundError, _on_vanished_file)
    app.exception_handlers[HTTPException] = _on_http_error
    app.exception_handlers[RequestValidationError] = _on_invalid_request


async def _on_chowline_error(request: Request, error: Exception) -> Response:
    return refusal(request.scope, error)


async def _on_vanished_file(request: Request, error: Exception) -> Response:
    log("file.vanished", logging.WARNING, error)
    return problem(request.scope, 404, "The model or dataset was deleted while this request was reading it.")


async def _on_http_error(request: Request, error: HTTPException) -> Response:
    detail, headers, advice = error.detail, dict(error.headers or {}), "The routes are listed at /docs."
    if error.status_code == 405 and (methods := _documented_methods(request)):
        headers["Allow"] = ", ".join(methods)  # the router names only those of the first route that it met
        advice = f"That path takes {' or '.join(methods)}."
    if error.status_code in (404, 405) and detail == HTTPStatus(error.status_code).phrase:
        detail = f"There is no route `{request.method} {request.scope['path'][:200]}`. {advice}"
    return problem(request.scope, error.status_code, detail, headers)


def _documented_methods(request: Request) -> list[str]:
    paths = request.app.openapi()["paths"]
    return [method.upper() for method in paths.get(getattr(request.scope.get("route"), "path", None), ())]


async def _on_invalid_request(request: Request, error: RequestValidationError) -> Response:
    faults = [{**fault, "loc": fault["loc"][1:]} for fault in error.errors()]  # without `body` or `query`
    return problem(request.scope, 422, in_words(faults))
