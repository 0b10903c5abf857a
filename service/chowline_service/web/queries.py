"""Refuses a query parameter that its route does not take, since a misspelt one would silently change the answer."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

from starlette.datastructures import QueryParams
from starlette.routing import compile_path
from starlette.types import ASGIApp, Receive, Scope, Send

from chowline.core.phrases import quote_some
from chowline_service.web.problems import problem


class KnownQueries:
    """Goes by the OpenAPI document, which also has the parameters that a route reads by hand."""

    def __init__(self, app: ASGIApp, document: Callable[[], dict[str, Any]]) -> None:
        self._app, self._document = app, document

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        given = QueryParams(scope["query_string"]) if scope.get("query_string") else None
        if given and (known := self._known(scope)) is not None and (unknown := [n for n in given if n not in known]):
            takes = ", ".join(f"`{name}`" for name in known) or "none"
            detail = f"This route has no query parameter {quote_some(unknown)}. It takes {takes}."
            await problem(scope, 422, detail)(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _known(self, scope: Scope) -> list[str] | None:
        matches = (names for path, names in self._routes.get(scope["method"], ()) if path.match(scope["path"]))
        return next(matches, None)

    @cached_property
    def _routes(self) -> dict[str, list[tuple[re.Pattern[str], list[str]]]]:
        routes: dict[str, list[tuple[re.Pattern[str], list[str]]]] = {}
        for path, operations in self._document()["paths"].items():
            for method, operation in operations.items():
                names = [each["name"] for each in operation.get("parameters", ()) if each["in"] == "query"]
                routes.setdefault(method.upper(), []).append((compile_path(path)[0], names))
        return routes
