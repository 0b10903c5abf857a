"""Logs as JSON lines: a stable event name, and the id of the request or job."""

import logging
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import orjson

from chowline_workers.errors import trace_without_message

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_logger = logging.getLogger("chowline")


def log(event: str, level: int = logging.INFO, error: BaseException | None = None, **fields: Any) -> None:
    if _logger.isEnabledFor(level):
        # Built by hand, as `Logger.log` walks the stack, which every prediction would pay for.
        record = _logger.makeRecord(_logger.name, level, "", 0, event, (), None, extra={"fields": fields})
        record.exc_info = None if error is None else (type(error), error, error.__traceback__)
        _logger.handle(record)


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "event": record.getMessage(),
            **getattr(record, "fields", {"logger": record.name}),
        }
        if (current := request_id.get()) is not None:
            line["request_id"] = current
        if record.exc_info and record.exc_info[1] is not None:
            line["error"] = trace_without_message(record.exc_info[1])
        return orjson.dumps(line, default=str).decode()


def start_logging(level: str) -> None:
    """Send Chowline's events from `level` up, and other libraries' warnings, to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    _logger.setLevel(level.upper())
