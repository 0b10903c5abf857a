"""Keeps heavy work away from the event loop, and from its interpreter lock."""

import importlib
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import anyio
import anyio.to_process
import anyio.to_thread

from chowline.errors import LimitError
from chowline_workers.machine import volunteer_for_oom_kill

Result = TypeVar("Result")

MOST_THREAD_BYTES = 2 * 2**20
MOST_PROCESSES = 4


class Offload:
    """Functions and arguments must be picklable, and large values should travel as files."""

    def __init__(self) -> None:
        self._processes = anyio.CapacityLimiter(MOST_PROCESSES)
        self._warm = anyio.Event()

    async def by_size(self, size: int, function: Callable[..., Result], *arguments: Any) -> Result:
        """In a thread if `size`, the input's in bytes, is small; otherwise in a helper process."""
        if size <= MOST_THREAD_BYTES:
            return await anyio.to_thread.run_sync(function, *arguments)
        return await self.in_process(function, *arguments)

    async def in_process(self, function: Callable[..., Result], *arguments: Any) -> Result:
        await self._warm.wait()  # rather than start a second helper beside the one that is nearly up
        try:
            result: Result = await anyio.to_process.run_sync(
                _in_helper, function, *arguments, cancellable=True, limiter=self._processes
            )
        except (anyio.BrokenWorkerProcess, MemoryError) as error:
            raise LimitError(
                "The process that handled this data died, most likely for lack of memory. Nothing was saved."
            ) from error
        return result

    async def warm_up(self) -> None:
        """Start one helper, so that the first upload does not wait for its imports."""
        try:
            with suppress(anyio.BrokenWorkerProcess):
                await anyio.to_process.run_sync(_load_libraries, cancellable=True)
        finally:
            self._warm.set()


def _in_helper(function: Callable[..., Any], *arguments: Any) -> Any:
    _yield_to_the_api()
    return function(*arguments)


@cache
def _yield_to_the_api() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(5)
    volunteer_for_oom_kill()


def _load_libraries() -> None:
    importlib.import_module("chowline_service.tablework")
