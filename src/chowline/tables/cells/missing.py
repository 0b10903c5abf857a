"""The ways in which people and programs write "no value"."""

import unicodedata

import regex

MISSING_WORDS = frozenset(
    {"", "?", "na", "n/a", "n.a.", "n.a", "nan", "null", "<na>", "nat", "\\n"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
# These can be real levels of a category, but never a number, a date or a vector.
MISSING_NUMBER_WORDS = MISSING_WORDS | {"-", "--", "–", "—", ".", "none", "nil", "missing", "unknown"}
_PANDAS_MISSING = ("NAType", "NaTType")
# What web pages and right-to-left programs leave in text. Not the two joiners, which are part of a spelling.
_INVISIBLE = regex.compile("[\0\u00ad\u200b\u2060\ufeff\\p{Bidi_Control}]")


def fold(text: str) -> str:
    """`text` without differences of case, spacing and Unicode form."""
    return tidy(text).casefold()


def tidy(text: str) -> str:
    """`text` without differences of spacing, invisible marks and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).split())


def is_missing(cell: object) -> bool:
    """Whether a cell that should hold a number, a date or a vector says that it has none."""
    if isinstance(cell, str):
        return len(cell.strip()) <= 8 and fold(cell) in MISSING_NUMBER_WORDS
    return cell is None or (isinstance(cell, float) and cell != cell) or type(cell).__name__ in _PANDAS_MISSING
