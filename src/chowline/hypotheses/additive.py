"""Generalised additive models: a penalised curve for each column, summed or multiplied. And growth at a steady rate."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from chowline.core.result import Predictor
from chowline.hypotheses.blend import Blend
from chowline.hypotheses.linear import Linear
from chowline.hypotheses.linear_fit import LINEAR, linear_path, solve
from chowline.hypotheses.links import Exponential
from chowline.hypotheses.logs import Logs
from chowline.hypotheses.path import Choice, Step
from chowline.hypotheses.ramps import Ramps
from chowline.hypotheses.sample import Sample
from chowline.losses.base import Loss
from chowline.losses.tweedie import Tweedie
from chowline_schemas.learning import LearningSpec

RAMP_HEIGHT = 0.7  # a bend is penalised more than a slope
GROWTH = 10.0  # times the largest amount, up to which a trend goes on at its rate
MOST_ROWS = 100_000  # a few hundred weights need no more


def _multiplicative_path(
    sample: Sample, held: Sample, loss: Loss, spec: LearningSpec, growth: float = 1.0
) -> Iterator[Step]:
    amounts = _Amounts(sample, growth)
    for step in linear_path(amounts.of(sample), amounts.of(held), Tweedie(), spec, amounts.constant):
        yield replace(step, predictor=partial(amounts.predictor, step.predictor()))


def _refit_multiplicative(
    sample: Sample, loss: Loss, spec: LearningSpec, choice: Choice, growth: float = 1.0
) -> Predictor:
    amounts = _Amounts(sample, growth)
    return amounts.predictor(solve(amounts.of(sample), Tweedie(), choice.complexity, amounts.constant))


class _Amounts:
    """The target counted up from none, in units of the table's mean, at which a standardised target is 0."""

    def __init__(self, sample: Sample, growth: float) -> None:
        assert sample.zero is not None
        self.unit = -sample.zero
        y = self.of(sample).y
        self.constant = Linear(np.zeros((sample.x.width, 1)), np.log([sample.mean(y) + 1e-9]))
        self.knee = float(np.log(growth * y[sample.weights >= sample.weights.max() / 10].max() + 1e-9))

    def of(self, sample: Sample) -> Sample:
        return replace(sample, y=np.maximum(sample.y / self.unit + 1, 0))

    def predictor(self, logarithm: Predictor) -> Predictor:
        return Blend((Exponential(logarithm, self.knee),), (self.unit,), -self.unit)


ADDITIVE = replace(LINEAR, features=partial(Ramps.fit, height=RAMP_HEIGHT), most_rows=MOST_ROWS)
MULTIPLICATIVE = replace(ADDITIVE, path=_multiplicative_path, refit=_refit_multiplicative)
EXPONENTIAL = replace(
    LINEAR, path=partial(_multiplicative_path, growth=GROWTH), refit=partial(_refit_multiplicative, growth=GROWTH)
)
POWER = replace(EXPONENTIAL, features=Logs.fit)
