"""Pockets: regions in which the rows that contradict the trend are the rule.

Accidents strike rows one by one, so nothing in a row's cells says that it will be a suspect. Where trees can predict
that out of fold, the suspects agree with each other: they are a true exception, or an adversary's work.
"""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask, Matrix
from chowline.hypotheses.sample import Sample
from chowline.hypotheses.screening import strongest_dense
from chowline.hypotheses.trees import TREES
from chowline.losses.logistic import Logistic, probabilities
from chowline.selection.cross_validation import cross_validate
from chowline.selection.splits import SplitPlan
from chowline_schemas.learning import LearningSpec

FEWEST_SUSPECTS = 6
MOST_POCKET_ROWS = 12_000
MOST_COLUMNS = 16
FOLDS = 3
STEPS = 8  # of the trees' path; a rough rate will do
LEAST_RATE = 0.25  # of suspects in a pocket
ABOVE_BACKGROUND = 2.5  # how many times the rate elsewhere


@dataclass(frozen=True)
class Pockets:
    inside: Mask
    isolation: Floats  # the share of the suspects around each row that the rate elsewhere explains

    @classmethod
    def find(cls, sample: Sample, trend: Floats, suspect: Mask, rows: Ints, seed: int) -> "Pockets":
        """`trend` holds the robust linear model's scores, and `rows` those to learn from."""
        if np.count_nonzero(suspect[rows]) < FEWEST_SUSPECTS:
            return cls(np.zeros(len(sample), bool), np.ones(len(sample)))
        few = replace(sample[rows], y=suspect[rows] * 1.0, weights=np.ones(len(rows)), classes=2, indicators=())
        columns = strongest_dense(few, np.arange(few.x.dense.shape[1]), MOST_COLUMNS)
        along = trend if trend.shape[1] == 1 else np.column_stack([trend.max(axis=1), trend.argmax(axis=1)])
        x = Matrix(np.hstack([sample.x.dense[:, columns], along], dtype=np.float32), sample.x.sparse)
        brief = replace(TREES, path=lambda *given: islice(TREES.path(*given), STEPS))
        plan = SplitPlan.covering(few.y, 2, None, seed, FOLDS)
        validated = cross_validate(brief, replace(few, x=x[rows]), plan, Logistic(), LearningSpec(seed=seed))
        scores = np.empty((len(sample), 1))
        if len(rows) < len(sample):
            scores[:] = validated.choice.predictors[0].scores(x)
        scores[rows] = validated.scores
        rate = probabilities(scores)[:, 0]
        inside = rate > max(LEAST_RATE, ABOVE_BACKGROUND * float(np.median(rate)))
        background = suspect[rows][~inside[rows]].mean() + 1 / len(rows)
        return cls(inside, np.where(inside, 0, np.minimum(ABOVE_BACKGROUND * background / rate, 1)))
