"""Settles who is calling and whether they may, from the headers and the path, before any of a body is read."""

import re
import secrets
from collections.abc import Sequence

from anyio.to_thread import run_sync
from fastapi.routing import iter_route_contexts
from starlette.datastructures import QueryParams
from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Receive, Scope, Send

from chowline.errors import ChowlineError
from chowline_schemas.keys import LOCAL, SERVICE_KEY, Caller
from chowline_service.access.reach import Reach
from chowline_service.access.roles import CLOSED_TO_LIMITED_KEYS, OPEN_PATHS, OPEN_TO_LIMITED_KEYS, ROUTE_ROLES
from chowline_service.services import Services
from chowline_service.web.problems import refusal
from chowline_workers.errors import ForbiddenError, UnknownKeyError
from chowline_workers.storage.keys import name_in

# The parameters, in a path or a query, that stand for something which a limited key may not reach.
_CHECKS = {
    "model": Reach.require_model,
    "other": Reach.require_model,
    "job_id": Reach.require_job,
    "dataset_id": Reach.require_dataset,
}
_LOCAL_HOST = re.compile(rb"(localhost|127(\.[0-9]{1,3}){3}|\[::1\])(:[0-9]+)?", re.IGNORECASE)


class Guard:
    """Leaves the `Caller` in the scope as `user`, except on the open paths."""

    def __init__(self, app: ASGIApp, routes: Sequence[BaseRoute], services: Services, api_key: str | None) -> None:
        self._app, self._routes, self._services = app, list(iter_route_contexts(routes)), services
        self._service_key = None if api_key is None else api_key.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        respond = self._app
        if scope["type"] == "http":
            try:
                await self._admit(scope)
            except ChowlineError as error:
                respond = refusal(scope, error)
        await respond(scope, receive, send)

    async def _admit(self, scope: Scope) -> None:
        headers = dict(scope["headers"])
        if self._service_key is None:
            _require_local(headers)
        if scope["method"] in ("GET", "HEAD") and OPEN_PATHS.fullmatch(scope["path"]):
            return
        scope["user"] = caller = await self._identify(headers.get(b"authorization", b""))
        if (caller.role != "admin" or caller.models is not None) and (found := self._route_of(scope)):
            await self._authorise(caller, *found, scope["query_string"])

    async def _identify(self, authorization: bytes) -> Caller:
        scheme, _, token = authorization.partition(b" ")
        token = token.strip() if scheme.lower() == b"bearer" else b""
        if self._service_key is not None and secrets.compare_digest(token, self._service_key):
            return SERVICE_KEY
        if name := name_in(secret := token.decode("latin-1")):
            if key := await self._services.keyring.holder(name, secret):
                return key
            raise UnknownKeyError("The API key is wrong, or has been revoked.")
        if self._service_key is None:
            return LOCAL
        raise UnknownKeyError(
            "The API key is wrong." if token else "This service needs its API key: send `Authorization: Bearer KEY`."
        )

    def _route_of(self, scope: Scope) -> tuple[str, dict[str, str]] | None:
        """The route that will answer, and its path's parameters. With none, the router will refuse the request."""
        method = "GET" if scope["method"] == "HEAD" else scope["method"]
        request = {"type": "http", "method": method, "path": scope["path"], "root_path": scope.get("root_path", "")}
        for route in self._routes:
            match, found = route.matches(request)
            if match == Match.FULL:
                return f"{method} {route.path}", found["path_params"]
        return None

    async def _authorise(self, caller: Caller, route: str, path: dict[str, str], query: bytes) -> None:
        if not caller.has_role(needed := ROUTE_ROLES.get(route, "admin")):
            raise ForbiddenError(f"The key `{caller.name}` has the role `{caller.role}`, and this needs `{needed}`.")
        if caller.models is None:
            return
        reach = Reach(caller, self._services.owners)
        names_something = route in ROUTE_ROLES and not _CHECKS.keys().isdisjoint(path)
        if route in CLOSED_TO_LIMITED_KEYS or not (names_something or route in OPEN_TO_LIMITED_KEYS):
            reach.require_everything()
        for parameter, value in (*path.items(), *(QueryParams(query).multi_items() if query else ())):
            # A prediction must not wait for a thread.
            if parameter in _CHECKS and not (parameter == "model" and reach.knows_model(value)):
                await run_sync(_CHECKS[parameter], reach, value)


def _require_local(headers: dict[bytes, bytes]) -> None:
    """Any web page can make a browser call localhost, but it cannot hide its own name from both these headers."""
    host, origin = headers.get(b"host", b"localhost"), headers.get(b"origin")
    if not _LOCAL_HOST.fullmatch(host):
        foreign = "Host"
    elif origin is not None and origin.lower() != b"http://" + host.lower():
        foreign = "Origin"
    else:
        return
    raise ForbiddenError(
        f"The `{foreign}` header names another site. Without a key, this service answers only to localhost and its "
        "own pages; set CHOWLINE_API_KEY to reach it by another name."
    )
