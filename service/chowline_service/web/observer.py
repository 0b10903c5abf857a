"""Gives each request an id, a log line and its place in the metrics, and answers errors that nobody expected."""

import logging
import re
import secrets
import time
from http import HTTPMethod

from polars.exceptions import PanicException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from chowline_service.metrics import PrometheusMetrics
from chowline_service.web.problems import problem
from chowline_workers.errors import DISK_FULL, is_disk_full
from chowline_workers.logs import log, request_id

_GIVEN_ID = re.compile(rb"[A-Za-z0-9_.-]{1,64}")
_METHODS = frozenset(HTTPMethod)
_PROBES = frozenset(("/health/live", "/health/ready", "/metrics"))
_CLIENT_LEFT = 499


class Observer:
    def __init__(self, app: ASGIApp, metrics: PrometheusMetrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), 0
        given = dict(scope["headers"]).get(b"x-request-id", b"")
        identity = given.decode() if _GIVEN_ID.fullmatch(given) else secrets.token_hex(8)
        token = request_id.set(identity)

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                marks = (b"x-request-id", identity.encode()), (b"x-content-type-options", b"nosniff")
                message["headers"] = [*message.get("headers", ()), *marks]
            await send(message)

        try:
            await self._app(scope, receive, send_marked)
        except ClientDisconnect:
            status = _CLIENT_LEFT
        except (Exception, PanicException) as error:
            full = is_disk_full(error)
            log("disk.full" if full else "request.crashed", logging.ERROR, error)
            if not status:
                fault = f"Chowline failed on this request. Its log has the cause, under the request id {identity}."
                await problem(scope, 507 if full else 500, DISK_FULL if full else fault)(scope, receive, send_marked)
        finally:
            self._record(scope, status, time.perf_counter() - started)
            request_id.reset(token)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # Only known methods and route templates are labels, so that callers cannot make the series grow.
        method = scope["method"] if scope["method"] in _METHODS else "OTHER"
        route = getattr(scope.get("route"), "path", "unmatched")
        self._metrics.count_request(method, route, status, seconds)
        level = logging.DEBUG if route in _PROBES and status == 200 else logging.INFO
        path, by = scope["path"][:200], getattr(scope.get("user"), "name", None)
        log("request", level, method=method, path=path, status=status, ms=round(seconds * 1000, 2), by=by)
