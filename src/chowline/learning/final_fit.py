"""From a cross-validated ensemble to the model that is stored."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from chowline.core.matrix import Floats, evenly
from chowline.core.problem import Problem
from chowline.core.result import Predictor
from chowline.hypotheses.blend import Blend, blended
from chowline.hypotheses.linear import Linear
from chowline.hypotheses.links import Clipped
from chowline.hypotheses.sample import Sample
from chowline.selection.calibration import Floors, calibration_rows
from chowline.selection.ensemble import Ensemble
from chowline.selection.splits import SplitPlan
from chowline.selection.target_scale import Limits, limits_of

FLOOR_EVIDENCE = 2.0  # in nats, beyond one for each floor
MOST_BALANCED_ROWS = 100_000  # in a longer table the total is already right


@dataclass(frozen=True)
class FinalFit:
    predictor: Predictor  # of standardised rows
    scores: Floats  # out of fold, with the same last steps; NaN where the plan tests none
    limits: Limits


def final_fit(problem: Problem, sample: Sample, plan: SplitPlan, ensemble: Ensemble, believed: Floats) -> FinalFit:
    """`believed` holds the rows' weights in calibrating probabilities."""
    predictor, scores = ensemble.refit(sample, plan, problem.spec), ensemble.scores
    limits, is_auto = limits_of(sample, problem.times), problem.spec.hypothesis == "auto"
    if ensemble.loss.predicts == "mean":
        if is_auto and len(sample) <= MOST_BALANCED_ROWS and not isinstance(predictor, Linear):
            predictor = _balanced(predictor, sample, limits)
        if problem.most_loading:
            factor, shift = _loading(predictor, sample, problem, is_amount=is_auto and limits[0] >= 0)
            predictor, scores = blended([predictor], [factor], shift), factor * scores + shift
    scores, around = _last_step(scores, sample, believed, plan, problem)
    return FinalFit(around(predictor), scores, limits)


def finished_scores(scores: Floats, sample: Sample, plan: SplitPlan, problem: Problem) -> Floats:
    """Out-of-fold scores with the last step that a final fit to these rows would have."""
    return _last_step(scores, sample, sample.weights, plan, replace(problem, times=None))[0]


def _last_step(
    scores: Floats, sample: Sample, believed: Floats, plan: SplitPlan, problem: Problem
) -> tuple[Floats, Callable[[Predictor], Predictor]]:
    """The scores after it, and what gives a predictor the same step."""
    if problem.spec.hypothesis == "auto":
        if floors := _floors(scores, sample, believed, plan):
            return floors.link(scores), floors.around
        if np.isfinite(limits := limits_of(sample, problem.times)).any():
            return scores.clip(*limits), lambda predictor: Clipped(predictor, *limits)
    return scores, lambda predictor: predictor


def _floors(scores: Floats, sample: Sample, believed: Floats, plan: SplitPlan) -> Floors | None:
    """Always where rows that the fit left out are partly believed, since only floors then give them any chance."""
    if not sample.classes or sample.y.ndim == 2:
        return None
    rows = plan.tested[evenly(len(plan.tested), calibration_rows(sample))]
    held = sample.weighted(believed)[rows]
    without, floors = (Floors.fit(scores[rows], held, sharing) for sharing in ("none", "each"))
    is_hedged = bool((believed > 2 * sample.weights).any())
    return floors if is_hedged or without.nats - floors.nats > FLOOR_EVIDENCE + sample.classes else None


def _balanced(predictor: Predictor, sample: Sample, limits: Limits) -> Predictor:
    """Shifted so that the predictions for the training rows add up to their targets."""
    assert isinstance(predictor, Blend)
    kept = sample[sample.weights > 0]
    predicted, shift = predictor.scores(kept.x)[:, 0], 0.0
    for _ in range(4 if np.isfinite(limits).any() else 1):
        shift += kept.mean(kept.y - np.clip(predicted + shift, *limits))
    return replace(predictor, offset=predictor.offset + shift)


def _loading(predictor: Predictor, sample: Sample, problem: Problem, is_amount: bool) -> tuple[float, float]:
    """The factor or the shift that adds back, up to its bound, what the rows of less influence hold beyond the fit."""
    heavy = sample[problem.influence < 1]
    held_back = heavy.weights * (1 / problem.influence[problem.influence < 1] - 1)
    predicted = predictor.scores(heavy.x)[:, 0]
    excess = float(np.clip(held_back @ (heavy.y - predicted), -problem.most_loading, problem.most_loading))
    if is_amount:
        return 1 + excess / float(sample.weights @ sample.y + held_back @ predicted.clip(0)), 0.0
    return 1.0, excess / float(sample.weights.sum() + held_back.sum())
