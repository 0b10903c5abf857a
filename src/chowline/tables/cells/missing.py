"""The ways in which people and programs write "no value"."""

import unicodedata

MISSING_WORDS = frozenset(
    {"", "?", "na", "n/a", "n.a.", "n.a", "nan", "null", "<na>", "nat", "\\n"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
# These can be real levels of a category, but never a number, a date or a vector.
MISSING_NUMBER_WORDS = MISSING_WORDS | {"-", "--", "–", "—", ".", "none", "nil", "missing", "unknown"}
_PANDAS_MISSING = ("NAType", "NaTType")


def fold(text: str) -> str:
    """`text` without differences of case, spacing and Unicode form."""
    return tidy(text).casefold()


def tidy(text: str) -> str:
    """`text` without differences of spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("\0", "").split())


def is_missing(cell: object) -> bool:
    """Whether a cell that should hold a number, a date or a vector says that it has none."""
    if isinstance(cell, str):
        return len(cell.strip()) <= 8 and fold(cell) in MISSING_NUMBER_WORDS
    return cell is None or (isinstance(cell, float) and cell != cell) or type(cell).__name__ in _PANDAS_MISSING
