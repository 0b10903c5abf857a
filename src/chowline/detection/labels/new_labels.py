"""Wrong labels among new rows, judged by the model and by how it did on held-out training rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Mask, evenly
from chowline.core.stored import stored
from chowline.detection.batch import Batch
from chowline.detection.evidence import Evidence
from chowline.detection.labels.flips import EVIDENCE
from chowline.detection.labels.statements import unlearned_label_evidence
from chowline.detection.rows.label_errors import honest_likelihood
from chowline.losses.logistic import class_probabilities

RATES = np.linspace(0, 0.9, 181)  # the shares of flipped labels that are tried
MOST_ROWS = 5000
ROWS_A_BAND = 200
MOST_BANDS = 8
MARGIN = 1.5  # times the largest error among the kept rows


@stored("new_classes")
@dataclass(frozen=True)
class NewClasses:
    """Judges classes. `fit` takes held-out training rows with their scores, and no trust in the flagged ones."""

    convicted: float  # the share of training labels that were flagged
    usual: float  # the flip rate that the training rows seemed to have

    @classmethod
    def fit(cls, batch: Batch) -> "NewClasses":
        assert batch.scores is not None
        own, flipped = _likelihoods(batch.y, batch.scores)
        known = ~np.isnan(own)
        convicted = float(np.mean(batch.trust[known] < 0.5)) if known.any() else 0.0
        return cls(convicted, float(RATES[_log_likelihoods(own[known], flipped[known]).argmax()]))

    def score(self, batch: Batch) -> list[Evidence]:
        return _evidence(batch, self.suspicion)

    def suspicion(self, y: Floats, scores: Floats) -> Floats:
        own, flipped = _likelihoods(y, scores)
        rate = self._fresh_rate(y, scores)
        fresh = (rate - self.usual) * flipped / ((1 - rate) * own + rate * flipped) if rate else 0.0
        familiar = (self.convicted + 1e-6) * flipped / (own + (self.convicted + 1e-6) * flipped)
        return np.asarray(np.maximum(familiar, fresh))

    def agrees(self, y: Floats, scores: Floats) -> Mask:
        return np.asarray(class_probabilities(scores).argmax(axis=1) == y)

    def flips_from(self, classes: Mask, y: Floats, scores: Floats) -> bool:
        """Whether too many rows that look like one of `classes` have another label. No rise in those does that."""
        rows = np.flatnonzero(classes[class_probabilities(scores).argmax(axis=1)] & ~np.isnan(y))
        by_rate = _log_likelihoods(*_likelihoods(y[rows], scores[rows]))
        return bool(RATES[by_rate.argmax()] > 0 and by_rate.max() - by_rate[0] > EVIDENCE)

    def _fresh_rate(self, y: Floats, scores: Floats) -> float:
        """The share of flipped labels, if neither the usual share nor a change in the classes' sizes does as well."""
        rows = np.flatnonzero(~np.isnan(y))
        y, scores = (each[rows[evenly(len(rows), MOST_ROWS)]] for each in (y, scores))
        by_rate = _log_likelihoods(*_likelihoods(y, scores))
        if (rate := float(RATES[by_rate.argmax()])) <= self.usual:
            return 0.0
        resized = honest_likelihood(class_probabilities(scores).clip(1e-12), y.astype(np.intp))
        is_fresh = by_rate.max() > max(np.interp(self.usual, RATES, by_rate) + EVIDENCE, resized)
        return rate if is_fresh else 0.0


@stored("new_values")
@dataclass(frozen=True)
class NewValues:
    """Judges values. `fit` takes held-out training rows with their scores, and no trust in the flagged ones."""

    middles: Floats  # the median prediction of each band of rows
    errors: Floats  # (2, bands): the kept rows' largest errors, downwards and upwards

    @classmethod
    def fit(cls, batch: Batch) -> "NewValues":
        assert batch.scores is not None
        errors = batch.y - batch.scores[:, 0]
        rows = np.flatnonzero(~np.isnan(errors) & (batch.trust > 0.5))
        rows = rows[np.argsort(batch.scores[rows, 0])]
        bands = np.array_split(rows, np.clip(len(rows) // ROWS_A_BAND, 1, MOST_BANDS)) if len(rows) else []
        # Errors on one side are seldom much smaller than those on the other, whatever a few rows showed.
        sides = np.array([[-errors[band].min(), errors[band].max()] for band in bands]).reshape(-1, 2).T
        middles = np.array([np.median(batch.scores[band, 0]) for band in bands])
        return cls(middles, np.maximum(sides, sides.max(axis=0) / 3))

    def score(self, batch: Batch) -> list[Evidence]:
        return _evidence(batch, self.suspicion)

    def suspicion(self, y: Floats, scores: Floats) -> Floats:
        if not len(self.middles):
            return np.zeros(len(y))
        predicted = scores[:, 0]
        below, above = (np.interp(predicted, self.middles, side) for side in self.errors)
        with np.errstate(all="ignore"):  # a target that was fitted exactly allows no error
            allowed = MARGIN * np.where(y > predicted, above, below) + 1e-6 * abs(predicted)
            return np.asarray(1 / (1 + (allowed / abs(y - predicted)) ** 4))

    def agrees(self, y: Floats, scores: Floats) -> Mask:
        """Where the error is no larger than one that training kept."""
        return np.asarray(self.suspicion(y, scores) < 1 / (1 + MARGIN**4))


def _likelihoods(y: Floats, scores: Floats) -> tuple[Floats, Floats]:
    """Each label's probability if it is honest, and if it was flipped; NaN where the label or the scores are."""
    shares = class_probabilities(scores)
    own = np.where(np.isnan(y), np.nan, shares[np.arange(len(y)), np.nan_to_num(y).astype(np.intp)])
    return own, (1 - own) / (shares.shape[1] - 1)


def _log_likelihoods(own: Floats, flipped: Floats) -> Floats:
    rows = evenly(len(own), MOST_ROWS)
    return np.asarray(np.log(own[rows] + RATES[:, None] * (flipped - own)[rows]).sum(axis=1))


def _evidence(batch: Batch, suspect: Callable[[Floats, Floats], Floats]) -> list[Evidence]:
    if batch.scores is None or np.isnan(batch.y).all():
        return []
    suspicion = np.nan_to_num(suspect(batch.y, batch.scores)) * (batch.trust > 0.5)
    return unlearned_label_evidence(batch, batch.scores, suspicion, suspicion > 0.5)
