"""Refusing rules that do not fit a table, or each other. No cell is read."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, pairwise

from chowline.core.phrases import nearest_name, quote, quote_some
from chowline.errors import InputError
from chowline.rules.columns import MEASURED
from chowline.rules.lists import gist, rejected_by
from chowline.rules.sentences import sentence
from chowline.rules.values import key_of, measure_of
from chowline_schemas.rules import (
    Allowed,
    Determines,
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
from chowline_schemas.tables import ColumnType, Label

Types = Mapping[str, ColumnType]

_VALUED: tuple[ColumnType, ...] = (*MEASURED, "category", "boolean", "text")
_TAKES: dict[type, tuple[ColumnType, ...]] = {
    Range: MEASURED,
    Order: MEASURED,
    Scale: ("number",),
    Swap: ("number",),
    Sum: ("number",),
}
MOST_A_COLUMN = 200  # they are compared two by two


def check_rules(rules: Sequence[Rule], types: Types, target: str) -> None:
    """`types` has each of the table's columns."""
    by_column: dict[str, list[Rule]] = defaultdict(list)
    rejected = set(map(gist, rejected_by(rules)))
    for rule in rules:
        if rejected and gist(rule) in rejected:
            raise InputError(f"Two rules contradict each other: “{sentence(rule)}” is both stated and rejected.")
        if fault := next(_faults(rule, types, target), None):
            raise InputError(f"The `{rule.kind}` rule {fault}")
        if isinstance(rule, Missing | Range | Allowed | Map | Scale):
            by_column[rule.column].append(rule)
    for name, own in by_column.items():
        if len(own) > MOST_A_COLUMN:
            raise InputError(f"Column {quote(name)} has more than {MOST_A_COLUMN} rules. List values in one rule.")
        for first, second in combinations(own, 2):
            if _contradict(first, second, types[name]):
                raise InputError(f"Two rules contradict each other: “{sentence(first)}” and “{sentence(second)}”.")
    _check_orders([rule for rule in rules if isinstance(rule, Order)])


def _faults(rule: Rule, types: Types, target: str) -> Iterator[str]:
    for name in rule.names:
        if name not in types:
            yield f"names {quote(name)}, which is not a column. {nearest_name(name, types)}"
    if isinstance(rule, Keep):
        yield from _faults(rule.rule, types, target) if rule.rule else ()
        return
    for name in rule.names:
        if types[name] not in (takes := _TAKES.get(type(rule), _VALUED)):
            hint = " `column_types` can have it read as one." * (types[name] != "vector")
            yield f"is for a {' or '.join(takes[:2])} column, but {quote(name)} is a {types[name]} column.{hint}"
    if isinstance(rule, Order) and len({types[name] for name in rule.names}) > 1:
        yield f"compares numbers with dates: {quote_some(rule.names)}."
    changes_others = isinstance(rule, Swap | Determines | Trigger) or getattr(rule, "action", None) == "blank"
    if target in rule.names and changes_others:
        yield f"would treat a row by its target {quote(target)}, which a row to predict does not have."
    for name, value in _values(rule):
        if types[name] in MEASURED and math.isnan(measure_of(value, types[name])):
            expected = "a date such as 2024-01-31" if types[name] == "date" else "a number"
            yield f"on {quote(name)} holds {quote(value)}, which is not {expected}."
    spans = [_ends(rule, types[rule.column])] if isinstance(rule, Range | Scale) else []
    if any(low > high for low, high in ([rule.first, rule.second] if isinstance(rule, Swap) else spans)):
        yield f"on {quote_some(rule.names)} has its lower end above its upper one."


def _values(rule: Rule) -> list[tuple[str, Label]]:
    match rule:
        case Missing() | Allowed():
            return [(rule.column, value) for value in rule.values]
        case Map():
            return [(rule.column, value) for pair in rule.values.items() for value in pair]
        case Range():
            return [(rule.column, end) for end in (rule.min, rule.max) if end is not None]
        case Trigger():
            return list(rule.values.items())
    return []


def _ends(rule: Range | Scale, kind: ColumnType) -> tuple[float, float]:
    low, high = rule.min, rule.max
    return -math.inf if low is None else measure_of(low, kind), math.inf if high is None else measure_of(high, kind)


def _contradict(first: Rule, second: Rule, kind: ColumnType) -> bool:
    """Whether two rules on one column say opposite things of a value, in whichever order they run."""

    def keys(values: Sequence[Label]) -> set[str]:
        return {key_of(value, kind) for value in values}

    for one, other in ((first, second), (second, first)):
        if isinstance(one, Range | Scale) and type(other) is type(one):
            (low, high), (other_low, other_high) = _ends(one, kind), _ends(other, kind)
            overlap = max(low, other_low) <= min(high, other_high)
            return not overlap if isinstance(one, Range) else overlap and one.factor != other.factor  # type: ignore[union-attr]
        if isinstance(one, Allowed) and isinstance(other, Allowed | Missing):
            return keys(one.values).isdisjoint(keys(other.values)) == isinstance(other, Allowed)
        if isinstance(one, Map) and isinstance(other, Map):
            own, others = ({key_of(a, kind): key_of(b, kind) for a, b in each.values.items()} for each in (one, other))
            return any(others.get(a, b) != b or (a != b and others.get(b) == a) for a, b in own.items())
        if isinstance(one, Map) and isinstance(other, Missing):
            return not keys(list(one.values)).isdisjoint(keys(other.values))
        if isinstance(one, Map) and isinstance(other, Allowed):
            return not keys(list(one.values.values())) <= keys(other.values)
        if isinstance(one, Map | Allowed) and isinstance(other, Range):
            low, high = _ends(other, kind)
            meant = one.values.values() if isinstance(one, Map) else one.values
            return not all(low <= measure_of(value, kind) <= high for value in meant)
    return False


def _check_orders(rules: list[Order]) -> None:
    before: dict[str, set[str]] = defaultdict(set)
    for earlier, later in (pair for rule in rules for pair in pairwise(rule.columns)):
        before[later].add(earlier)
    try:
        TopologicalSorter(before).prepare()
    except CycleError as error:
        raise InputError(f"The `order` rules contradict each other: {' ≤ '.join(map(quote, error.args[1]))}.") from None
