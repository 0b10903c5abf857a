"""Running a fit's independent steps side by side. XGBoost and numpy release the interpreter while they work.

OpenMP holds each thread's allowance. From 3.5, XGBoost for macOS has a pool of its own instead, which only `nthread`
limits; there the allowance is kept here.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import copy_context
from functools import cache
from typing import Any, TypeAlias, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")
Mapper: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]

_without_openmp = threading.local()


@contextmanager
def side_by_side(tasks: int) -> Iterator[Mapper]:
    """A `map` that shares out the allowed threads."""
    allowed = allowed_threads() if tasks > 1 else 1
    if allowed == 1:
        yield map
        return
    threads = min(tasks, allowed + 1)  # one more, or the last of three tasks would have two cores to itself
    with _pool(threads, max(1, allowed // threads)) as pool:
        yield lambda function, items: [each.result() for each in [_submit(pool, function, item) for item in items]]


@contextmanager
def in_background(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[dict[Item, Future[Result]]]:
    """The calls that were started: all of them, or none where only one thread is allowed."""
    if not items or (allowed := allowed_threads()) == 1:
        yield {}
        return
    with _pool(len(items), allowed) as pool:
        yield {item: _submit(pool, function, item) for item in items}


def on_one_thread() -> AbstractContextManager[object]:
    """Limits OpenMP in the calling thread alone."""
    limit: AbstractContextManager[object] = _openmp().limit(limits=1)
    return limit


def allowed_threads() -> int:
    """How many the calling thread may use, which `OMP_NUM_THREADS` or `limit_threads` has limited."""
    if _follows_openmp():
        return max((pool["num_threads"] for pool in _openmp().info()), default=1)
    stated = os.environ.get("OMP_NUM_THREADS", "")
    return getattr(_without_openmp, "threads", 0) or (int(stated) if stated.isdecimal() else os.cpu_count()) or 1


def limit_threads(threads: int) -> None:
    """For the calling thread, from now on."""
    _without_openmp.threads = threads
    _openmp().limit(limits=threads)


def nthread() -> int:
    """For each of XGBoost's boosters and matrices. With 0 it follows OpenMP, even when that limit changes."""
    return 0 if _follows_openmp() else allowed_threads()


def _pool(threads: int, allowed_each: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, initializer=limit_threads, initargs=(allowed_each,))


def _submit(pool: ThreadPoolExecutor, function: Callable[[Item], Result], item: Item) -> Future[Result]:
    return pool.submit(copy_context().run, function, item)  # the context holds numpy's handling of errors


@cache
def _follows_openmp() -> bool:
    import xgboost

    return bool(xgboost.build_info()["USE_OPENMP"])


@cache
def _openmp() -> ThreadpoolController:
    import xgboost  # noqa: F401 - loads OpenMP

    return ThreadpoolController().select(user_api="openmp")
