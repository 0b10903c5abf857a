"""The types that pandas adds to Arrow's, as the text that it shows for them. pandas itself may not be installed."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

_UNITS = {"A": "Y", "H": "h", "T": "m", "min": "m", "S": "s", "L": "ms", "U": "us", "N": "ns"}  # as numpy names them
_WEEK_ENDS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_BRACKETS = {"right": "({}]", "left": "[{})", "both": "[{}]", "neither": "({})"}


def pandas_text(column: Any, field: Any) -> pl.Series | None:
    """None for a column of any other type. Arrow knows these types only once pandas has registered them."""
    kind, about = field.type, field.metadata or {}
    name, settings = about.get(b"ARROW:extension:name", b"").decode(), about.get(b"ARROW:extension:metadata")
    if isinstance(kind, pa.ExtensionType):
        name, settings = kind.extension_name, kind.__arrow_ext_serialize__()
    if (write := _WRITERS.get(name)) is None:
        return None
    stated = json.loads(settings or "")
    cells = (cell for chunk in column.chunks for cell in getattr(chunk, "storage", chunk).to_pylist())
    return pl.Series([None if cell is None else write(cell, stated) for cell in cells], dtype=pl.String)


def _period(number: int, settings: dict[str, str]) -> str:
    """Periods are counted from 1970."""
    unit, _, end = str(settings["freq"]).lstrip("0123456789").partition("-")
    if unit == "Q":
        return f"{1970 + number // 4}Q{number % 4 + 1}"
    if unit == "W":
        last = np.datetime64(7 * number - 4 + _WEEK_ENDS.index(end), "D")
        return f"{last - 6}/{last}"
    if unit == "B":
        return str(np.busday_offset(np.datetime64(0, "D"), number))
    moment = np.array(number).astype(f"datetime64[{_UNITS.get(unit, unit)}]")
    return str(moment).replace("T", " ") + ":00" * (moment.dtype == "datetime64[h]")


def _interval(ends: dict[str, Any], settings: dict[str, str]) -> str:
    return _BRACKETS[settings["closed"]].format(f"{ends['left']}, {ends['right']}")


_WRITERS: dict[str, Callable[[Any, dict[str, str]], str]] = {"pandas.period": _period, "pandas.interval": _interval}
