"""Cells that name one of several things: a category's level, a class, or true or false."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from chowline.tables.cells.missing import MISSING_NUMBER_WORDS, MISSING_WORDS, tidy

MISSING = ""  # the key of a cell with no value
TRUTH = dict.fromkeys(("true", "yes", "t", "y"), 1.0) | dict.fromkeys(("false", "no", "f", "n"), 0.0)

# Two spellings are two levels if the rarer has this many rows, and this share of the commoner's.
FEWEST_COMMON_ROWS = 5
COMMON_CODE_SHARE = 0.15
COMMON_WORD_SHARE = 0.5

_WHOLE_WITH_POINT = re.compile(r"(-?\d+)\.0+")
_REGION_CODE = re.compile(r"[A-Z]{2,5}")


def level_key(cell: object) -> str:
    """What the spellings of one level share: `Spam`, `spam ` and `spam.`, or 7, 7.0 and `7`, but not `007`."""
    return cased_key(cell).casefold()


def cased_key(cell: object) -> str:
    """As `level_key`, for levels such as `Aa` and `AA` that differ only in case."""
    if isinstance(cell, float):
        return MISSING if math.isnan(cell) else str(int(cell)) if cell.is_integer() else repr(cell)
    if cell is None:
        return MISSING
    key = tidy(str(cell))
    if key.endswith(".") and key[-2:-1].isalpha():
        return key[:-1]
    whole = _WHOLE_WITH_POINT.fullmatch(key) if key.endswith("0") else None
    return whole[1] if whole else key


def level_keys(cells: Sequence[object], counts: Sequence[int] = (), classes: bool = False) -> list[str]:
    """The keys of a column's different cells, with `MISSING` for those that mean "no value".

    Given each cell's rows in `counts`, spellings whose case looks meant keep it. With `classes`, a word's never does:
    a feature loses little by two levels for `Spam` and `spam`, but a target would be wrong.
    """
    keys = [level_key(cell) for cell in cells]
    missing = MISSING_WORDS - {"na"} if "na" in keys and _are_region_codes(cells) else MISSING_WORDS
    keys = [MISSING if key in missing else key for key in keys]
    if not counts or len(set(keys)) == len(keys):
        return keys
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for key, cell, rows in zip(keys, cells, counts, strict=True):
        if key != MISSING and key not in TRUTH:
            spellings[key][cased_key(cell)] += rows
    varied = {key: written for key, written in spellings.items() if len(+written) > 1}
    # Where whole words come in several cases the column is untidy, and its codes are no better.
    words = any(map(_is_word, varied.values()))
    share = COMMON_WORD_SHARE if words else COMMON_CODE_SHARE
    meant = set() if words and classes else {key for key, written in varied.items() if _both_common(written, share)}
    return [cased_key(cell) if key in meant else key for key, cell in zip(keys, cells, strict=True)]


def _is_word(spellings: Iterable[str]) -> bool:
    """Whether these spell a word, as `Spam` and `SPAM` do, and not a code such as `Aaa`, `Bb` or `mAh`."""
    return all(
        len(set(filter(str.isalpha, text.lower()))) > 2
        and text in (text.lower(), text.upper(), text.title(), text.capitalize())
        for text in spellings
    )


def _both_common(spellings: Counter[str], share: float) -> bool:
    (_, first), (_, second) = spellings.most_common(2)
    return second >= max(FEWEST_COMMON_ROWS, share * first)


class LevelFinder:
    """Finds a cell among known levels or classes, by its case too where some of them differ only in that."""

    def __init__(self, levels: Sequence[object]) -> None:
        self.cased = {
            key for key, times in Counter(map(str.casefold, set(map(cased_key, levels)))).items() if times > 1
        }

    def key(self, cell: object) -> str:
        return cased_key(cell) if (key := level_key(cell)) in self.cased else key


def _are_region_codes(cells: Iterable[object]) -> bool:
    """Among `EU`, `APAC` and the like, `NA` is North America or Namibia."""
    others = [str(cell).strip() for cell in cells if level_key(cell) not in MISSING_WORDS]
    return bool(others) and all(_REGION_CODE.fullmatch(text) and text.lower() not in TRUTH for text in others)


def read_boolean(cell: object) -> float | None:
    """1 or 0; NaN for a missing cell; None for anything else."""
    key = level_key(cell)
    if key in ("0", "1"):
        return float(key)
    return math.nan if key in MISSING_NUMBER_WORDS else TRUTH.get(key)
