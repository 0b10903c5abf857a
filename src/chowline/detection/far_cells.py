"""Broken cells: values cut off from the rest of their column by a gap that its own tail cannot explain."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.core.problem import Problem
from chowline.core.result import BrokenCells

MOST_BROKEN = 0.3  # of one column; a larger group is part of the data
LEAST_RATIO = 2.0  # of the deviations on the two sides of a gap
ABSURD_RATIO = 30.0  # past this, not even a coherent group is taken as genuine
LEAST_SURPRISE = 10.0  # minus the log of the chance that the tail leaves such a gap
TAIL_VALUES = 30
SIGN_GAP = 20.0  # in steps between a column's lowest values
SCREEN_ROWS = 20_000


@dataclass(frozen=True)
class Fences:
    """For each dense column, the range outside which a cell is broken, and the cells that are."""

    low: Floats
    high: Floats
    cells: BrokenCells

    @classmethod
    def none(cls, width: int) -> "Fences":
        widest = np.full(width, np.finfo(float).max)
        return cls(-widest, widest, BrokenCells())


@dataclass(frozen=True)
class _Gap:
    low: float
    high: float
    absurd: bool


def find_fences(problem: Problem) -> Fences:
    dense = problem.x.dense
    fences = Fences.none(dense.shape[1])
    low, high = fences.low, fences.high
    columns = {int(index): np.ascontiguousarray(dense[:, index]) for index in _columns_with_gaps(dense)}
    gaps = {index: found for index, values in columns.items() if (found := list(_gaps(values[~np.isnan(values)])))}
    if not gaps:
        return fences

    for index, found in gaps.items():
        low[index], high[index] = found[0].low, found[0].high
    context = _Context(problem, low, high)
    rows, at, least, most = [], [], [], []
    for index, found in gaps.items():
        values = columns[index]
        low[index], high[index] = -np.finfo(float).max, np.finfo(float).max
        for gap in found:
            beyond = (values < gap.low) | (values > gap.high)
            if problem.trusted is not None and (beyond & problem.trusted).any():
                continue
            if gap.absurd or not context.sets_apart(np.flatnonzero(beyond), index):
                low[index], high[index] = max(low[index], gap.low), min(high[index], gap.high)
        beyond = (values < low[index]) | (values > high[index])
        rows.append(np.flatnonzero(beyond))
        at.append(np.full(beyond.sum(), index))
        least.append(np.full(beyond.sum(), np.nanmin(values[~beyond])))
        most.append(np.full(beyond.sum(), np.nanmax(values[~beyond])))
    order = np.argsort(np.concatenate(rows), kind="stable")
    places = [np.concatenate(part)[order] for part in (rows, at)]
    usual = [np.concatenate(part)[order] for part in (least, most)]
    return Fences(low, high, BrokenCells(places[0], places[1], usual[0], usual[1]))


def _columns_with_gaps(dense: Floats) -> Ints:
    """A quick screen on a spread of rows, so that most columns of a long table are never sorted whole."""
    lowest, highest = np.fmin.reduce(dense), np.fmax.reduce(dense)
    few = np.sort(np.ascontiguousarray(dense[:: 1 + len(dense) // SCREEN_ROWS].T), axis=1)
    present = (~np.isnan(few)).sum(axis=1)
    median = few[np.arange(len(few)), present // 2]
    deviations = np.sort(abs(few - median[:, None]), axis=1)
    inner, outer = deviations[:, :-1], deviations[:, 1:]
    in_tail = np.arange(1, few.shape[1]) >= (1 - MOST_BROKEN - 0.05) * present[:, None]
    stepped = ((outer > LEAST_RATIO * inner) & (inner > 0) & in_tail).any(axis=1)
    unseen = np.fmax(highest - median, median - lowest) > LEAST_RATIO * np.fmax.reduce(deviations, axis=1)
    signed = (lowest < 0) & ((few < 0).sum(axis=1) <= MOST_BROKEN * present)
    return np.flatnonzero(stepped | unseen | signed)


def _gaps(values: Floats) -> Iterator[_Gap]:
    """The fences that a column's values alone support."""
    values = np.sort(values)
    median = values[len(values) // 2]
    deviations = np.sort(abs(values - median))
    deviations = deviations[deviations > 0]
    first = max(0, len(deviations) - int(MOST_BROKEN * len(values)) - 1)
    for inner in first + np.flatnonzero(deviations[first + 1 :] > LEAST_RATIO * deviations[first:-1]):
        ratio = deviations[inner + 1] / deviations[inner]
        # In a power-law tail the log of the kth step from the top is exponential with mean (tail index) / k. The
        # index is Hill's estimate, drawn towards 1 where values are few.
        tail = deviations[max(0, inner - TAIL_VALUES) : inner + 1]
        index = (np.log(tail / tail[0]).sum() + 4) / (len(tail) + 3)
        surprise = min(inner + 1, len(deviations) - inner - 1) * np.log(ratio) / index
        # Columns of few values, such as doses or test days, often climb in wide steps.
        levels = 1 + np.count_nonzero(np.diff(deviations[: inner + 1]))
        if surprise > LEAST_SURPRISE and ratio > LEAST_RATIO + 24 / levels:
            reach = deviations[inner] * min(ratio * 0.99, max(LEAST_RATIO, min(np.sqrt(ratio), 5)))
            yield _Gap(median - reach, median + reach, ratio > ABSURD_RATIO)

    # A negative code in a column of amounts need not be large to be plainly out of place.
    negative = int(np.searchsorted(values, 0))
    if 0 < negative <= MOST_BROKEN * len(values):
        steps = np.diff(np.unique(values[negative:])[:TAIL_VALUES])
        gap = values[negative] - values[negative - 1]
        # A tail that merely thins out on its way past zero neither repeats a value nor leaves so wide a gap.
        coded = (negative > 1 and values[negative - 2] == values[negative - 1]) or gap > (median - values[negative]) / 2
        if len(steps) and gap > SIGN_GAP * steps.mean() and coded:
            yield _Gap(values[negative - 1] / 2, np.finfo(float).max, absurd=False)


class _Context:
    """The labels and the unbroken cells, against which a group of far values is checked."""

    def __init__(self, problem: Problem, low: Floats, high: Floats) -> None:
        self.problem, self.low, self.high = problem, low.copy(), high.copy()
        self.everyone = np.arange(0, len(problem.y), 1 + len(problem.y) // 2000)
        values = self._values(self.everyone)
        known = np.maximum((~np.isnan(values)).sum(axis=0), 1)
        self.mean = np.nansum(values, axis=0) / known
        self.above = (values > self.mean).sum(axis=0) / known

    def sets_apart(self, rows: Ints, column: int) -> bool:
        """Whether these rows also differ elsewhere. Faults strike rows at random; a genuine group is its own kind."""
        values = self._values(rows[:2000])
        known = np.maximum((~np.isnan(values)).sum(axis=0), 1)
        shift = abs((values > self.mean).sum(axis=0) - self.above * (~np.isnan(values)).sum(axis=0)) / known
        error = np.sqrt(np.maximum(self.above * (1 - self.above), 0.1) / known)
        telling: Mask = (shift > 0.25) & (shift > 4 * error)
        sources = self.problem.sources
        telling[column if sources is None else np.flatnonzero(sources == sources[column])] = False
        return bool(telling.any())

    def _values(self, rows: Ints) -> Floats:
        cells, y = self.problem.x.dense[rows], self.problem.y[rows, None]
        labels = y == np.arange(self.problem.classes) if self.problem.classes else y
        return np.hstack([np.where((cells >= self.low) & (cells <= self.high), cells, np.nan), labels])
