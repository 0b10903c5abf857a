"""For each kind of rule: which cells break it, and their repair."""

from functools import singledispatch

import numpy as np

from chowline.core.matrix import Floats, Mask
from chowline.rules.columns import MEASURED, Breach, Change, Columns, blanks
from chowline.rules.pairs import Paired
from chowline.rules.values import blanks_beside, key_of, keyed, measure_of, places_among, singles_of
from chowline.tables.cells.words import split_words
from chowline_schemas.rules import (
    Action,
    Allowed,
    Determines,
    End,
    Keep,
    Map,
    Missing,
    Order,
    Range,
    Rule,
    Scale,
    Sum,
    Swap,
    Trigger,
)
from chowline_schemas.tables import ColumnType

ROUNDING = 1e-6  # of the sizes of a sum's terms, which may have been stored in single precision


def sets_aside(rule: Rule) -> bool:
    return isinstance(rule, Trigger) or getattr(rule, "action", None) == "set_aside"


@singledispatch
def breach_of(rule: object, columns: Columns) -> Breach:
    raise TypeError(f"a {type(rule).__name__} is no rule that can be applied")


@breach_of.register
def _missing(rule: Missing, columns: Columns) -> Breach:
    return _broken(places_among(rule.values, columns, rule.column) >= 0, rule.names, "blank", columns)


@breach_of.register
def _range(rule: Range, columns: Columns) -> Breach:
    cells, (low, high) = columns.measures(rule.column), ends_of(rule.min, rule.max, columns.type_of(rule.column))
    return _broken((cells < low) | (cells > high), rule.names, "blank", columns)


@breach_of.register
def _allowed(rule: Allowed, columns: Columns) -> Breach:
    keys, _, places = keyed(columns, rule.column, blanks_beside(rule.values))
    is_other = (places_among(rule.values, columns, rule.column) < 0) & np.array(list(map(bool, keys)), bool)[places]
    return _broken(is_other, rule.names, "blank", columns)


@breach_of.register
def _map(rule: Map, columns: Columns) -> Breach:
    places, kind, new = places_among(list(rule.values), columns, rule.column), columns.type_of(rule.column), rule.values
    rows, meant = np.flatnonzero(places >= 0), list(new.values())
    if kind in MEASURED:
        return _changed(Change(rule.column, rows, np.array([measure_of(each, kind) for each in meant])[places[rows]]))
    cells = columns.levels(rule.column)  # a cell that differs from its value only in case may be written so already
    rows = rows[~cells.by_row(np.array([each in meant and each not in new for each in cells.values], bool))[rows]]
    return _changed(Change(rule.column, rows, [meant[at] for at in places[rows].tolist()]))


@breach_of.register
def _scale(rule: Scale, columns: Columns) -> Breach:
    cells, (low, high) = columns.measures(rule.column), ends_of(rule.min, rule.max, columns.type_of(rule.column))
    rows = np.flatnonzero((cells >= low) & (cells <= high) & (cells != 0))
    times, over = fraction_of(rule.factor)
    with np.errstate(over="ignore", invalid="ignore"):
        scaled = cells[rows] * times / over
        return _changed(Change(rule.column, rows, scaled if rule.decimals is None else scaled.round(rule.decimals)))


@breach_of.register
def _swap(rule: Swap, columns: Columns) -> Breach:
    """Where a person has corrected one of the two cells, the other is still in the wrong place."""
    first, second = map(columns.before_review().measures, rule.columns)
    rows = np.flatnonzero(_within(first, rule.first) & _within(second, rule.second) & (first != second))
    return _changed(Change(rule.columns[0], rows, second[rows]), Change(rule.columns[1], rows, first[rows]))


@breach_of.register
def _order(rule: Order, columns: Columns) -> Breach:
    cells = np.array([columns.measures(name) for name in rule.columns])
    earlier = np.fmax.accumulate(cells)[:-1]
    if columns.type_of(rule.columns[0]) == "date":
        earlier = as_fine_as(earlier, cells[1:])
    return _broken(np.asarray((cells[1:] < earlier).any(axis=0)), rule.names, rule.action, columns)


def as_fine_as(earlier: Floats, later: Floats) -> Floats:
    """A date with no time lasts all day, so only the day of an earlier one can be held against it."""
    return np.where(later == np.floor(later), np.floor(earlier), earlier)


@breach_of.register
def _sum(rule: Sum, columns: Columns) -> Breach:
    cells = np.array([columns.measures(name) for name in rule.names])
    with np.errstate(over="ignore", invalid="ignore"):
        is_off = abs(cells[:-1].sum(axis=0) - cells[-1]) > (rule.tolerance or 0) + ROUNDING * abs(cells).sum(axis=0)
    return _broken(is_off, rule.names, rule.action, columns)


@breach_of.register
def _unpaired(rule: Determines, columns: Columns) -> Breach:
    """One that a review rejected keeps no pairs, so they come from the rows at hand."""
    return breach_of(Paired.learned(rule, columns), columns)


@breach_of.register
def _determines(rule: Paired, columns: Columns) -> Breach:
    name, kind = rule.columns[1], columns.type_of(rule.columns[1])
    keys, _, places = keyed(columns, rule.columns[0], blanks=())
    others, _, other_places = keyed(columns, name, blanks_beside(rule.pairs.values()))
    paired = [rule.pairs.get(key) for key in keys]
    written: ColumnType = "number" if kind in MEASURED else kind  # the pairs hold a date as its days
    wanted, found = (
        np.array(["" if each is None else key_of(each, written) for each in paired])[places],
        np.array(others),
    )
    rows = np.flatnonzero((wanted != "") & (found[other_places] != "") & (wanted != found[other_places]))
    cells = [paired[at] for at in places[rows].tolist()]
    return _changed(Change(name, rows, np.array(cells, float) if kind in MEASURED else cells))


@breach_of.register
def _trigger(rule: Trigger, columns: Columns) -> Breach:
    held = [places_among([value], columns, name) >= 0 for name, value in rule.values.items()]
    for name, word in rule.words.items():
        cells, wanted = columns.levels(name), set(split_words(word))
        held.append(cells.by_row(np.array([wanted.issubset(split_words(cell)) for cell in cells.values], bool)))
    return _broken(np.asarray(np.all(held, axis=0)), rule.names, None, columns)


@breach_of.register
def _keep(rule: Keep, columns: Columns) -> Breach:
    """The cells that it protects, with the changes that were rejected."""
    return Breach(np.arange(len(columns)), tuple(rule.names)) if rule.rule is None else breach_of(rule.rule, columns)


def ends_of(least: End | None, most: End | None, kind: ColumnType) -> tuple[float, float]:
    """A last day takes in all of its hours, and a fraction its equal in single precision."""
    low = -np.inf if least is None else measure_of(least, kind)
    high = np.inf if most is None else measure_of(most, kind)
    if kind == "date":
        return low, float(np.nextafter(high + 1, high)) if high.is_integer() else high
    lower, higher = singles_of(np.array([low, high])).tolist()
    return low if low.is_integer() else min(low, lower), high if high.is_integer() else max(high, higher)


def fraction_of(factor: float) -> tuple[float, float]:
    """What to multiply and to divide by: 5413 × 0.01 is not the 54.13 that 5413 / 100 is."""
    return (1.0, 1 / factor) if (1 / factor).is_integer() else (factor, 1.0)


def _within(cells: Floats, span: list[float]) -> Mask:
    low, high = ends_of(span[0], span[1], "number")
    return np.asarray((cells >= low) & (cells <= high))


def _broken(is_broken: Mask, names: list[str], action: Action | None, columns: Columns) -> Breach:
    rows = np.flatnonzero(is_broken)
    return Breach(rows, tuple(names), tuple(blanks(columns, name, rows) for name in names if action == "blank"))


def _changed(*changes: Change) -> Breach:
    return Breach(changes[0].rows, tuple(each.column for each in changes), changes)
