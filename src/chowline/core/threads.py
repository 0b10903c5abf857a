"""Running a fit's independent steps side by side. XGBoost and numpy release the interpreter while they work."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from typing import Any, TypeAlias

from threadpoolctl import ThreadpoolController

Mapper: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


@contextmanager
def side_by_side(tasks: int) -> Iterator[Mapper]:
    """A `map` that shares out the threads that OpenMP may use, which `OMP_NUM_THREADS` or a worker has limited."""
    allowed = max((pool["num_threads"] for pool in _openmp().info()), default=1) if tasks > 1 else 1
    if allowed == 1:
        yield map
        return
    threads = min(tasks, allowed + 1)  # one more, or the last of three tasks would have two cores to itself
    with ThreadPoolExecutor(threads, initializer=lambda: _openmp().limit(limits=max(1, allowed // threads))) as pool:

        def mapped(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
            # The context holds numpy's handling of floating-point errors.
            return [each.result() for each in [pool.submit(copy_context().run, function, item) for item in items]]

        yield mapped


@cache
def _openmp() -> ThreadpoolController:
    import xgboost  # noqa: F401 - loads OpenMP

    return ThreadpoolController().select(user_api="openmp")
