"""The settings that linear algebra runs under during a fit."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from chowline.core.matrix import Floats


@contextmanager
def steady_blas() -> Iterator[None]:
    """One thread, since each number of threads rounds differently; and no false alarms from products."""
    with _thread_pools().limit(limits=1, user_api="blas"), np.errstate(invalid="log", call=_AlarmsOutsideProducts()):
        yield


class _AlarmsOutsideProducts:
    """With AVX-512, OpenBLAS can raise the "invalid" flag on a correct float32 product, from its unused lanes.

    The flag cannot say which it was, but a product that really is invalid leaves NaN, which `require_finite` finds.
    """

    def write(self, message: str) -> None:
        if not message.rstrip().endswith("in matmul"):
            warnings.warn(message.removeprefix("Warning: ").rstrip(), RuntimeWarning, stacklevel=2)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def require_finite(*results: Floats) -> None:
    if not all(np.isfinite(each).all() for each in results):
        raise FloatingPointError("the fit gave a number that is not finite")
