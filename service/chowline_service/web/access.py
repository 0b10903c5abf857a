"""Who may call. This is settled from the headers, before any of a body is read."""

import re
import secrets

from fastapi import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from chowline_service.web.problems import problem

# These hold no user's data. A browser cannot send the key until it has the console or the reference.
OPEN_PATHS = re.compile(r"/|/docs(/assets/.*)?|/openapi\.json|/favicon\.ico|/console/.*|(/v2)?/health/(live|ready)")
_LOCAL_HOST = re.compile(rb"(localhost|127(\.[0-9]{1,3}){3}|\[::1\])(:[0-9]+)?", re.IGNORECASE)


class Access:
    def __init__(self, app: ASGIApp, api_key: str | None) -> None:
        self._app = app
        self._key = None if api_key is None else api_key.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None
        if scope["type"] == "http":
            headers = dict(scope["headers"])
            refusal = _unless_local(scope, headers) if self._key is None else _unless_keyed(scope, headers, self._key)
        await (refusal or self._app)(scope, receive, send)


def _unless_keyed(scope: Scope, headers: dict[bytes, bytes], key: bytes) -> Response | None:
    scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
    if scheme.lower() == b"bearer" and secrets.compare_digest(token.strip(), key):
        return None
    if scope["method"] in ("GET", "HEAD") and OPEN_PATHS.fullmatch(scope["path"]):
        return None
    detail = "The API key is wrong." if token else "This service needs its API key: send `Authorization: Bearer KEY`."
    return problem(scope, 401, detail, {"WWW-Authenticate": "Bearer"})


def _unless_local(scope: Scope, headers: dict[bytes, bytes]) -> Response | None:
    """Any web page can make a browser call localhost, but it cannot hide its own name from both these headers."""
    host, origin = headers.get(b"host", b"localhost"), headers.get(b"origin")
    if not _LOCAL_HOST.fullmatch(host):
        foreign = "Host"
    elif origin is not None and origin.lower() != b"http://" + host.lower():
        foreign = "Origin"
    else:
        return None
    return problem(
        scope,
        403,
        f"The `{foreign}` header names another site. Without a key, this service answers only to localhost and its "
        "own pages; set CHOWLINE_API_KEY to reach it by another name.",
    )
