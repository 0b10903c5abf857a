"""Running a fit's independent steps side by side. XGBoost and numpy release the interpreter while they work."""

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


@contextmanager
def side_by_side(tasks: int) -> Iterator[Mapper]:
    """A `map` that shares out the allowed threads."""
    allowed = _allowed() if tasks > 1 else 1
    if allowed == 1:
        yield map
        return
    threads = min(tasks, allowed + 1)  # one more, or the last of three tasks would have two cores to itself
    with _pool(threads, max(1, allowed // threads)) as pool:
        yield lambda function, items: [each.result() for each in [_submit(pool, function, item) for item in items]]


@contextmanager
def in_background(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[dict[Item, Future[Result]]]:
    """The calls that were started: all of them, or none where only one thread is allowed."""
    if not items or (allowed := _allowed()) == 1:
        yield {}
        return
    with _pool(len(items), allowed) as pool:
        yield {item: _submit(pool, function, item) for item in items}


def on_one_thread() -> AbstractContextManager[object]:
    """Limits XGBoost in the calling thread alone."""
    limit: AbstractContextManager[object] = _openmp().limit(limits=1)
    return limit


def _allowed() -> int:
    """The threads that OpenMP may use, which `OMP_NUM_THREADS` or a worker has limited."""
    return max((pool["num_threads"] for pool in _openmp().info()), default=1)


def _pool(threads: int, allowed_each: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, initializer=lambda: _openmp().limit(limits=allowed_each))


def _submit(pool: ThreadPoolExecutor, function: Callable[[Item], Result], item: Item) -> Future[Result]:
    return pool.submit(copy_context().run, function, item)  # the context holds numpy's handling of errors


@cache
def _openmp() -> ThreadpoolController:
    import xgboost  # noqa: F401 - loads OpenMP

    return ThreadpoolController().select(user_api="openmp")
