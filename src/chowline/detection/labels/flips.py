"""Labels flipped at random, seen as floors under a flexible model's out-of-fold probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, bdtrc

from chowline.core.matrix import Floats, Ints, Matrix, evenly
from chowline.core.problem import SMALLEST_AUDITED_CLASS
from chowline.hypotheses.sample import Sample
from chowline.losses.logistic import margins
from chowline.selection.calibration import Floors, calibration_rows

EVIDENCE = 4.0  # in nats: what floors must gain over a model without them
LEAST_FLOOR = 0.002  # summed over the classes; keeps the order of the labels' posteriors where no floor shows
SURE = 0.97  # the probability, apart from the floors, of an anchor row's class
FEWEST_ANCHORS = 10
UNEVEN = 1.5  # how far a class's rate of contrary labels may be from the common one
LOPSIDED_EVIDENCE = 1.5  # in nats
SIGNIFICANCE = 0.02
LEAST_DISTINCT = 0.5  # the share of rows whose cells are their own
LEAST_MOVED = 0.25  # of the scores' variance


@dataclass(frozen=True)
class Flips:
    model: Floors
    floors: Floats  # between each class's own and the common one
    is_accidental: bool  # whether the floors look more like slips of the hand than like honest chance

    @classmethod
    def fit(cls, scores: Floats, sample: Sample, rows: Ints) -> "Flips":
        rows = rows[evenly(len(rows), calibration_rows(sample))]
        scores, held = scores[rows], sample[rows].weighted(np.ones(len(rows)))
        none, shared, each = (Floors.fit(scores, held, sharing) for sharing in ("none", "shared", "each"))
        is_accidental = (
            none.nats - shared.nats > EVIDENCE
            and not _is_lopsided(shared, each)
            and _in_every_class(shared, scores, held)
            and not _is_coarse(scores, held)
        )
        shares = np.bincount(held.y.astype(np.intp), minlength=held.classes) / len(held)
        return cls(each, (each.floors + shared.floors) / 2 + LEAST_FLOOR * shares, is_accidental)

    def wrong(self, scores: Floats, y: Floats) -> tuple[Floats, Floats]:
        """The chance that each label came from the floors and is not the true class, and its depth."""
        labels = y.astype(np.intp)
        sure, floors = self.model.sure(scores)[np.arange(len(y)), labels], self.floors[labels]
        chance = floors * (1 - sure) / (floors + (1 - self.floors.sum()) * sure)
        return chance * (np.bincount(labels) >= SMALLEST_AUDITED_CLASS)[labels], -margins(scores, y)


def _is_coarse(scores: Floats, held: Sample) -> bool:
    """Whether the scores follow from a few coarse columns. Rows that are so alike honestly have unlike outcomes.

    A column of names or remarks makes every row differ, but counts only if it moves the scores.
    """
    if len(np.unique(held.x.row_hashes())) <= LEAST_DISTINCT * len(held):
        return True
    _, alike, sizes = np.unique(Matrix(held.x.dense).row_hashes(), return_inverse=True, return_counts=True)
    if len(sizes) > LEAST_DISTINCT * len(held):
        return False
    within = sum(np.sum((each - (np.bincount(alike, each) / sizes)[alike]) ** 2) for each in scores.T)
    return bool(within / (len(held) - len(sizes)) < LEAST_MOVED * scores.var(axis=0).sum())


def _is_lopsided(shared: Floors, each: Floors) -> bool:
    is_uneven = each.floors.max() > UNEVEN**2 * each.floors.min()
    return len(each.floors) == 2 and bool(is_uneven) and shared.nats - each.nats > LOPSIDED_EVIDENCE


def _in_every_class(model: Floors, scores: Floats, held: Sample) -> bool:
    """Whether the clearest rows of both classes have contrary labels at one rate.

    A rate of 6% on one side and 20% on the other is what honest outcomes give. Among many classes, honest doubt lies
    between like ones, so a floor under them all is evidence enough.
    """
    if held.classes > 2:
        return True
    rate = model.floors[0]
    for label, sure in enumerate(model.sure(scores).T):
        anchors = sure > SURE
        rows, contrary = int(anchors.sum()), int(np.count_nonzero(held.y[anchors] != label))
        honest = (1 - sure[anchors]).sum() / max(rows, 1)  # among many rows, even this share is significant
        too_few = bdtr(contrary, rows, rate / UNEVEN)
        too_many = bdtrc(contrary - 1, rows, min(rate * UNEVEN + honest, 1))
        if rows < FEWEST_ANCHORS or min(too_few, too_many) < SIGNIFICANCE:
            return False
    return True
