"""Scoring rows by fits that did not see them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chowline.core.matrix import Floats, Ints
from chowline.hypotheses.registry import HYPOTHESES
from chowline.hypotheses.sample import Fit, Sample
from chowline.losses.base import Loss
from chowline_schemas.learning import LearningSpec

TUNING_ROWS = 1000  # once this many rows have been held out, later folds reuse the complexity found
LONG_TABLE = 20_000  # past this many rows, one held-out part is enough
MOST_HELD_OUT = 10_000


@dataclass(frozen=True)
class Folds:
    rows: Ints  # all that take part
    parts: tuple[Ints, ...]  # each is held out in turn

    @classmethod
    def covering(cls, y: Floats, rows: Ints, rng: np.random.Generator) -> "Folds":
        """Hold out every row once. Small tables get more folds, since each row left out matters more."""
        return cls(rows, _dealt(y, rows, 3 if len(rows) > 1000 else 5 if len(rows) > 100 else 10, rng))

    @classmethod
    def single(cls, y: Floats, rng: np.random.Generator) -> "Folds":
        """Hold out one small part of a long table."""
        rows = np.arange(len(y))
        return cls(rows, _dealt(y, rows, max(15, len(y) // MOST_HELD_OUT), rng)[-1:])

    @cached_property
    def held(self) -> Ints:
        return np.concatenate(self.parts)

    def first(self, rows: int) -> "Folds":
        """The first folds, enough to hold out this many rows."""
        return Folds(self.rows, self.parts[: 1 + np.searchsorted(np.cumsum([len(p) for p in self.parts]), rows)])


@dataclass(frozen=True)
class Validated:
    name: str
    fit: Fit  # the first fold's predictor, with the complexity that the folds agree on
    scores: Floats  # for `Folds.held`


def validate(
    name: str,
    sample: Sample,
    folds: Folds,
    loss: Loss,
    spec: LearningSpec,
    warm_start: Fit | None = None,
    tune: bool = True,
) -> Validated:
    scores, complexities, first, seen = [], [], None, 0
    for part in folds.parts:
        held, tuning = sample[part], tune and seen < TUNING_ROWS
        fit = HYPOTHESES[name](_without(sample, folds.rows, part), loss, spec, warm_start, held if tuning else None)
        scores.append(fit.predictor.scores(held.x))
        first, seen = first or fit, seen + len(part)
        if tuning:
            complexities.append(fit.complexity)
            warm_start = Fit(first.predictor, float(np.exp(np.mean(np.log(complexities)))))
    assert first is not None
    return Validated(name, warm_start if tune and warm_start else first, np.vstack(scores))


def _dealt(y: Floats, rows: Ints, count: int, rng: np.random.Generator) -> tuple[Ints, ...]:
    """Parts that each hold their share of every class, or of every range of the target."""
    shuffled = rng.permutation(rows)
    ordered = shuffled[np.argsort(y[shuffled], kind="stable")]
    return tuple(np.sort(ordered[part::count]) for part in range(min(count, len(rows))))


def _without(sample: Sample, rows: Ints, part: Ints) -> Sample:
    chosen = np.zeros(len(sample), bool)
    chosen[rows], chosen[part] = True, False
    # Copying most of a long table costs more than carrying a few rows of weight zero.
    return sample.weighted(sample.weights * chosen) if chosen.mean() > 0.92 else sample[chosen]
