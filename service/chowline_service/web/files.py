"""Answers that are too large to hold, and so are written to a file first."""

from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from pathlib import Path

from fastapi.responses import FileResponse
from starlette.types import Receive, Scope, Send

from chowline_workers.storage.store import Store


class _TemporaryFileResponse(FileResponse):
    chunk_size = 2**20
    cleanup: ExitStack

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self.cleanup:
            await super().__call__(scope, receive, send)


async def file_response(
    store: Store, write: Callable[[Path], Awaitable[None]], media_type: str, filename: str | None = None
) -> FileResponse:
    """Send what `write` puts at the path that it is given, and then delete it."""
    with ExitStack() as cleanup:
        path = cleanup.enter_context(store.workspace()) / "answer"
        await write(path)
        response = _TemporaryFileResponse(path, media_type=media_type, filename=filename)
        response.cleanup = cleanup.pop_all()
        return response
