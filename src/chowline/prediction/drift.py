"""Columns of new rows that are no longer what they were in training, in words.

A shift is named only if it is both large and far beyond chance, allowing for how many comparisons are made.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from chowline.core.matrix import Floats, Ints
from chowline.core.phrases import quote, roughly
from chowline.encoding.boolean import Boolean
from chowline.encoding.category import Category
from chowline.encoding.date import Date
from chowline.encoding.encoder import Encoder
from chowline.encoding.text import MORE, Text
from chowline.prediction.groups import design_effect
from chowline.prediction.profile import POINTS, Marginals, Profile, Reference, number_columns
from chowline.tables.cells.levels import MISSING
from chowline_schemas.screening import Drift
from chowline_schemas.tables import Label

FALSE_ALARMS = 0.002  # the most that a batch like the training table names any drift
LEAST_DISTANCE = 0.12  # between two cumulative distributions; a normal column moves so far in 0.3 deviations
LEAST_SHARE_CHANGE = 0.05
LEAST_SHARE_EFFECT = 0.25  # Cohen's h: from 50% to 62%, or from 5% to 12%
LEAST_CLASS_CHANGE = 0.01  # for a class whose share has doubled or halved
ROUNDING = 0.01  # of a value or of its column's spread, whichever is less: nearer values are taken as equal

_BLANK = "is blank"
_MIDDLE = slice(POINTS // 8, -POINTS // 8)
_QUARTILES = [POINTS // 4, POINTS // 2, 3 * POINTS // 4]


@dataclass(frozen=True)
class _Shift:
    column: str
    size: float  # the share of rows that would have to move to undo it
    text: str
    of_blanks: bool = False


@dataclass(frozen=True)
class _Chance:
    """How much two batches of one kind can differ."""

    surprise: float  # minus the log of each comparison's allowance
    likeness: Mapping[str, float]  # by column, the correlation within groups
    pairs: tuple[float, float]  # the `pair_share` of the old rows and of the new

    def worth(self, column: str, old_rows: float, new_rows: float) -> Floats:
        """The numbers of separate rows that would tell as much."""
        alike, sides = self.likeness.get(column, 0.0), zip((old_rows, new_rows), self.pairs, strict=True)
        return np.array([rows / design_effect(rows, pairs, alike) for rows, pairs in sides])


def find_drift(
    reference: Reference, new: Profile, pairs: float, encoder: Encoder, target: str, classes: Sequence[Label] | None
) -> list[Drift]:
    """`pairs` is the `pair_share` of the new rows' groups. A column that must move on can only drift by its blanks."""
    old, groups = reference.profile, reference.groups
    assert old is not None
    chance = _Chance(
        math.log(3 * (len(old.present) + 1) / FALSE_ALARMS),
        dict(zip((*encoder.columns, target), groups.likeness.tolist(), strict=True)) if groups else {},
        (groups.pairs if groups else 0.0, pairs),
    )
    places = number_columns(encoder).tolist()
    names = [(encoder.name_of(at), encoder.layout.labels[at]) for at in places]
    shifts = [*_numbers(old.numbers, new.numbers, names, chance), *_features(old, new, encoder, chance)]
    if old.target is not None and new.target is not None:
        shifts += _numbers(old.target, new.target, [(target, target)], chance)
    if old.classes is not None and new.classes is not None:
        counts = _Counts(old.classes, old.classes.sum(), new.classes, new.classes.sum(), of_classes=True)
        shifts += counts.shifts(chance, lambda at: (target, f"{quote(target)} is {quote((classes or ())[at])}"))
    largest: dict[str, Drift] = {}
    for shift in sorted(shifts, key=lambda shift: -shift.size):
        if shift.of_blanks or shift.column not in reference.moving:
            largest.setdefault(shift.column, Drift(column=shift.column, text=shift.text))
    return list(largest.values())


@dataclass(frozen=True)
class _Counts:
    """How many rows have each of some properties, and out of how many."""

    old: Ints
    old_rows: Ints | int
    new: Ints
    new_rows: Ints | int
    of_classes: bool = False

    def shifts(self, chance: _Chance, name: Callable[[int], tuple[str, str]]) -> Iterator[_Shift]:
        """`name` gives a property's column, and the start of a sentence on it."""
        sizes = np.array(np.broadcast_arrays(self.old_rows, self.new_rows, self.old)[:2])
        was, now = shares = np.array([self.old, self.new]) / np.maximum(sizes, 1)
        change, effect = abs(now - was), 2 * abs(np.arcsin(np.sqrt(now)) - np.arcsin(np.sqrt(was)))
        large = (change >= LEAST_SHARE_CHANGE) & (effect >= LEAST_SHARE_EFFECT)
        if self.of_classes:  # a rare class is often what the model is for
            large |= change >= np.maximum(LEAST_CLASS_CHANGE, shares.min(axis=0))
        for at in np.flatnonzero(large & sizes.all(axis=0)).tolist():
            column, start = name(at)
            rows = chance.worth(column, *sizes[:, at].tolist())
            if rows @ (_entropy(np.average(shares[:, at], weights=rows)) - _entropy(shares[:, at])) > chance.surprise:
                # Of a level that grew and one that shrank by as much, the first says more.
                size = change[at] * (1.01 if now[at] > was[at] else 1)
                text = f"{start} in {now[at]:.0%} of rows, against {was[at]:.0%} in training"
                yield _Shift(column, size, text, start.endswith(_BLANK))


def _entropy(share: Floats) -> Floats:
    return np.asarray(-xlogy(share, share) - xlogy(1 - share, 1 - share))


def _numbers(old: Marginals, new: Marginals, names: list[tuple[str, str]], chance: _Chance) -> Iterator[_Shift]:
    """`names` holds each entry's table column and its label."""
    blank = _Counts(old.blank, old.rows, new.blank, new.rows)
    yield from blank.shifts(chance, lambda at: (names[at][0], f"{quote(names[at][0])} {_BLANK}"))
    zero = _Counts(old.zero, old.rows - old.blank, new.zero, new.rows - new.blank)
    yield from zero.shifts(chance, lambda at: (names[at][0], f"{quote(names[at][1])} is 0"))
    old_rows, new_rows = (each.rows - each.blank - each.zero for each in (old, new))
    for at in np.flatnonzero((old_rows > 0) & (new_rows > 0)).tolist():
        was, now = old.points[at], new.points[at]
        # The Kolmogorov-Smirnov bound, and what keeping only `POINTS` quantiles can add.
        rows = chance.worth(names[at][0], old_rows[at], new_rows[at])
        bound = math.sqrt(chance.surprise / 2 * (1 / rows).sum()) + 1 / POINTS
        if (distance := _distance(was, now)) > max(bound, LEAST_DISTANCE):
            where = ", where it is not 0," if old.zero[at] > old_rows[at] / 4 else ""
            text = f"{quote(names[at][1])}{where} {_change(was, now)}"
            yield _Shift(names[at][0], distance * new_rows[at] / new.rows, text)


def _distance(was: Floats, now: Floats) -> float:
    """With room for values that were stored in another precision."""
    both = np.concatenate([was, now])
    with np.errstate(over="ignore"):
        near = both + ROUNDING * np.minimum(abs(both), np.ptp(was[_MIDDLE])) + np.finfo(np.float32).eps * abs(both)
    ahead = (one.searchsorted(both, "right") - two.searchsorted(near, "right") for one, two in ((was, now), (now, was)))
    return float(max(map(np.max, ahead)) / POINTS)


def _change(was: Floats, now: Floats) -> str:
    """As a factor or a step if one of them accounts for it, and otherwise by the quartiles."""
    with np.errstate(all="ignore"):
        factor, step = float(np.median((now / was)[_MIDDLE])), float(np.median((now - was)[_MIDDLE]))
        unexplained = [abs(now - guess)[_MIDDLE].mean() for guess in (was * factor, was + step, was)]
    (old_low, old_median, old_high), (low, median, high) = (map(roughly, p[_QUARTILES].tolist()) for p in (was, now))
    medians = f"its median is {median}, against {old_median} in training"
    if factor > 0 and abs(factor - 1) >= 0.05 and unexplained[0] <= min(1.1 * unexplained[1], unexplained[2] / 3):
        return f"is {roughly(float(f'{factor:.2g}'))} times what it was: {medians}"
    if unexplained[1] < unexplained[2] / 2:
        return f"is {roughly(float(f'{abs(step):.2g}'))} {'higher' if step > 0 else 'lower'} than it was: {medians}"
    if (old_low, old_high) == (low, high):
        (old_low, old_high), (low, high) = (map(roughly, points[[0, -1]].tolist()) for points in (was, now))
        return f"is spread differently: it runs from {low} to {high}, against {old_low} to {old_high} in training"
    return f"is spread differently: its middle half is {low} to {high}, against {old_low} to {old_high} in training"


def _features(old: Profile, new: Profile, encoder: Encoder, chance: _Chance) -> Iterator[_Shift]:
    def shifts(column: str, was: Ints, now: Ints, states: Callable[[int], str]) -> Iterator[_Shift]:
        counts = _Counts(was, old.numbers.rows, now, new.numbers.rows)
        return counts.shifts(chance, lambda at: (column, f"{quote(column)} {states(at)}"))

    for feature in encoder.features:
        name, columns = feature.name, encoder.places_of(feature.name)
        if isinstance(feature, Category):
            was, now = old.levels(encoder, feature), new.levels(encoder, feature)
            # Good-Turing: new rows lack a known level as often as a training row would have, had it been left out.
            together = old.numbers.rows / chance.worth(name, old.numbers.rows, 1)[0]  # a group is left out as one
            barely_known = was[:-1][was[:-1] < 2 * together + feature.is_sparse].sum()
            was[-1] = np.clip(now[-1] * old.numbers.rows // new.numbers.rows, was[-1], was[-1] + barely_known)
            yield from shifts(name, was, now, _level_words(feature))
        elif isinstance(feature, Text):
            columns = columns[len(columns) - len(feature.words) :]  # after any that hold its meaning
            whole = np.array([MORE not in word for word in feature.words], bool)
            yield from shifts(name, old.present[columns] * whole, new.present[columns] * whole, _word_words(feature))
        elif isinstance(feature, Boolean | Date):
            yield from shifts(name, old.blank[columns[:1]], new.blank[columns[:1]], lambda _: _BLANK)
            if isinstance(feature, Boolean):
                yield from shifts(name, old.present[columns[:1]], new.present[columns[:1]], lambda _: "is true")
    first = len(old.blank)
    columns = np.arange(first, first + len(encoder.numbers.sparse))
    counts = _Counts(old.present[columns], old.numbers.rows, new.present[columns], new.numbers.rows)
    labels = encoder.layout.labels
    yield from counts.shifts(chance, lambda at: (labels[first + at], f"{quote(labels[first + at])} is above 0"))


def _level_words(category: Category) -> Callable[[int], str]:
    def words(at: int) -> str:
        if at < len(category.keys):
            return _BLANK if category.keys[at] == MISSING else f"is {quote(category.spellings[at])}"
        unseen = f"has a value that training {'rarely or ' * category.is_sparse}never saw"
        return unseen if MISSING in category.keys else f"is blank or {unseen}"

    return words


def _word_words(text: Text) -> Callable[[int], str]:
    return lambda at: f"has {quote(text.words[at])}"
