"""Users' names and values as they appear in messages."""

import difflib
from collections.abc import Iterable, Sequence

LONGEST_QUOTE = 60
EXAMPLES = 3


def quote(value: object) -> str:
    text = str(value).encode(errors="replace").decode()  # a lone surrogate could not be sent in a reply
    return f"`{text if len(text) <= LONGEST_QUOTE else text[: LONGEST_QUOTE - 1] + '…'}`"


def quote_some(values: Sequence[object], most: int = 5) -> str:
    listed = ", ".join(map(quote, values[:most]))
    return listed if len(values) <= most else f"{listed} and {len(values) - most:,} more"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def figure(value: float) -> str:
    """Whole numbers in full, others to six digits."""
    return f"{value:.0f}" if value.is_integer() and abs(value) < 1e15 else f"{value:.6g}"


def roughly(value: float) -> str:
    """To four digits, with no exponent at everyday sizes."""
    return figure(float(f"{value:.4g}"))


def nearest_name(name: str, names: Iterable[str]) -> str:
    """A sentence that suggests the closest of `names`, or lists them."""
    by_folded = {other.casefold(): other for other in names}
    if close := difflib.get_close_matches(name.casefold()[:200], by_folded, n=1, cutoff=0.5):
        return f"Did you mean {quote(by_folded[close[0]])}?"
    return f"The columns are {quote_some(list(by_folded.values()), 10)}."


def examples(some: Sequence[str]) -> str:
    """The first few of some phrases, and how many more there are."""
    return ", ".join(some[:EXAMPLES]) + f" and {len(some) - EXAMPLES:,} more" * (len(some) > EXAMPLES)
