"""Which CSV columns can be parsed as numbers straight away, without losing a spelling that matters."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

MEASUREMENT_VALUES = 50  # a column with this many different fractions in its first rows holds no labels or codes
BLOCK_BYTES = 2**18

_WHOLE = r"-?(?:0|[1-9]\d{0,14}+)"
_WHOLE_NUMBERS = re.compile(rf"(?:\n|{_WHOLE}(?![^\n]))*+")
_NUMBERS = re.compile(rf"(?:\n|{_WHOLE}(?:\.\d++)?(?:[eE][-+]?\d++)?(?![^\n]))*+")
_CLEAR_FRACTION = re.compile(r"-?(0\.\d|\d+\.(\d\d?|\d{4,})(?!\d)|\d{4,}\.\d)")  # not 1.234, which may be a thousand


def number_dtypes(head: Sequence[Sequence[str]], data: bytes, separator: str) -> dict[int, type[pl.DataType]]:
    """By position, judged from the first rows. A later cell that does not fit makes the parser fail, not misread."""
    whole, fractional = [], []
    for position, cells in enumerate(zip(*head, strict=True)):
        values = set(cells) - {""}
        joined = "\n".join(values)
        if values and _WHOLE_NUMBERS.fullmatch(joined):
            whole.append(position)
        elif _NUMBERS.fullmatch(joined) and any(map(_CLEAR_FRACTION.match, values)) and _spelling_is_free(values):
            fractional.append(position)
    if whole and _has_padded_number(data, separator):
        whole = []
    return dict.fromkeys(whole, pl.Int64) | dict.fromkeys(fractional, pl.Float64)


def _spelling_is_free(values: set[str]) -> bool:
    return len(values) > MEASUREMENT_VALUES or all("\n" not in text and repr(float(text)) == text for text in values)


def _has_padded_number(data: bytes, separator: str) -> bool:
    """Whether any cell starts like `007`, which an integer would not remember."""
    for start in range(0, len(data), BLOCK_BYTES):
        block = np.frombuffer(data, np.uint8, min(BLOCK_BYTES + 2, len(data) - start), start)
        before = block[:-2]
        opens = (before == ord(separator)) | (before <= ord('"'))  # or a line break, a space or a quote
        if (opens & (block[1:-1] == ord("0")) & (block[2:] - ord("0") < 10)).any():
            return True
    return False
