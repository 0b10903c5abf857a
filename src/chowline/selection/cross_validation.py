"""Choosing a hypothesis's complexity, and scoring rows by fits that did not see them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from chowline.core.matrix import Floats, evenly
from chowline.core.result import Predictor
from chowline.core.threads import side_by_side
from chowline.hypotheses.mapped import FeatureMap, Mapped
from chowline.hypotheses.path import Choice, Hypothesis, Step
from chowline.hypotheses.sample import Sample
from chowline.losses.base import Loss
from chowline.selection.splits import SplitPlan
from chowline_schemas.learning import LearningSpec

FOLD_ROWS = 100_000  # the most that a fold learns from; only the final fit sees all of a longer table
TUNING_ROWS = 10_000  # of each fold
LEAST_GAIN = 5e-4  # a step must lower the error by this share
NEAR_RIVAL = 1.08
STEPS_AHEAD = 6  # what is left to gain, in multiples of the last gain
LEAST_ERROR = 1e-4  # a gain below this is none; an exact fit would otherwise gain for ever


@dataclass(frozen=True)
class Validated:
    hypothesis: Hypothesis
    features: FeatureMap | None
    choice: Choice
    scores: Floats  # one a row of the sample; NaN where the plan tests none

    def refit(self, sample: Sample, loss: Loss, spec: LearningSpec) -> Predictor:
        rows = _prepared(sample.thinned(self.hypothesis.most_rows), self.features)
        return _mapped(self.hypothesis.refit(rows, loss, spec, self.choice), self.features)


def cross_validate(
    hypothesis: Hypothesis, sample: Sample, plan: SplitPlan, loss: Loss, spec: LearningSpec, rival: float = np.inf
) -> Validated:
    """All folds walk their paths in step, and stop where their summed error is least.

    A slow hypothesis also stops once it cannot come near the error of its `rival`.
    """
    features = None if hypothesis.features is None else hypothesis.features(sample)
    paths, shares = [], []
    for fold, (train, test) in enumerate(plan.pairs):
        rows = _prepared(sample[train[evenly(len(train), min(hypothesis.most_rows, FOLD_ROWS))]], features)
        held = _prepared(sample[test[evenly(len(test), TUNING_ROWS)]], features)
        paths.append(hypothesis.path(rows, held, loss, spec.model_copy(update={"seed": spec.seed + fold})))
        shares.append(held.weights.sum() + 1e-9)

    is_worth_threads = len(plan.pairs[0][0]) * sample.x.dense.shape[1] * sample.outputs >= hypothesis.threaded_cells
    with side_by_side(len(paths) if is_worth_threads else 1) as each_of:
        in_step = iter(lambda: list(each_of(lambda path: next(path, None), paths)), [None] * len(paths))
        best = _best_steps(in_step, shares, hypothesis.patience, rival, LEAST_ERROR * (1 if sample.classes else 0.02))

    predictors = [step.predictor() for step in best]
    scores = np.full((len(sample), sample.outputs), np.nan, np.float32)
    for predictor, (_, test) in zip(predictors, plan.pairs, strict=True):
        scores[test] = _mapped(predictor, features).scores(sample.x[test])
    return Validated(hypothesis, features, Choice(best[0].complexity, predictors, len(plan.pairs[0][0])), scores)


def _best_steps(
    in_step: Iterable[list[Step]], shares: list[float], patience: int, rival: float, least_gain: float
) -> list[Step]:
    best: list[Step] = []
    lowest, waited = np.inf, 0
    for done, steps in enumerate(in_step):
        error = np.average([step.error for step in steps], weights=shares)
        waited += 1
        is_hopeless = patience > 1 and error - STEPS_AHEAD * (lowest - error) > NEAR_RIVAL * rival
        if not best or error < lowest * (1 - LEAST_GAIN) - least_gain:
            best, lowest, waited = steps, error, 0
        if waited >= patience or (is_hopeless and done >= patience):
            break
    return best


def _prepared(sample: Sample, features: FeatureMap | None) -> Sample:
    return sample if features is None else replace(sample, x=features.apply(sample.x), indicators=())


def _mapped(predictor: Predictor, features: FeatureMap | None) -> Predictor:
    return predictor if features is None else Mapped(features, predictor)
