"""Numbers as people write them: `1,234.5`, `1.234,5`, `(12)`, `$5`, `12 kg`."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np

from chowline.tables.cells.missing import fold, is_missing
from chowline_schemas.tables import DecimalMark

EXACT_WHOLE = 2**53  # from here up, a double cannot hold every whole number
LONGEST_NUMBER = 400  # characters

CURRENCY_SIGNS = "$€£¥₹₩₽₺₪฿₫₦₱"
# Other letters before a number make it a code, such as `PC 17599` or `rs6265`.
_CURRENCY = rf"(?:us|[acr])\$|[{CURRENCY_SIGNS}]|(?:usd|eur|gbp|chf|jpy|cny|inr|cad|aud|rs\.?|s?fr\.)(?= )"
_WRITTEN = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<before>(?:{_CURRENCY})?) ?(?P<late_sign>-?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?(?:e[-+]?\d+)?)"
    r"(?:(?:,|(?<=\.))[-–—]{1,2})?"  # a price with no cents, as in `12,-` or `12.-`
    r"(?P<last_sign>-?) ?"
    rf"(?P<after>[{CURRENCY_SIGNS}%‰°]|°?[^\W\d_]{{1,12}}(?:/[^\W\d_]{{1,4}})?[23]?)?",
)
_PLAIN_MARKS = str.maketrans("−’٫٬", "-'.'")  # typeset and Arabic
_GRAMMARS: dict[DecimalMark, re.Pattern[str]] = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:,\d\d)*(?:[,' ]\d{3})+)(?:\.\d*)?(?:e[-+]?\d+)?"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?(?:e[-+]?\d+)?"),
}
_TO_PLAIN = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_INFINITE = re.compile(r"[-+]?(?:inf|infinity|∞)")
_MULTIPLIERS = ("k", "m", "b", "mn", "bn")


def in_plain_marks(text: str) -> str:
    text = fold(text)
    return text if text.isascii() else re.sub("^–", "-", text.translate(_PLAIN_MARKS))


def _values_and_unit(text: str, dash_is_sign: bool = False) -> tuple[dict[DecimalMark, float], str]:
    text = in_plain_marks(text)
    values, before, after = readings(text.replace(".-", ".0-") if dash_is_sign else text)
    return values, before + after


def readings(text: str) -> tuple[dict[DecimalMark, float], str, str]:
    """A number's value under each decimal mark that fits, its currency and its suffix. `text` is `in_plain_marks`."""
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    parts = _WRITTEN.fullmatch(text) if len(text) <= LONGEST_NUMBER else None
    if parts is None or len(signs := parts["sign"] + parts["late_sign"] + parts["last_sign"]) > 1:
        return {}, "", ""
    digits = parts["digits"]
    values = {
        mark: float(signs + digits.translate(_TO_PLAIN[mark]))
        for mark, grammar in _GRAMMARS.items()
        if grammar.fullmatch(digits)
    }
    return values, parts["before"], parts["after"] or ""


def read_number(cell: Any, decimal: DecimalMark = ".", unit: str = "", dash_is_sign: bool = False) -> float | None:
    """The cell's value; NaN for a missing cell or an infinity; None if it is no number.

    `decimal` settles only cells that can be read both ways. A cell may carry `unit`, but no other.
    Models of the first format learned `12.-` as -12, and go on reading it so with `dash_is_sign`.
    """
    if is_missing(cell):
        return math.nan
    if isinstance(cell, str):
        values, written_unit = _values_and_unit(cell, dash_is_sign)
        if not values or written_unit not in ("", unit):
            return math.nan if _INFINITE.fullmatch(fold(cell)) else None
        cell = values[decimal] if decimal in values else next(iter(values.values()))
    if not isinstance(cell, int | float | Decimal | np.integer | np.floating | np.bool_):
        return None
    value = float(Decimal(cell) if isinstance(cell, int) else cell)  # a huge whole number becomes infinity
    return value if math.isfinite(value) else math.nan


def shown_decimals(texts: Iterable[str]) -> list[DecimalMark]:
    """The decimal marks of the cells that can be read only one way, the commoner first."""
    votes = Counter(next(iter(values)) for text in texts if len(values := _values_and_unit(text)[0]) == 1)
    return [mark for mark, _ in votes.most_common()]


def write_number(value: float) -> str:
    """A typed number as text that no decimal mark can make another number."""
    text = repr(value)
    return f"{text}0" if text[-4:-3] == "." and reads_both_ways(text) else text


def reads_both_ways(text: str) -> bool:
    return len(set(_values_and_unit(text)[0].values())) == 2


def common_unit(texts: Iterable[str]) -> str:
    """The suffix that most numbers among `texts` carry, if any. Rows' digests depend on it, so it must not change."""
    votes: Counter[str] = Counter()
    for text, times in Counter(texts).items():
        values, unit = _values_and_unit(text)
        if values:
            votes[unit] += times
    unit = votes.most_common(1)[0][0] if votes else ""
    # Beside a bare 500, `1.2k` is not 1.2 of something.
    return "" if votes[""] and unit.lstrip(CURRENCY_SIGNS) in _MULTIPLIERS else unit
