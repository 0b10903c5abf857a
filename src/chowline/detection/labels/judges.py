"""The judges of labels, one for each threat. Each gives an opinion before any flexible fit, and again after each."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from chowline.core.matrix import Floats, Mask, evenly
from chowline.detection.labels.flips import Flips
from chowline.detection.labels.noise import Noise
from chowline.detection.labels.pockets import MOST_POCKET_ROWS, Pockets
from chowline.detection.labels.suspects import Suspects
from chowline.hypotheses.sample import Sample
from chowline.losses.base import Loss
from chowline.selection.ensemble import STACKING_ROWS
from chowline.selection.stacking import stacking_weights
from chowline.selection.target_scale import TargetScale

HARMLESS_SHIFT = 0.02  # of the targets' total
FEWEST_ERRORS, LEAST_ERROR_SHARE = 10, 0.005
MOST_ERROR_SHARE = 0.2
SLIGHT = 0.5  # of the targets' spread: a smaller error does a model no harm
MILD = 0.5  # of the doubt in rows that are spared, which ranks them but makes no finding
GROSS = 6.0  # in flat contradictions
TWO_SIDED = 0.25  # the least share of the errors on each side


@dataclass(frozen=True)
class Opinion:
    bad: Floats  # the chance that each label is wrong, as far as the evidence can convict
    doubt: Floats  # that chance, were the rows that honesty could explain wrong too
    depth: Floats  # how flatly the label is contradicted; orders rows of equal chance
    truth: Floats | None = None  # rows × classes: the chance of each true class, if a review taught that

    @classmethod
    def of(cls, bad: Floats) -> "Opinion":
        return cls(bad, bad, np.zeros(len(bad)))


@dataclass(frozen=True)
class Case:
    """What the judges are given."""

    sample: Sample  # every row, with the labels as written
    usable: Mask  # the rows whose cells are sound enough for their labels to be judged
    noise: Noise
    suspects: Suspects
    loss: Loss
    is_annotated: bool  # whether each row has one right answer, so that no label can honestly surprise


class ThreatJudge(Protocol):
    def first(self) -> Opinion: ...

    def again(self, earlier: Opinion, scores: Floats, weights: Floats) -> Opinion:
        """`scores` are out of fold, from a fit in which the rows had these `weights`."""


@dataclass(frozen=True)
class AgainstAdversary:
    """Whatever contradicts the robust linear model is left out, until a fit of the other rows speaks for it."""

    case: Case

    def first(self) -> Opinion:
        return Opinion.of(self.case.suspects.bad)

    def again(self, earlier: Opinion, scores: Floats, weights: Floats) -> Opinion:
        """By the fit's scores and the robust linear model's, weighed by how well each fits the trusted rows.

        A value that was left out is judged by the fit alone, which it cannot have bent.
        """
        case, noise = self.case, self.case.noise.final()
        both, few = [noise.from_model(scores), case.suspects.scores], evenly(len(scores), STACKING_ROWS)
        held = replace(case.sample, y=noise.y, weights=weights)[few]
        shares = stacking_weights([each[few] for each in both], held, case.loss)
        rows = np.flatnonzero(case.usable)
        joint, noise = np.tensordot(shares, [each[rows] for each in both], 1), noise[rows]
        if not case.sample.classes:
            joint = np.where((weights[rows] == 0)[:, None], both[0][rows], joint)
        weighing = noise.judge(joint, earlier.doubt[rows])
        weighing = noise.judge(joint, weighing.bad, weighing.inverse_temperature)
        bad, depth = np.zeros((2, len(scores)))
        bad[rows], depth[rows] = noise.confirm(joint, weighing), weighing.depth
        return Opinion(bad, bad, depth)


@dataclass
class ValueAccidents:
    """A wrong value stands alone, beyond the tail. It is convicted only if that cannot cost an honest table much."""

    case: Case
    is_variation: bool = False  # whether any fit has found so many errors that they are how the target varies

    def first(self) -> Opinion:
        suspects = self.case.suspects
        return self._tempered(Opinion.of(suspects.bad), suspects.expected)

    def again(self, earlier: Opinion, scores: Floats, weights: Floats) -> Opinion:
        opinion, y = AgainstAdversary(self.case).again(earlier, scores, weights), self.case.sample.y
        # Beside a cliff it is the flexible fit that errs, and the robust linear model speaks for the row.
        is_near_the_line = abs(y - self.case.suspects.expected) < abs(y - scores[:, 0]) / 2
        bad = opinion.bad * ~is_near_the_line
        # The flexible fit has places of its own where it errs, in which its suspects can be foreseen.
        usable, trend = np.flatnonzero(self.case.usable), self.case.noise.from_model(scores)
        pockets = Pockets.find(self.case.sample, trend, bad > 0.5, usable[evenly(len(usable), MOST_POCKET_ROWS)], 0)
        tempered = self._tempered(replace(opinion, bad=bad * pockets.isolation), scores[:, 0])
        return replace(tempered, doubt=np.maximum(tempered.doubt, MILD * bad))

    def _tempered(self, opinion: Opinion, expected: Floats) -> Opinion:
        suspects, y = self.case.suspects, self.case.sample.y
        doubt = opinion.bad * suspects.pockets.isolation
        alone = doubt > 0.5
        # Every real table has a few surprises, so where there are only a few they must be gross.
        is_common = np.count_nonzero(alone) >= max(FEWEST_ERRORS, LEAST_ERROR_SHARE * len(y))
        self.is_variation |= bool(alone.mean() > MOST_ERROR_SHARE)
        matters = abs(y - expected) > SLIGHT * TargetScale.of_median(y).scale
        errors = alone & matters & (is_common | (opinion.depth > GROSS)) & (not self.is_variation)
        convicted = alone & matters if self.case.is_annotated else errors & self._keeps_the_total(errors, expected)
        bad = np.where(suspects.cluster_size > 0, suspects.bad * matters, doubt * convicted)
        return Opinion(bad, np.maximum(bad, doubt), opinion.depth)

    def _keeps_the_total(self, rows: Mask, expected: Floats) -> bool:
        """Rare large outcomes look just like errors, and predictions must add up to them."""
        y = self.case.sample.y
        if self.case.loss.predicts == "median" or not rows.any():
            return True
        size = abs(y).max()
        errors = y[rows] / size - expected[rows] / size
        above = errors.clip(0).sum() / (abs(errors).sum() + 1e-300)
        if len(errors) >= FEWEST_ERRORS and TWO_SIDED < above < 1 - TWO_SIDED:
            return True
        return bool(abs(errors.sum()) <= HARMLESS_SHIFT * abs(y / size).sum())


@dataclass
class ClassAccidents:
    """A wrong label turns up at a steady rate among rows that a flexible model of all the rows is sure of."""

    case: Case
    convicts: bool | None = None  # decided by the first fit, which no verdict on single rows has shaped

    def first(self) -> Opinion:
        return Opinion.of(self.case.suspects.bad * (self.case.suspects.cluster_size > 0))

    def again(self, earlier: Opinion, scores: Floats, weights: Floats) -> Opinion:
        clustered = self.first().bad
        flips = Flips.fit(scores, self.case.sample, np.flatnonzero(self.case.usable & (clustered == 0)))
        if self.convicts is None:
            self.convicts = flips.is_accidental or self.case.is_annotated
        doubt, depth = flips.wrong(scores, self.case.sample.y)
        doubt = np.maximum(doubt * self.case.usable, clustered)
        bad = doubt * ~self.case.suspects.pockets.inside if self.convicts else 0 * doubt
        return Opinion(np.maximum(bad, clustered), doubt, depth)
