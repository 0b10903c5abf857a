"""Behind a proxy that shows the service under a sub-path, links must start with that path."""

import re

from starlette.types import ASGIApp, Message, Receive, Scope, Send

_PREFIX = re.compile(rb"(/[A-Za-z0-9_.~-]+)+/?")  # never `//`, which would name another host


class SubPath:
    """Takes the sub-path from the settings or from `X-Forwarded-Prefix`. The proxy may strip it or pass it on."""

    def __init__(self, app: ASGIApp, root_path: str) -> None:
        self._app, self._root = app, root_path.rstrip("/")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        stated = dict(scope.get("headers", ())).get(b"x-forwarded-prefix")
        root = self._root or (stated.decode().rstrip("/") if stated and _PREFIX.fullmatch(stated) else "")
        if not root or scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        if self._root and scope["path"].startswith(f"{root}/"):
            scope["path"] = scope["path"].removeprefix(root)

        async def send_located(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [
                    (name, root.encode() + value if name == b"location" and value.startswith(b"/") else value)
                    for name, value in message.get("headers", ())
                ]
            await send(message)

        await self._app(scope, receive, send_located)
