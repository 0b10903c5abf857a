"""Which unit a column of quantities is in."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from chowline.tables.cells.column import is_plain, sample_texts
from chowline.tables.cells.quantities import (
    BARE,
    SHORT_MULTIPLIERS,
    Term,
    Unit,
    parse_quantity,
    split_suffix,
)
from chowline.tables.cells.units import conversion, meaning, spelt_out, unit_key
from chowline.tables.cells.words import name_words

MOST_SHAPES = 100  # ways of writing a cell, apart from its digits
CELLS_A_SHAPE = 15
COMMON_SHARE = 0.1  # of a column's cells

_NOT_UNITS_IN_NAMES = frozenset({"in", "min", "second", "minute", "hour", "day", "week", "month", "year", "bar"})


class _Seen(NamedTuple):
    """A cell that stands for some rows."""

    text: str
    term: Term
    rows: float


def column_unit(column: pl.Series) -> Unit:
    """The commonest unit. Where most cells are bare numbers, only one that the name gives or the sizes bear out."""
    if column.dtype != pl.String or is_plain(column):
        return BARE
    if not any(map(parse_quantity, sample_texts(column))) or not (seen := _examples(column)):
        return BARE
    if all(re.search(r"\d K$", each.text) for each in seen):
        return Unit("k")  # kelvin
    currencies = [each.term.currency or split_suffix(each.term.words, True).currency for each in seen]
    currency = _commonest((name, each.rows) for name, each in zip(currencies, seen, strict=True) if name)
    unit = Unit(currency=currency, scaled=_is_scaled(seen, bool(currency)))
    unit = _with_name(unit, seen, column.name)
    lenient = replace(unit, remarks=True)
    scales = (each.term.scale(lenient) for each in seen)
    return lenient if any(scale and scale.has_remark for scale in scales) else unit


def _examples(column: pl.Series) -> list[_Seen]:
    """Some cells of each shape, so that a rare unit is met and the order of the rows does not count."""
    cells = column.drop_nulls().alias("text").value_counts().sort("text")
    spread = pl.int_range(CELLS_A_SHAPE) * pl.len() // CELLS_A_SHAPE
    shapes = (
        cells.group_by(shape=pl.col("text").str.replace_all(r"[0-9][0-9.,]*", "0"))
        .agg(pl.col("count").sum(), pl.col("text").gather(spread))
        .sort("count", "shape", descending=True)
    )
    return [
        _Seen(text, quantity.terms[-1], rows / CELLS_A_SHAPE)
        for _, rows, texts in shapes.head(MOST_SHAPES).iter_rows()
        for text in texts
        if (quantity := parse_quantity(text))
    ]


def _commonest(votes: Iterable[tuple[str, float]]) -> str:
    rows: dict[str, float] = defaultdict(float)
    for name, some in votes:
        rows[name] += some
    return max(sorted(rows), key=lambda name: round(rows[name]), default="")


def _rows(seen: Iterable[_Seen]) -> float:
    return sum(each.rows for each in seen)


def _size(seen: Iterable[_Seen]) -> float:
    """A typical number, or NaN."""
    sizes = [abs(value) for each in seen if 0 < abs(value := each.term.value(".")) < np.inf]
    return float(np.median(sizes)) if sizes else np.nan


def _is_scaled(seen: list[_Seen], is_money: bool) -> bool:
    """Whether `1.2m` is over a million, and not a length; and `12B` not a flat's number."""
    factors = {words: split_suffix(words, True).factor for words in {each.term.words for each in seen}}
    if is_money:
        return True
    if any(factor == 1 and (len(words) == 1 or meaning(words)) for words, factor in factors.items()):
        return False
    short = [each for each in seen if factors[each.term.words] != split_suffix(each.term.words, False).factor]
    if len(short) < sum(factors[each.term.words] > 1 for each in seen):
        return True  # beside `k` or `million`
    if len({factors[each.term.words] for each in short}) > 1:
        return not all(meaning(each.term.words) for each in short)  # unlike `m` with `mm`
    capitals = [each for each in short if re.search(r"\d[MB]\b", each.text)]
    bare = [each for each in seen if not each.term.words]
    return _rows(capitals) * 2 > _rows(seen) or _size(bare) > 1000 * _size(short)


def _with_name(unit: Unit, seen: list[_Seen], title: str) -> Unit:
    written = {each.term.words: split_suffix(each.term.words, unit.scaled).unit for each in seen}
    written = {words: spelt_out(name, written.values()) for words, name in written.items()}
    bare = [each for each in seen if not written[each.term.words]]
    key = _commonest((unit_key(name), each.rows) for each in seen if (name := written[each.term.words]))
    usual = [each for each in seen if key and unit_key(written[each.term.words]) == key]
    if not usual:
        return unit
    name = _commonest((written[each.term.words], each.rows) for each in usual)
    ratio = _size(usual) / _size(bare)
    if key == "percent":
        below_one = all(abs(each.term.value(".")) <= 1 for each in bare)
        are_fractions = below_one and ratio > 10 and _rows(bare) >= COMMON_SHARE * _rows(seen)
        return replace(unit, fractions=True) if are_fractions else replace(unit, name=name)
    if _rows(bare) * 2 < _rows(seen):
        return replace(unit, name=name)
    if titled := next((each for each in _units_in(title) if any(conversion(w, each) for w in written.values())), ""):
        return replace(unit, name=titled)
    alike = 2 / 3 < ratio < 3 / 2 and _rows(usual) >= COMMON_SHARE * _rows(seen)
    return replace(unit, name=name) if alike and meaning(name) and name not in SHORT_MULTIPLIERS else unit


def _units_in(title: str) -> list[str]:
    """The units in a column's name, such as `total_sqft` or `Weight (kg)`."""
    words = name_words(title)
    pairs = [f"{one} {other}" for one, other in pairwise(words) if one in ("sq", "square")]
    names = [] if "per" in words else [*pairs, *words]
    return [each for each in names if len(each) > 1 and each not in _NOT_UNITS_IN_NAMES and meaning(each)]
