"""The one prediction path. A protocol supplies a `Responder`; this finds the model and chooses where to run it."""

import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import anyio.to_thread
from fastapi import Request, Response

from chowline.errors import InputError, LimitError
from chowline.model import Model
from chowline_schemas.models import ModelRecord
from chowline_schemas.tables import TableLimits
from chowline_service.offload import MOST_THREAD_BYTES, Offload
from chowline_service.pace import Pace
from chowline_service.web.bodies import content_of, limit_body, save
from chowline_service.web.files import file_response
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.models import MODEL_FILE

# How long another replica's retrain, pin or deletion can go unseen. This replica's own are seen at once.
RECHECK_SECONDS = 1.0
MOST_MODELS = 32
# A small file can unpack to a huge table, which must not fill the API's own memory.
MOST_THREAD_UNPACKED_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Served:
    record: ModelRecord
    model: Model
    limits: TableLimits


# From a request's body to the JSON answer. It may run in another process, so it must be picklable: a module-level
# function, or a `functools.partial` of one.
Responder = Callable[[Served, bytes], bytes]


class Serving:
    def __init__(self, catalog: Catalog, offload: Offload) -> None:
        self._catalog, self._offload = catalog, offload
        self._recent: dict[str, tuple[Served, float]] = {}
        self._pace = Pace()

    async def find(self, reference: str) -> Served:
        """The model that an id, a name or a `name@version` stands for."""
        recent, now = self._recent, time.monotonic()
        if (entry := recent.get(reference)) and now < entry[1]:
            return entry[0]
        served = await anyio.to_thread.run_sync(load, self._catalog, reference)
        if len(recent) >= MOST_MODELS:
            recent.clear()
        recent[reference] = served, now + RECHECK_SECONDS
        return served

    def forget(self) -> None:
        """Look every reference up afresh. Call this before telling a client of a new, pinned or deleted model."""
        self._recent = {}  # a new dict, so that a look-up under way cannot write its older answer here

    async def answer(self, request: Request, reference: str, respond: Responder) -> Response:
        limit_body(request, self._catalog.settings.max_predict_bytes, "CHOWLINE_MAX_PREDICT_BYTES")
        served = await self.find(reference)
        chunks, size = [], 0
        content = content_of(request)
        async for chunk in content:
            chunks.append(chunk)
            size += len(chunk)
            if size > MOST_THREAD_BYTES:
                return await self._answer_bulk(served, respond, chunks, content)
        body = b"".join(chunks)
        if self._pace.is_quick(served.record.id, body):
            return Response(self._timed(respond, served, body), media_type="application/json")
        with suppress(LimitError):  # then a helper reads it, under the real limits
            answer = await anyio.to_thread.run_sync(self._timed, respond, _modestly(served), body)
            return Response(answer, media_type="application/json")
        return await self._answer_bulk(served, respond, chunks, content)

    def _timed(self, respond: Responder, served: Served, body: bytes) -> bytes:
        started = time.thread_time()
        answer = respond(served, body)
        self._pace.record(served.record.id, body, time.thread_time() - started)
        return answer

    async def _answer_bulk(
        self, served: Served, respond: Responder, head: list[bytes], rest: AsyncIterator[bytes]
    ) -> Response:
        async def write(answer: Path) -> None:
            body = answer.with_name("body")
            await save(rest, body, head)
            await self._offload.in_process(_respond_by_file, self._catalog, served.record.id, respond, body, answer)

        return await file_response(self._catalog.store, write, "application/json")


def _modestly(served: Served) -> Served:
    most = min(served.limits.max_unpacked_bytes, MOST_THREAD_UNPACKED_BYTES)
    return replace(served, limits=served.limits.model_copy(update={"max_unpacked_bytes": most}))


def load(catalog: Catalog, reference: str) -> Served:
    record = catalog.models.resolve(reference)
    return Served(record, _load_file(catalog.models.file(record.id, MODEL_FILE)), catalog.settings.predict_limits)


@lru_cache(MOST_MODELS)
def _load_file(path: Path) -> Model:
    model = Model.load(path)
    # A model's first prediction may import a library or build its trees, which must not happen on the event loop.
    with suppress(InputError):
        model.predict([{column.name: None for column in model.summary.columns}])
    return model


def _respond_by_file(catalog: Catalog, model_id: str, respond: Responder, body: Path, answer: Path) -> None:
    answer.write_bytes(respond(load(catalog, model_id), body.read_bytes()))
