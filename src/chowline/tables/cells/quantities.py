"""A cell that holds a quantity: `7.5k`, `1,200 sq ft`, `$20/hr`, `5'7"`, `<0.5`, `1200-1260`, `1.6 Turbo`."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from chowline.core.stored import stored
from chowline.tables.cells.numbers import CURRENCY_SIGNS, LONGEST_NUMBER, in_plain_marks, read_number, readings
from chowline.tables.cells.units import conversion, meaning, spelt_out
from chowline_schemas.tables import DecimalMark

MULTIPLIERS = {
    **dict.fromkeys(("k", "thousand"), 1e3),
    **dict.fromkeys(("lakh", "lakhs", "lac", "lacs"), 1e5),
    **dict.fromkeys(("mn", "mio", "mln", "million", "millions"), 1e6),
    **dict.fromkeys(("crore", "crores"), 1e7),
    **dict.fromkeys(("bn", "billion", "billions"), 1e9),
    **dict.fromkeys(("tn", "trillion"), 1e12),
}
SHORT_MULTIPLIERS = {"l": 1e5, "m": 1e6, "mm": 1e6, "cr": 1e7, "b": 1e9, "t": 1e12}  # also units, or parts of codes

_CURRENCIES = {
    **{each: each for each in (*CURRENCY_SIGNS, "chf", "cny", "cad", "aud")},
    **dict.fromkeys(("usd", "us$", "dollar", "dollars"), "$"),
    **dict.fromkeys(("eur", "euro", "euros"), "€"),
    **dict.fromkeys(("inr", "rs", "rs."), "₹"),
    "gbp": "£",
    "jpy": "¥",
}
_DIGITS = r"[.,]?\d(?:[\d.,]*\d|[' ](?=\d{3}(?!\d))\d)*"
_WORDS = r"(?:[^\d.,+<>=&:-](?:[^\d]|(?<=[a-z])[23](?!\d)|(?<=/)(?:5|10|100)(?!\d))*)?"
_TERM = re.compile(rf"(?P<number>\D{{0,6}}?(?>{_DIGITS})) ?(?P<words>{_WORDS})")
_RANGE = re.compile(r"(\D{0,6}\d[^-–—~]*?) ?(?:[-–—~]| to | or ) ?(\D{0,6}\d.*)")
# Without the look behind, a search would start again at each digit of a long number.
_COMPOUND_PART = re.compile(r"(?<!\d)(\d++(?:\.\d++)?) ?([a-z]+|['\"]|$)[., ]*(?:and )?")
_SIGNS = "north|south|east|west|left|right|up|down|above|below|before|after|credit|debit|gain|loss|cr|dr|ad|bce?|ce"
_REMARK = re.compile(rf"[(,]? ?(?!(?:{_SIGNS})\b)[^\W\d_]{{2}}\D*")
_MAY_END_IN_BOUND = re.compile(r"[+±]| or | and ")
_BOUNDS = [
    (re.compile(form), side, strict)
    for form, side, strict in (
        (r"(?:<=|≤|up to |at most ) ?(.+)|(.+) or (?:less|fewer|under|below)", -1, False),
        (r"(?:>=|≥|at least ) ?(.+)|(.+) (?:or|and) (?:more|over|above|older|up)", 1, False),
        (r"(?:<|under |below |less than |fewer than ) ?(.+)", -1, True),
        (r"(?:>|over |above |more than |greater than ) ?(.+)", 1, True),
        (r"([^+]+)\+(\D*)", 1, False),
        (r"([^±]+)(?:±|\+/-) ?[\d.,]+(\D*)", 0, False),
        (r"(?:~|≈|about |around |approx\.? |ca\.? |circa ) ?(.+)", 0, False),
    )
]


@stored("unit")
@dataclass(frozen=True)
class Unit:
    """How a column writes its quantities. A bare number is taken to be in this unit."""

    name: str = ""
    currency: str = ""
    scaled: bool = False  # whether `SHORT_MULTIPLIERS` are meant as such
    fractions: bool = False  # whether 5% is 0.05
    remarks: bool = False  # whether other words may follow a number

    def __bool__(self) -> bool:
        return self != BARE

    def __str__(self) -> str:
        return self.currency + self.name


BARE = Unit()
# Models of 0.1.0 and 0.2.0 hold the one suffix that their column could carry, and go on reading nothing else.
AnyUnit = Unit | str


class Term(NamedTuple):
    """A number, and what is written around it."""

    values: dict[DecimalMark, float]
    currency: str = ""
    words: str = ""
    is_spaced: bool = True  # `38xyz` is more likely a code than a number with a remark

    def scale(self, unit: Unit) -> "Scale | None":
        """None if what is written has no place in the column."""
        return _scale(self.currency, self.words, self.is_spaced, unit)

    def value(self, decimal: DecimalMark) -> float:
        return self.values[decimal] if decimal in self.values else next(iter(self.values.values()))


class Quantity(NamedTuple):
    terms: tuple[Term, ...]  # the ends of a range, or parts that add up
    form: Literal["exact", "bound", "range"] = "exact"
    beyond: int = 0  # -1 or 1 for a bound that leaves out its own number


class Words(NamedTuple):
    """What follows a number, taken apart."""

    factor: float
    currency: str
    unit: str


def parse_quantity(cell: str) -> Quantity | None:
    """A cell's parts, whose meaning depends on its column."""
    if len(cell) > LONGEST_NUMBER:
        return None
    text = in_plain_marks(cell).replace("′", "'").replace("”", '"').replace("''", '"').replace(" out of ", "/")
    if not text[:1].isdecimal() or _MAY_END_IN_BOUND.search(text):
        for form, side, strict in _BOUNDS:
            if (found := form.fullmatch(text)) and (inner := _exact("".join(found.groups("")).strip())):
                return Quantity(inner.terms, "bound", side * strict)
    return _exact(text) or _range(text)


def _exact(text: str) -> Quantity | None:
    if term := _term(text):
        return Quantity((term,))
    parts = _COMPOUND_PART.findall(text)
    if len(parts) < 2 or _COMPOUND_PART.sub("", text):
        return None
    units = ["in" if unit in ("", '"') and meaning(parts[0][1]) == "foot" else unit for _, unit in parts]  # 5'7
    units = [spelt_out(unit, units) for unit in units]
    if None in (meanings := set(map(meaning, units))) or len(meanings) < len(units):
        return None
    return Quantity(tuple(Term({".": float(part[0])}, "", unit) for part, unit in zip(parts, units, strict=True)))


def _term(text: str) -> Term | None:
    values, before, words = readings(text)
    if not values and (parts := _TERM.fullmatch(text)):
        values, before, _ = readings(parts["number"])
        words = parts["words"]
    is_spaced = not text.removesuffix(words)[-1:].isdecimal()
    return Term(values, _CURRENCIES.get(before, before), words, is_spaced) if values else None


def _range(text: str) -> Quantity | None:
    """What is written at one end only, as in `$50-70k`, holds for both."""
    ends = _RANGE.fullmatch(text)
    if not ends or re.search(r"(?<![\d.,' ])0\d", text) or not (low := _term(ends[1])) or not (high := _term(ends[2])):
        return None
    shares_words = not low.words and (low.value(".") < high.value(".") or split_suffix(high.words, True).factor == 1)
    low = low._replace(words=high.words, is_spaced=high.is_spaced) if shares_words else low
    return Quantity((low, high), "range")


@lru_cache(4096)
def split_suffix(words: str, scaled: bool) -> Words:
    words = re.sub(r" ?(?:/|\b(?:per|an?) (?=\w)) ?", "/", words)
    words = words.rstrip(".* ").removesuffix(" ago").removesuffix(" old")
    factor, currency = 1.0, ""
    multipliers = MULTIPLIERS | SHORT_MULTIPLIERS if scaled else MULTIPLIERS
    while first := re.match(rf"([a-z]+|[{CURRENCY_SIGNS}])(?:\.? |(?=[/{CURRENCY_SIGNS}]|$))", words):
        if first[1] in multipliers and factor == 1:
            factor = multipliers[first[1]]
        elif first[1] in _CURRENCIES and not currency:
            currency = _CURRENCIES[first[1]]
        else:
            break
        words = words[first.end() :]
    return Words(factor, currency, words)


class Scale(NamedTuple):
    """From a term's number to its column's unit."""

    factor: float
    offset: float = 0.0
    has_remark: bool = False


@lru_cache(4096)
def _scale(currency: str, words: str, is_spaced: bool, unit: Unit) -> Scale | None:
    factor, after, written = Words(1, "", words) if words == unit.name else split_suffix(words, unit.scaled)
    if {currency, after} - {"", unit.currency}:
        return None
    if not written:
        return Scale(factor)
    if unit.fractions and meaning(written) == "percent":
        return Scale(factor / 100)
    if turn := conversion(written, unit.name):
        return Scale(factor * turn[0], turn[1])
    if not unit.remarks or meaning(written) or "/" in written:
        return None
    # In a column with a known unit, a word straight after the number may be some other unit.
    breaks = [found.start() for found in re.finditer(r"[ ,(]", written)][:3]
    own = next((at for at in reversed(breaks) if meaning(written[:at])), 0)
    if own:
        turn = conversion(written[:own].strip(), unit.name)
    elif is_spaced and not meaning(unit.name) and " " not in unit.name:
        turn = 1.0, 0.0
    if turn and _REMARK.fullmatch(written[own:].strip()):
        return Scale(factor * turn[0], turn[1], has_remark=True)
    return None


def read_quantity(cell: Any, decimal: DecimalMark, unit: AnyUnit, dash_is_sign: bool = False) -> float | None:
    """As `read_number`, but in the column's `unit`. A range gives its middle."""
    if isinstance(unit, str):
        return read_number(cell, decimal, unit, dash_is_sign)
    if not isinstance(cell, str) or (quantity := parse_quantity(cell)) is None:
        return read_number(cell, decimal)
    values = []
    for term in quantity.terms:
        if (scale := term.scale(unit)) is None:
            return None
        value = term.value(decimal)
        if quantity.beyond and term is quantity.terms[-1]:
            value += quantity.beyond * _next_digit(value)
        values.append(value * scale.factor + scale.offset)
    if quantity.form == "range" and not values[0] < values[1]:
        return None
    total = sum(values) / (2 if quantity.form == "range" else 1)
    if total != term.value(decimal):
        total = float(f"{total:.14g}")  # so that 1.1k is 1100
    return total if math.isfinite(total) else math.nan


def _next_digit(value: float) -> float:
    """A step that the written digits could not show: `<0.5` is 0.49, and so stays apart from 0.5."""
    digits, _, power = repr(value).partition("e")
    return 10.0 ** (int(power or 0) - len(digits.partition(".")[2].rstrip("0")) - 1)


def form_of(cell: Any, unit: Unit) -> Literal["exact", "bound", "range", "remark"]:
    """What reading a cell as one number leaves out."""
    if not isinstance(cell, str) or (quantity := parse_quantity(cell)) is None:
        return "exact"
    scale = quantity.terms[-1].scale(unit)
    return "remark" if scale and scale.has_remark else quantity.form
