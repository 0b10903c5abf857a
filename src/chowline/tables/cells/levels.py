"""Cells that name one of several things: a category's level, a class, or true or false."""

import math
import re
from collections.abc import Iterable, Sequence

from chowline.tables.cells.gaps import GAP_WORDS, VALUE_GAP_WORDS, fold

GAP = ""  # the key of a cell with no value
TRUTH = dict.fromkeys(("true", "yes", "t", "y"), 1.0) | dict.fromkeys(("false", "no", "f", "n"), 0.0)

_WHOLE_WITH_POINT = re.compile(r"(-?\d+)\.0+")
_REGION_CODE = re.compile(r"[A-Z]{2,5}")


def level_key(cell: object) -> str:
    """What the spellings of one level share: `Spam`, `spam ` and `spam.`, or 7, 7.0 and `7`, but not `007`."""
    if isinstance(cell, float):
        return GAP if math.isnan(cell) else str(int(cell)) if cell.is_integer() else repr(cell)
    if cell is None:
        return GAP
    key = fold(str(cell))
    if key.endswith(".") and key[-2:-1].isalpha():
        return key[:-1]
    whole = _WHOLE_WITH_POINT.fullmatch(key) if key.endswith("0") else None
    return whole[1] if whole else key


def level_keys(cells: Sequence[object]) -> list[str]:
    """The keys of a column's different cells, with `GAP` for those that mean "no value"."""
    keys = [level_key(cell) for cell in cells]
    gaps = GAP_WORDS - {"na"} if "na" in keys and _are_region_codes(cells) else GAP_WORDS
    return [GAP if key in gaps else key for key in keys]


def _are_region_codes(cells: Iterable[object]) -> bool:
    """Among `EU`, `APAC` and the like, `NA` is North America or Namibia."""
    others = [str(cell).strip() for cell in cells if level_key(cell) not in GAP_WORDS]
    return bool(others) and all(_REGION_CODE.fullmatch(text) and text.lower() not in TRUTH for text in others)


def read_boolean(cell: object) -> float | None:
    """1 or 0; NaN for a gap; None for anything else."""
    key = level_key(cell)
    if key in ("0", "1"):
        return float(key)
    return math.nan if key in VALUE_GAP_WORDS else TRUTH.get(key)
