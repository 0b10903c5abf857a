"""From a cross-validated ensemble to the model that is stored."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from chowline.core.matrix import Floats, evenly
from chowline.core.problem import Problem
from chowline.core.result import Predictor
from chowline.hypotheses.blend import Blend
from chowline.hypotheses.linear import Linear
from chowline.hypotheses.links import NonNegative
from chowline.hypotheses.sample import Sample
from chowline.selection.calibration import Floors, calibration_rows
from chowline.selection.ensemble import Ensemble
from chowline.selection.splits import SplitPlan
from chowline.selection.target_scale import never_negative
from chowline_schemas.learning import LearningSpec

FLOOR_EVIDENCE = 2.0  # in nats, beyond one for each floor
MOST_BALANCED_ROWS = 100_000  # in a longer table the total is already right


@dataclass(frozen=True)
class FinalFit:
    predictor: Predictor  # of standardised rows
    scores: Floats  # out of fold, with the same last steps; NaN where the plan tests none


def final_fit(problem: Problem, sample: Sample, plan: SplitPlan, ensemble: Ensemble, believed: Floats) -> FinalFit:
    """`believed` holds the rows' weights in calibrating probabilities."""
    predictor = ensemble.refit(sample, problem.spec)
    must_add_up = problem.spec.hypothesis == "auto" and ensemble.loss.predicts == "mean"
    if must_add_up and len(sample) <= MOST_BALANCED_ROWS and not isinstance(predictor, Linear):
        predictor = _balanced(predictor, sample, never_negative(sample))
    scores, around = _last_step(ensemble.scores, sample, believed, plan, problem.spec)
    return FinalFit(around(predictor), scores)


def finished_scores(scores: Floats, sample: Sample, plan: SplitPlan, spec: LearningSpec) -> Floats:
    """Out-of-fold scores with the last step that a final fit to these rows would have."""
    return _last_step(scores, sample, sample.weights, plan, spec)[0]


def _last_step(
    scores: Floats, sample: Sample, believed: Floats, plan: SplitPlan, spec: LearningSpec
) -> tuple[Floats, Callable[[Predictor], Predictor]]:
    """The scores after it, and what gives a predictor the same step."""
    if spec.hypothesis == "auto":
        if floors := _floors(scores, sample, believed, plan):
            return floors.link(scores), floors.around
        if never_negative(sample):
            return np.maximum(scores, 0), NonNegative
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


def _balanced(predictor: Predictor, sample: Sample, is_amount: bool) -> Predictor:
    """Shifted so that the predictions for the training rows add up to their targets."""
    assert isinstance(predictor, Blend)
    kept = sample[sample.weights > 0]
    predicted, shift = predictor.scores(kept.x)[:, 0], 0.0
    for _ in range(4 if is_amount else 1):
        shift += kept.mean(kept.y - np.maximum(predicted + shift, 0 if is_amount else -np.inf))
    return replace(predictor, offset=predictor.offset + shift)
