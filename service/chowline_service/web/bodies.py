"""Request bodies: their size limits, their content as a stream, and JSON as people send it."""

import codecs
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from pathlib import Path
from typing import Any

import anyio
from fastapi import HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import ByteSize, TypeAdapter, ValidationError
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from chowline_service.web.multipart import file_field

_LIMIT = "chowline.body_limit"
_WRITE_BYTES = 2**20


def limit_body(request: Request, limit: ByteSize, setting: str) -> None:
    """Replace the default limit for this request, before its body is read."""
    request.scope[_LIMIT] = limit, setting


class BodyLimit:
    """Refuses a body at its first read if its stated length is too great, and otherwise as soon as it grows so."""

    def __init__(self, app: ASGIApp, default: ByteSize) -> None:
        self._app, self._default = app, (default, "CHOWLINE_MAX_REQUEST_BYTES")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        stated, received = int(dict(scope["headers"]).get(b"content-length", 0)), 0

        async def receive_within_limit() -> Message:
            nonlocal received
            limit, setting = scope.get(_LIMIT, self._default)
            if stated <= limit:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= limit:
                    return message
            size = limit.human_readable(separator=" ")
            raise HTTPException(413, f"The request's body is larger than the limit of {size} ({setting}).")

        await self._app(scope, receive_within_limit, send)


def content_of(request: Request) -> AsyncIterator[bytes]:
    """The body or, if it is a multipart form, its field `file`."""
    content_type = request.headers.get("content-type", "")
    if content_type.lower().startswith("multipart/form-data"):
        return file_field(request.stream(), content_type)
    return request.stream()


async def save(content: AsyncIterator[bytes], path: Path, head: Iterable[bytes] = ()) -> None:
    """Write `head` and then `content` to a file, holding little of it at a time."""
    pending = bytearray().join(head)
    async with await anyio.open_file(path, "wb") as file:
        async for chunk in content:
            pending += chunk
            if len(pending) >= _WRITE_BYTES:
                await file.write(pending)
                pending.clear()
        await file.write(pending)


class JsonRoute(APIRoute):
    """For routes whose body is one pydantic model.

    The body is JSON whatever its content type, since `curl -d` calls everything a form. Its types are not coerced,
    so `false` is never taken for row 0.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        if self.body_field is None:
            return handle
        kind: Any = self.body_field.field_info.annotation
        model: TypeAdapter[Any] = TypeAdapter(kind)
        optional = not self.body_field.field_info.is_required()

        async def handle_as_json(request: Request) -> Response:
            try:
                body = (await request.body()).removeprefix(codecs.BOM_UTF8)
                parsed = model.validate_json(b"{}" if optional and not body.strip() else body, strict=True)
            except ValidationError as error:
                faults = [{**fault, "loc": ("body", *fault["loc"])} for fault in error.errors()]
                raise RequestValidationError(faults) from None
            others = [header for header in request.scope["headers"] if header[0] != b"content-type"]
            request.scope["headers"] = [*others, (b"content-type", b"application/json")]
            return await handle(_ParsedRequest(request.scope, parsed))

        return handle_as_json


class _ParsedRequest(Request):
    def __init__(self, scope: Scope, parsed: object) -> None:
        super().__init__(scope)
        self._parsed = parsed

    async def body(self) -> bytes:
        return b"{}"  # FastAPI asks for the JSON only if there is a body

    async def json(self) -> Any:
        return self._parsed
