"""The fit's check on itself: the same hypotheses, fitted to the rows as they came."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask, evenly
from chowline.core.problem import Problem
from chowline.core.result import HeldOut
from chowline.learning.final_fit import finished_scores
from chowline.learning.judging import Judged
from chowline.losses.base import Loss
from chowline.selection.cross_validation import FOLD_ROWS
from chowline.selection.ensemble import Ensemble
from chowline.selection.splits import SplitPlan
from chowline.selection.standardise import standardised
from chowline.selection.target_scale import TargetScale

COMPARED_ROWS = 1000
CLEARLY = 3.0  # standard errors


def plain_scores(problem: Problem, plan: SplitPlan, judged: Judged, wanted: Ints) -> Floats:
    """Out of fold, for the `wanted` rows; NaN for those that were not measured."""
    plain = problem.unfiltered or problem
    if plain is problem and problem.times is None and not np.ptp(problem.weights) and judged.undoubted is not None:
        sample = replace(judged.sample, y=plain.y, weights=plain.weights)
        return finished_scores(judged.undoubted, sample, plan, plain)[wanted]
    return _in_first_folds(plain, plan, list(judged.ensemble.weights), wanted)


def _in_first_folds(plain: Problem, plan: SplitPlan, names: Sequence[str], wanted: Ints) -> Floats:
    pairs = [
        (train[evenly(len(train), FOLD_ROWS)], np.intersect1d(test, wanted))
        for train, test in plan.first(COMPARED_ROWS).pairs
    ]
    rows = np.unique(np.concatenate([wanted, *(train for train, _ in pairs)]))
    _, sample = standardised(plain, plain.weights, rows)
    own_plan = SplitPlan(tuple((rows.searchsorted(train), rows.searchsorted(test)) for train, test in pairs))
    scores = Ensemble.fit(sample, own_plan, plain.spec, names).scores
    return finished_scores(scores, sample, own_plan, plain)[rows.searchsorted(wanted)]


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
