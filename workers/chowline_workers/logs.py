"""Logs as JSON lines on standard error: a stable event name, and the id of the request or job."""

import logging
import os
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import orjson

from chowline_workers.errors import trace_without_message

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_logger = logging.getLogger("chowline")
_STANDARD_ERROR = 2


def log(event: str, level: int = logging.INFO, error: BaseException | None = None, **fields: Any) -> None:
    """Written directly, as making a `logging` record would add a tenth to the cost of a small prediction."""
    if not _logger.isEnabledFor(level):
        return
    line = {"time": datetime.now(UTC), "level": logging.getLevelName(level).lower(), "event": event, **fields}
    if (current := request_id.get()) is not None:
        line["request_id"] = current
    if error is not None:
        line["error"] = trace_without_message(error)
    # One write a line keeps the lines of several processes apart; a full disk must not fail the work.
    with suppress(OSError):
        os.write(_STANDARD_ERROR, orjson.dumps(line, default=str, option=orjson.OPT_APPEND_NEWLINE))


class _OtherLibraries(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        log("library", record.levelno, error, logger=record.name, message=record.getMessage())


def start_logging(level: str) -> None:
    """Log Chowline's events from `level` up, and other libraries' warnings."""
    logging.basicConfig(handlers=[_OtherLibraries()], level=logging.WARNING, force=True)
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # it quotes bytes of a malformed upload
    _logger.setLevel(level.upper())
