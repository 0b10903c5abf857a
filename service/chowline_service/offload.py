"""Keeps heavy work away from the event loop and its interpreter lock, and within the memory budget."""

import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import anyio
import anyio.from_thread
import anyio.to_thread

from chowline.errors import LimitError
from chowline_workers.budget import MIB, PROCESS_BYTES, READING_GROWTH, Budget, in_words
from chowline_workers.claims import Claim
from chowline_workers.errors import UnavailableError
from chowline_workers.horse import Horse, HorseDiedError
from chowline_workers.logs import log

Result = TypeVar("Result")

MOST_THREAD_BYTES = 2 * MIB
MOST_THREADS = 2  # they share the interpreter lock, so more would add memory but little speed
MOST_PROCESSES = 4
MOST_IDLE_BYTES = 2 * PROCESS_BYTES  # a helper that has grown past this is ended, which gives its memory back
BYTES_AN_IDLE_HELPER = 4096 * MIB
WAIT_SECONDS = 30
RETRY_SECONDS = 0.1
HELPER = "chowline_service.helper"


class Offload:
    """Functions and arguments must be picklable, and large values should travel as files."""

    def __init__(self, budget: Budget, scratch: Path) -> None:
        self._budget, self._scratch = budget, scratch
        self._threads, self._processes = anyio.CapacityLimiter(MOST_THREADS), anyio.CapacityLimiter(MOST_PROCESSES)
        self._idle: list[Horse] = []
        self._lock = threading.Lock()

    async def by_size(self, size: int, function: Callable[..., Result], *arguments: Any) -> Result:
        """In a thread if `size`, the input's in bytes, is small; otherwise in a helper process."""
        if size <= MOST_THREAD_BYTES:
            return await self.in_thread(function, *arguments)
        return await self.in_process(function, *arguments, size=size)

    def from_thread(self, size: int, function: Callable[..., Result], *arguments: Any) -> Result:
        """As `by_size`, for a caller that is already in one of the event loop's threads."""
        if size <= MOST_THREAD_BYTES:
            return function(*arguments)
        return anyio.from_thread.run(self.in_process, function, *arguments)

    async def in_thread(self, function: Callable[..., Result], *arguments: Any) -> Result:
        return await anyio.to_thread.run_sync(function, *arguments, limiter=self._threads)

    async def in_process(self, function: Callable[..., Result], *arguments: Any, size: int = 0) -> Result:
        """Knowing the input's `size` saves starting work that would have to give way."""
        claim = Claim(self._scratch, PROCESS_BYTES + READING_GROWTH * size, self._budget.work, self._budget.work)
        deadline = time.monotonic() + WAIT_SECONDS
        while True:
            reply = await anyio.to_thread.run_sync(
                self._try, claim, function, arguments, limiter=self._processes, abandon_on_cancel=True
            )
            if reply is not None:
                result: Result = self._unwrapped(*reply)
                return result
            if time.monotonic() > deadline:
                raise UnavailableError(
                    f"This needs about {in_words(claim.expected)} of memory, and earlier requests and jobs hold too "
                    f"much of the {in_words(self._budget.work)} that there is for them. Try again when they have ended."
                )
            await anyio.sleep(RETRY_SECONDS)

    async def warm_up(self) -> None:
        """Start one helper, so that the first upload does not wait for its imports."""
        await anyio.to_thread.run_sync(lambda: self._give_back(self._take()), abandon_on_cancel=True)

    def _try(self, claim: Claim, function: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[str, Any] | None:
        """The helper's reply, or None if there is no room just now."""
        if not claim.fits():
            return None
        helper, reply = self._take(), None
        try:
            with claim.on(helper) as fits:
                if fits:
                    helper.send((str(self._scratch), function, arguments))
                    reply = helper.receive(None)
        except HorseDiedError:
            log("helper.stopped" if claim.too_large or claim.gave_way else "helper.died", logging.WARNING)
            helper.kill()
            return None if claim.gave_way else ("error", MemoryError())
        if claim.too_large or claim.gave_way:  # just as it finished
            helper.kill()
        self._give_back(helper)
        return reply

    def _unwrapped(self, kind: str, value: Any) -> Any:
        if kind == "fault":
            log("helper.crashed", logging.ERROR, trace=value)
            raise RuntimeError("A helper process failed.")
        if isinstance(value, MemoryError):
            raise LimitError(
                f"This data needs more memory than the {in_words(self._budget.work)} that a request may use "
                "(CHOWLINE_MEMORY), or than the system could give. Nothing was saved."
            )
        if kind == "error":
            raise value
        return value

    def _take(self) -> Horse:
        with self._lock:
            while self._idle:
                if (helper := self._idle.pop()).is_alive():
                    return helper
                helper.kill()
            return Horse(HELPER)

    def _give_back(self, helper: Horse) -> None:
        with self._lock:
            wanted = (
                len(self._idle) + max(self._processes.borrowed_tokens - 1, 0)
                <= self._budget.work // BYTES_AN_IDLE_HELPER
            )
            if wanted and helper.is_alive() and helper.memory() <= MOST_IDLE_BYTES:
                self._idle.append(helper)
                return
        helper.kill()
