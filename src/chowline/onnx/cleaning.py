"""A model's rules in ONNX. A rule on values is applied to a list of them; only arithmetic is written again here."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial, reduce, singledispatchmethod
from typing import Any

import numpy as np

from chowline.core.phrases import quote
from chowline.encoding.category import Category
from chowline.encoding.cleaned_rows import CleanedRows
from chowline.encoding.rows.inputs import as_rows
from chowline.errors import InputError
from chowline.onnx.columns import Columns, Listed, listed_levels, listed_numbers, other_than
from chowline.onnx.graph import Graph
from chowline.prediction.pipeline import Pipeline
from chowline.rules.breaches import ROUNDING, breach_of, ends_of, fraction_of
from chowline.rules.columns import cells_at
from chowline.rules.pairs import Paired
from chowline.rules.sentences import sentence
from chowline.rules.values import blanks_beside, keyed, measure_of, singles_of
from chowline.tables.cells.levels import TRUTH
from chowline_schemas.rules import Allowed, Map, Missing, Order, Range, Rule, Scale, Sum, Swap, Trigger


def rules_that_matter(pipeline: Pipeline) -> list[Rule]:
    """The rules that change a cell which the model, or a later such rule, reads."""
    read, rules = set(pipeline.encoder.columns), []
    for rule in (step.rule for step in reversed(pipeline.steps)):
        only_names = isinstance(rule, Trigger) or (isinstance(rule, Order | Sum) and rule.action != "blank")
        if not only_names and not read.isdisjoint(rule.names[1:] if isinstance(rule, Paired) else rule.names):
            read.update(rule.names)
            rules.append(rule)
            if dates := [name for name in rule.names if pipeline.type_of(name) == "date"]:
                raise InputError(
                    f"The rule “{sentence(rule)}” reads the date column {quote(dates[0])}, and ONNX export covers no "
                    "dates. Train without them, or use the model file."
                )
    return rules[::-1]


def cleaned(graph: Graph, pipeline: Pipeline, rules: Sequence[Rule], inputs: Sequence[str]) -> Columns:
    """The columns named in `inputs`, as `rules` leave them."""
    known: dict[str, list[Any]] = defaultdict(list)
    for feature in pipeline.encoder.features:
        known[feature.name] += feature.codes if isinstance(feature, Category) else ()
    for rule in rules:
        if isinstance(rule, Missing | Allowed | Map):
            known[rule.column] += [*rule.values, *(rule.values.values() if isinstance(rule, Map) else ())]
        elif isinstance(rule, Paired):
            known[rule.columns[0]] += rule.pairs
            known[rule.columns[1]] += rule.pairs.values()
    columns = Columns({}, {})
    for name in inputs:
        if (kind := pipeline.type_of(name)) == "number":
            columns.numbers[name] = name
        else:
            truths = [*TRUTH, 0, 1] * (kind == "boolean")
            columns.levels[name] = listed_levels(graph, name, [*known[name], *truths])
    for name in dict.fromkeys(name for rule in rules for name in rule.names if name in columns.numbers):
        columns.numbers[name] = graph.blank(graph.add("IsInf", name), name)
    cleaner = _Cleaner(graph, pipeline, columns)
    for rule in rules:
        cleaner.apply(rule)
    return columns


class _Cleaner:
    """Replaces each column by what a rule leaves of it."""

    def __init__(self, graph: Graph, pipeline: Pipeline, columns: Columns) -> None:
        self.graph, self.pipeline, self.numbers, self.levels = graph, pipeline, columns.numbers, columns.levels

    @singledispatchmethod
    def apply(self, rule: object) -> None:
        raise InputError(f"A model with a `{type(rule).__name__.lower()}` rule cannot be exported to ONNX.")

    @apply.register
    def _by_value(self, rule: Missing | Allowed | Map) -> None:
        graph, name = self.graph, rule.column
        listed = self._listed(name, list(rule.values))
        is_changed, new = self._tried(rule, {name: listed.cells})
        if name in self.levels:
            self.levels[name] = Listed(new, listed.places)
        else:
            changes = listed.take(graph, is_changed, bool)
            self.numbers[name] = graph.where(changes, listed.take(graph, new), self.numbers[name])

    @apply.register
    def _determines(self, rule: Paired) -> None:
        graph, (first, name), paired = self.graph, rule.columns, list(rule.pairs.values())
        listed = self._listed(first, list(rule.pairs))
        wrong = other_than(paired) if name in self.levels else np.finfo(float).max.item()
        is_paired, wanted = self._tried(rule, {first: listed.cells, name: [wrong] * len(listed.cells)})
        has_pair = listed.take(graph, is_paired, bool)
        if name in self.numbers:
            is_present = graph.add("Equal", self.numbers[name], self.numbers[name])
            self.numbers[name] = graph.where(
                graph.all(has_pair, is_present), listed.take(graph, wanted), self.numbers[name]
            )
            return
        own = self.levels[name]
        cells = [*own.cells, *wanted]
        repaired = Listed(cells, graph.add("Add", listed.places, graph.constant(len(own.cells), np.int64)))
        keys, _, places = keyed(self._rows({name: cells}), name, blanks_beside(paired))
        by_cell = np.array(keys)[places]
        ranks = np.unique(by_cell, return_inverse=True)[1]
        is_same = graph.add("Equal", own.take(graph, ranks, np.int64), repaired.take(graph, ranks, np.int64))
        changes = graph.all(has_pair, own.take(graph, by_cell != "", bool), graph.add("Not", is_same))
        self.levels[name] = Listed(cells, graph.where(changes, repaired.places, own.places))

    @apply.register
    def _range(self, rule: Range) -> None:
        self._blank(self.graph.add("Not", self._within(rule.column, rule.min, rule.max)), rule.names)

    @apply.register
    def _scale(self, rule: Scale) -> None:
        graph, cells, (times, over) = self.graph, self.numbers[rule.column], fraction_of(rule.factor)
        scaled = graph.add("Div", graph.add("Mul", cells, graph.constant(times)), graph.constant(over))
        if rule.decimals is not None:
            power = graph.constant(10.0**rule.decimals)
            scaled = graph.add("Div", graph.add("Round", graph.add("Mul", scaled, power)), power)
        self.numbers[rule.column] = graph.where(self._within(rule.column, rule.min, rule.max), scaled, cells)

    @apply.register
    def _swap(self, rule: Swap) -> None:
        graph, (one, other) = self.graph, rule.columns
        swapped = graph.all(self._within(one, *rule.first), self._within(other, *rule.second))
        first, second = self.numbers[one], self.numbers[other]
        self.numbers.update({one: graph.where(swapped, second, first), other: graph.where(swapped, first, second)})

    @apply.register
    def _order(self, rule: Order) -> None:
        graph, greatest, falls = self.graph, self.graph.constant(-np.inf), []
        for cells in map(self.numbers.__getitem__, rule.columns):
            falls.append(graph.add("Less", cells, greatest))
            greatest = graph.where(graph.add("Greater", cells, greatest), cells, greatest)
        self._blank(reduce(partial(graph.add, "Or"), falls), rule.names)

    @apply.register
    def _sum(self, rule: Sum) -> None:
        graph, cells = self.graph, [self.numbers[name] for name in rule.names]
        plus = partial(graph.add, "Add")
        off = graph.add("Abs", graph.add("Sub", reduce(plus, cells[:-1]), cells[-1]))
        rounding = graph.add("Mul", reduce(plus, [graph.add("Abs", each) for each in cells]), graph.constant(ROUNDING))
        self._blank(graph.add("Greater", off, plus(rounding, graph.constant(rule.tolerance or 0))), rule.names)

    def _within(self, name: str, least: Any, most: Any) -> str:
        return self.graph.within(self.numbers[name], *ends_of(least, most, "number"))

    def _blank(self, is_broken: str, names: Sequence[str]) -> None:
        self.numbers.update({name: self.graph.blank(is_broken, self.numbers[name]) for name in names})

    def _listed(self, name: str, values: list[Any]) -> Listed:
        if name in self.levels:
            return self.levels[name]
        numbers = np.array([measure_of(each, "number") for each in values])
        return listed_numbers(self.graph, self.numbers[name], np.append(numbers, singles_of(numbers)))

    def _tried(self, rule: Rule, cells: dict[str, list[Any]]) -> tuple[list[bool], list[Any]]:
        """Whether the rule changes each of these rows, and the cells that it leaves in its last column."""
        rows = self._rows(cells)
        breach, every = breach_of(rule, rows), np.arange(len(rows))
        return np.isin(every, breach.rows).tolist(), list(cells_at(rows.changed(breach.changes), rule.names[-1], every))

    def _rows(self, cells: dict[str, list[Any]]) -> CleanedRows:
        records = [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
        return self.pipeline.reading(as_rows(records))
