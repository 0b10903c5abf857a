"""The one prediction path. A protocol supplies a `Responder`; this finds the model and chooses where to run it."""

import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from anyio.to_thread import run_sync
from cachetools import LRUCache
from fastapi import Request, Response

from chowline.errors import LimitError
from chowline.model import Model
from chowline_schemas.models import ModelRecord
from chowline_service.bulk import Bulk
from chowline_service.metrics import PrometheusMetrics
from chowline_service.news import News
from chowline_service.offload import MOST_THREAD_BYTES, Offload
from chowline_service.pace import Pace
from chowline_service.parts import LONG_BYTES
from chowline_service.served import Responder, Served, load_warm
from chowline_service.web.bodies import content_of, limit_body, save
from chowline_service.web.files import file_response
from chowline_workers.budget import MIB, Budget
from chowline_workers.errors import NotFoundError
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.models import MODEL_FILE

__all__ = ["Served", "Serving"]

# How long another replica's retrain, pin or deletion can go unseen. This replica's own are seen at once.
RECHECK_SECONDS = 1.0
MOST_NAMES = 10_000
# A small file can unpack to a huge table, and few rows can have a huge answer. Neither may fill the API's own memory.
MOST_OWN_BYTES = 48 * MIB
MOST_THREAD_TEXT_BYTES = 2**15  # reading text for its meaning is slow, and other requests wait for the threads
LOADED_GROWTH = 3  # a loaded model's memory over its file's size: a network also holds its weights in float64
LEAST_LOADED_BYTES = MIB // 8

_Key = tuple[str, float | None, int | None]  # a model's id, threshold and positive class


class Serving:
    def __init__(self, catalog: Catalog, offload: Offload, metrics: PrometheusMetrics, news: News) -> None:
        budget = Budget.of(catalog.settings)
        self._metrics, self._news = metrics, news
        self._catalog, self._offload, self._budget = catalog, offload, budget
        self._recent: dict[str, tuple[_Key, float, bytes]] = {}
        self._loaded: LRUCache[_Key, tuple[Served, int]] = LRUCache(budget.models, lambda entry: entry[1])
        self._pace = Pace()

    async def find(self, reference: str) -> Served:
        """The model that an id, a name or a `name@version` stands for, with limits for work in this process."""
        recent, now, news = self._recent, time.monotonic(), self._news.latest()
        entry = recent.get(reference)
        if entry and now < entry[1] and news == entry[2] and (loaded := self._loaded.get(entry[0])):
            return loaded[0]
        try:
            served = await self._served(await run_sync(self._catalog.models.resolve, reference))
        except NotFoundError:  # if the version was deleted before it was loaded, its name serves another
            served = await self._served(await run_sync(self._catalog.models.resolve, reference))
        if len(recent) >= MOST_NAMES:
            recent.clear()
        recent[reference] = _key(served.record), now + RECHECK_SECONDS, news
        return served

    def forget(self) -> None:
        """Look every reference up afresh. Call this before telling a client of a new, pinned or deleted model."""
        self._news.announce()

    async def answer(
        self,
        request: Request,
        reference: str,
        respond: Responder,
        quick: bool = True,
        extra_cells: Callable[[ModelRecord], int] | None = None,
        by_row: bool = False,
        media_type: str = "application/json",
    ) -> Response:
        """Unless `quick`, the work is slower than predicting, and stays off the event loop.

        `extra_cells` counts a row's numbers in the answer, beyond its prediction and probabilities.
        If `by_row`, the answer has the form of `Predictions`, and a long file may be answered in parts.
        """
        limit = self._catalog.settings.max_predict_bytes, "CHOWLINE_MAX_PREDICT_BYTES"
        limit_body(request, *(limit if by_row else self._budget.body_limit(*limit)))
        served = await self.find(reference)
        if extra := extra_cells(served.record) if extra_cells else 0:
            served = served.within(MOST_OWN_BYTES, extra)
        bulk = partial(Bulk, self._catalog, served.record, respond, extra, by_row)
        most_own = MOST_THREAD_BYTES
        if served.model.text_model:
            quick, most_own = False, MOST_THREAD_TEXT_BYTES
        chunks, size = [], 0
        content = content_of(request)
        async for chunk in content:
            chunks.append(chunk)
            size += len(chunk)
            if size > most_own:
                return await self._answer_bulk(served, bulk(), chunks, content, media_type)
        body = b"".join(chunks)
        with suppress(LimitError):  # then a helper reads it, under the real limits
            if not quick:
                answer = await self._offload.in_thread(respond, served, body)
            elif self._pace.is_quick(served.record.id, body):
                answer = self._timed(respond, served, body)
            else:
                answer = await self._offload.in_thread(self._timed, respond, served, body)
            return Response(answer, media_type=media_type)
        return await self._answer_bulk(served, bulk(), chunks, content, media_type)

    async def _served(self, record: ModelRecord) -> Served:
        if loaded := self._loaded.get(_key(record)):
            return loaded[0]
        model, size = await run_sync(self._load, record)
        tally = self._metrics.tally_for(record)
        served = Served(record, model, self._catalog.settings.predict_limits, tally).within(MOST_OWN_BYTES)
        self._loaded[_key(record)] = served, min(size, self._budget.models)
        return served

    def _load(self, record: ModelRecord) -> tuple[Model, int]:
        size = self._catalog.models.file(record.id, MODEL_FILE).stat().st_size
        return load_warm(self._catalog, record), LEAST_LOADED_BYTES + LOADED_GROWTH * size

    def _timed(self, respond: Responder, served: Served, body: bytes) -> bytes:
        started = time.thread_time()
        answer = respond(served, body)
        self._pace.record(served.record.id, body, time.thread_time() - started)
        return answer

    async def _answer_bulk(
        self, served: Served, bulk: Bulk, head: list[bytes], rest: AsyncIterator[bytes], media_type: str
    ) -> Response:
        async def write(answer: Path) -> None:
            body = answer.with_name("body")
            await save(rest, body, head)
            size = min(body.stat().st_size, LONG_BYTES) if bulk.by_row else body.stat().st_size
            sums = await self._offload.in_process(bulk.answer, body, answer, size=size)
            served.tally.add(**vars(sums))

        return await file_response(self._catalog.store, write, media_type)


def _key(record: ModelRecord) -> _Key:
    return record.id, record.threshold, record.positive_place
