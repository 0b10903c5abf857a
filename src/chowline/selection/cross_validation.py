"""Choosing a hypothesis's complexity, and scoring rows by fits that did not see them."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from chowline.core.matrix import Floats, Ints, evenly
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

Rivals: TypeAlias = Sequence[Future[float]]  # the errors of other hypotheses, which may still be running


@dataclass(frozen=True)
class Validated:
    hypothesis: Hypothesis
    features: FeatureMap | None
    choice: Choice
    scores: Floats  # one a row of the sample; NaN where the plan tests none

    def refit(self, sample: Sample, loss: Loss, spec: LearningSpec, is_current: bool) -> Predictor:
        rows = _prepared(sample.thinned(self.hypothesis.most_rows), self.features)
        choice = replace(self.choice, is_current=is_current)
        return _mapped(self.hypothesis.refit(rows, loss, spec, choice), self.features)

    def again(self, sample: Sample, plan: SplitPlan, loss: Loss, spec: LearningSpec) -> "Validated":
        """For the same rows with new labels: each fold goes on from its own fit, with no search."""
        scores, predictors = self.scores.copy(), []
        for (train, test), start in zip(plan.pairs, self.choice.predictors, strict=True):
            rows = _prepared(_learned_from(sample, train, self.hypothesis), self.features)
            predictors.append(self.hypothesis.refit(rows, loss, spec, replace(self.choice, predictors=[start])))
            scores[test] = _mapped(predictors[-1], self.features).scores(sample.x[test])
        return replace(self, choice=replace(self.choice, predictors=predictors), scores=scores)


def cross_validate(
    hypothesis: Hypothesis, sample: Sample, plan: SplitPlan, loss: Loss, spec: LearningSpec, rivals: Rivals = ()
) -> Validated:
    """All folds walk their paths in step, and stop where their summed error is least.

    A slow hypothesis also stops once it cannot come near the least error of its `rivals`.
    """
    features = None if hypothesis.features is None else hypothesis.features(sample)
    scores = np.full((len(sample), sample.outputs), np.nan, np.float32)

    def begin(fold: int) -> tuple[Iterator[Step], float]:
        train, test = plan.pairs[fold]
        rows = _prepared(_learned_from(sample, train, hypothesis), features)
        held = _prepared(sample[test[evenly(len(test), TUNING_ROWS)]], features)
        return hypothesis.path(rows, held, loss, spec.model_copy(update={"seed": spec.seed + fold})), held.weights.sum()

    def finish(fold: int) -> Predictor:
        predictor, (_, test) = best[fold].predictor(), plan.pairs[fold]
        scores[test] = _mapped(predictor, features).scores(sample.x[test])
        return predictor

    folds = range(len(plan.pairs))
    is_worth_threads = len(plan.pairs[0][0]) * sample.x.dense.shape[1] * sample.outputs >= hypothesis.threaded_cells
    with side_by_side(len(folds) if is_worth_threads else 1) as each_of:
        paths, shares = zip(*each_of(begin, folds), strict=True)
        in_step = iter(lambda: list(each_of(lambda path: next(path, None), paths)), [None] * len(paths))
        best = _best_steps(in_step, shares, hypothesis.patience, rivals, LEAST_ERROR * (1 if sample.classes else 0.02))
        predictors = list(each_of(finish, folds))
    return Validated(hypothesis, features, Choice(best[0].complexity, predictors, len(plan.pairs[0][0])), scores)


def _best_steps(
    in_step: Iterable[list[Step]], shares: Sequence[float], patience: int, rivals: Rivals, least_gain: float
) -> list[Step]:
    """While a rival is still running the search goes on, and is afterwards cut back to where it would have stopped."""
    best: list[Step] = []
    lowest, waited = np.inf, 0
    exits: list[tuple[float, list[Step]]] = []  # at each step, the rival's error below which the search is hopeless
    for done, steps in enumerate(in_step):
        error = np.average([step.error for step in steps], weights=np.add(shares, 1e-9))
        waited += 1
        hope = error - STEPS_AHEAD * (lowest - error)
        if not best or error < lowest * (1 - LEAST_GAIN) - least_gain:
            best, lowest, waited = steps, error, 0
        if patience > 1 and done >= patience:
            exits.append((hope / NEAR_RIVAL, best))
        if waited >= patience or _first_exit(exits, [each for each in rivals if each.done()]):
            break
    return _first_exit(exits, rivals) or best


def _first_exit(exits: list[tuple[float, list[Step]]], rivals: Rivals) -> list[Step] | None:
    return next((best for bound, best in exits if any(each.result() < bound for each in rivals)), None)


def _learned_from(sample: Sample, train: Ints, hypothesis: Hypothesis) -> Sample:
    return sample[train[evenly(len(train), min(hypothesis.most_rows, FOLD_ROWS))]]


def _prepared(sample: Sample, features: FeatureMap | None) -> Sample:
    return sample if features is None else replace(sample, x=features.apply(sample.x), indicators=())


def _mapped(predictor: Predictor, features: FeatureMap | None) -> Predictor:
    return predictor if features is None else Mapped(features, predictor)
