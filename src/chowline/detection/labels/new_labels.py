"""Wrong labels among new rows, judged by the model and by how it did on held-out training rows."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, evenly
from chowline.core.result import Reason, Verdicts
from chowline.core.stored import stored
from chowline.detection.batch import Batch
from chowline.detection.evidence import Evidence
from chowline.detection.labels.flips import EVIDENCE
from chowline.detection.labels.statements import label_evidence
from chowline.losses.logistic import class_probabilities
from chowline.selection.target_scale import predictions

RATES = np.linspace(0, 0.9, 181)  # the shares of flipped labels that are tried
MOST_ROWS = 5000
ROWS_A_BAND = 200
MOST_BANDS = 8
MARGIN = 1.5  # times the largest error among the kept rows


@stored("new_classes")
@dataclass(frozen=True)
class NewClasses:
    """`fit` takes out-of-fold scores, and no trust in the rows whose labels were flagged."""

    convicted: float  # the share of training labels that were
    usual: float  # the flip rate that the training rows seemed to have

    @classmethod
    def fit(cls, batch: Batch, rng: np.random.Generator) -> "NewClasses":
        own, flipped = _likelihoods(batch)
        known = ~np.isnan(own)
        convicted = float(np.mean(batch.trust[known] < 0.5)) if known.any() else 0.0
        return cls(convicted, float(RATES[_log_likelihoods(own[known], flipped[known]).argmax()]))

    def score(self, batch: Batch) -> list[Evidence]:
        if np.isnan(batch.y).all():
            return []
        own, flipped = _likelihoods(batch)
        known = ~np.isnan(own)
        by_rate = _log_likelihoods(own[known], flipped[known])
        rate, fresh = RATES[by_rate.argmax()], 0.0
        if rate > self.usual and by_rate.max() - np.interp(self.usual, RATES, by_rate) > EVIDENCE:
            fresh = (rate - self.usual) * flipped / ((1 - rate) * own + rate * flipped)
        familiar = (self.convicted + 1e-6) * flipped / (own + (self.convicted + 1e-6) * flipped)
        return _evidence(batch, np.maximum(familiar, fresh))


@stored("new_values")
@dataclass(frozen=True)
class NewValues:
    """`fit` takes the same."""

    middles: Floats  # the median prediction of each band of rows
    errors: Floats  # (2, bands): the kept rows' largest errors, downwards and upwards

    @classmethod
    def fit(cls, batch: Batch, rng: np.random.Generator) -> "NewValues":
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
        if batch.scores is None or not len(self.middles):
            return []
        predicted = batch.scores[:, 0]
        below, above = (np.interp(predicted, self.middles, side) for side in self.errors)
        with np.errstate(all="ignore"):  # a target that was fitted exactly allows no error
            allowed = MARGIN * np.where(batch.y > predicted, above, below) + 1e-6 * abs(predicted)
            return _evidence(batch, 1 / (1 + (allowed / abs(batch.y - predicted)) ** 4))


def _likelihoods(batch: Batch) -> tuple[Floats, Floats]:
    """Each label's probability if it is honest, and if it was flipped; NaN where the label or the scores are."""
    assert batch.scores is not None
    shares = class_probabilities(batch.scores)
    own = np.where(np.isnan(batch.y), np.nan, shares[np.arange(len(batch)), np.nan_to_num(batch.y).astype(np.intp)])
    return own, (1 - own) / (shares.shape[1] - 1)


def _log_likelihoods(own: Floats, flipped: Floats) -> Floats:
    rows = evenly(len(own), MOST_ROWS)
    return np.asarray(np.log(own[rows] + RATES[:, None] * (flipped - own)[rows]).sum(axis=1))


def _evidence(batch: Batch, suspicion: Floats) -> list[Evidence]:
    assert batch.scores is not None
    suspicion = np.nan_to_num(suspicion) * (batch.trust > 0.5)
    flagged, expected = suspicion > 0.5, predictions(batch.scores, len(batch.classes or ()))
    verdicts = Verdicts(suspicion, flagged * Reason.WRONG_LABEL, flagged, expected, np.zeros(len(batch), np.intp))
    return label_evidence(verdicts, batch, np.arange(len(batch)), {})
