"""A store that throttles or drops out for a while should not cost a fit."""

import logging
from collections.abc import Callable
from typing import TypeVar

import tenacity

from chowline_workers.errors import StoreRefusedError, UnavailableError
from chowline_workers.logs import log

Result = TypeVar("Result")

PATIENCE_SECONDS = 300


def patiently(job_id: str, step: Callable[[], Result], carry_on: Callable[[], bool] = lambda: True) -> Result:
    """Repeat `step` while the store is unavailable, and `carry_on` agrees."""

    def may_pass(error: BaseException) -> bool:
        if not isinstance(error, UnavailableError):
            return False
        log("store.unavailable", logging.ERROR, cause=str(error), job_id=job_id)
        return not isinstance(error, StoreRefusedError) and carry_on()

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(may_pass),
        wait=tenacity.wait_exponential(multiplier=0.25, max=2),
        stop=tenacity.stop_after_delay(PATIENCE_SECONDS),
        reraise=True,
    )
    return retrying(step)
