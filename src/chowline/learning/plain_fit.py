"""The fit's check on itself: the same hypotheses, fitted to the rows as they came."""

from collections.abc import Sequence

import numpy as np

from chowline.core.matrix import Floats, Mask
from chowline.core.problem import Problem
from chowline.core.result import HeldOut
from chowline.losses.base import Loss
from chowline.selection.ensemble import Ensemble
from chowline.selection.splits import SplitPlan
from chowline.selection.standardise import standardised
from chowline.selection.target_scale import TargetScale, never_negative

COMPARED_ROWS = 1000
CLEARLY = 3.0  # standard errors


def plain_scores(problem: Problem, plan: SplitPlan, names: Sequence[str]) -> Floats:
    """Out of fold, for the plan's first folds; NaN for the other rows."""
    plain = problem.unfiltered or problem
    _, sample = standardised(plain, plain.weights)
    scores = Ensemble.fit(sample, plan.first(COMPARED_ROWS), problem.spec, names).scores
    return np.maximum(scores, 0) if problem.spec.hypothesis == "auto" and never_negative(sample) else scores


def is_clearly_better(held_out: HeldOut, problem: Problem, kept: Mask, loss: Loss) -> bool:
    """Whether the plain fit has less loss on the kept rows, by a paired test."""
    among = kept[held_out.rows] & ~np.isnan(held_out.plain_scores[:, 0])
    y, scores = problem.y[held_out.rows[among]], [held_out.scores[among], held_out.plain_scores[among]]
    if len(y) < 2:
        return False
    if not problem.classes:
        y, *scores = map(TargetScale.of_median(y).standardised, (y, *scores))
    gains = (loss.errors(scores[0], y) - loss.errors(scores[1], y)) * problem.weights[held_out.rows[among]]
    return bool(gains.mean() > CLEARLY * gains.std() / np.sqrt(len(gains)))
