"""How a source's labels go wrong, and how well the honest accounts of them do instead.

    p(y | x, source) = Σₖ p(k | x) Tₖᵧ, with T = (1 − ρ) I + ρ Q.

EM fits T. A label is drawn anew with chance ρ, from a distribution Q that may depend on the truth. The source is
convicted if this is far likelier than each honest account: other base rates or another mean, p(y | x) wᵧ; a larger
variance; for a quantity, another slope; one more cause of a class, where labels are seen to move only one way; and
another rule, which its own cells would predict. If it is only about as likely, the finding is disputed. A quantity can
be spread in any way in rows that also differ in their other cells, or in one of only two levels, so there the errors
must gain half a nat a row.
"""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints
from chowline.detection.rows.target_bins import TargetBins

EM_STEPS = 40
SCALING_STEPS = 25
PRIOR_ROWS = 4.0
PARSIMONY = 0.03  # of rates that explain the labels about equally well, EM is nudged to the lowest
SURELY = 0.9
TELLING_ROWS = 4


@dataclass(frozen=True)
class LabelErrors:
    """With chance `rate` a label is drawn anew: for a true bin k, from the row `redrawn[k]`."""

    rate: float
    redrawn: Floats

    @property
    def confusion(self) -> Floats:
        """The chance of each written bin (column), given the true one (row)."""
        return (1 - self.rate) * np.eye(len(self.redrawn)) + self.rate * self.redrawn

    def likelihood_ratio(self, probabilities: Floats, labels: Ints) -> Floats:
        """p(y | x, source) / p(y | x), where `probabilities` holds p(bin | x)."""
        return np.asarray(
            (probabilities * self.confusion.T[labels]).sum(axis=1) / probabilities[np.arange(len(labels)), labels]
        )

    def wrong(self, probabilities: Floats, labels: Ints, bins: TargetBins) -> Floats:
        """The posterior of each label's being wrong. A class that is drawn anew can be right by luck."""
        right = 1 - self.rate if bins.ordered else self.confusion[labels, labels]
        return np.clip(1 - right / self.likelihood_ratio(probabilities, labels), 0, 1)

    def weights(self, probabilities: Floats, labels: Ints, bins: TargetBins) -> Floats:
        """Importance weights, under which the labels follow p(y | x) again, times the signal that they have kept.

        Without that factor, labels drawn at random would teach the model nothing but `probabilities`.
        """
        codes = bins.codes - bins.shares @ bins.codes
        signal = bins.shares @ (codes * (self.confusion @ codes)).sum(axis=1) / (bins.shares @ (codes**2).sum(axis=1))
        weights = np.clip(signal / self.likelihood_ratio(probabilities, labels), 0, 1)
        # A wrong quantity can be so far off that even a small weight moves the mean.
        return np.where(bins.ordered & (self.wrong(probabilities, labels, bins) > SURELY), 0, weights)


def fit_errors(probabilities: Floats, labels: Ints, bins: TargetBins) -> tuple[LabelErrors, float]:
    """By EM, with the log-likelihood. Each row is scored without its own counts, so free parameters gain nothing.

    Errors may depend on the true class, or on the half of its range in which a quantity truly lies.
    """
    kinds = np.eye(2)[(bins.normal_scores > 0).astype(int)] if bins.ordered else np.eye(len(bins))
    own, of_kind, written = (
        probabilities[np.arange(len(labels)), labels],
        probabilities @ kinds,
        np.eye(len(bins))[labels],
    )
    rate, blame = 0.5, of_kind / 2  # for each row and kind of truth, the chance that it was redrawn from that
    for _ in range(EM_STEPS):
        counts = blame.T @ written
        pooled = (counts.sum(axis=0) + bins.shares) / (counts.sum() + 1)
        pooled_by_row = (counts.sum(axis=0)[labels] - blame.sum(axis=1) + bins.shares[labels]) / (counts.sum() + 1)
        others = (counts.T[labels] - blame + PRIOR_ROWS * pooled_by_row[:, None]).clip(0)
        joint = rate * of_kind * others / (counts.sum(axis=1) - blame + PRIOR_ROWS)
        likelihood = (1 - rate) * own + joint.sum(axis=1)
        blame = joint / likelihood[:, None]
        rate = float((blame.sum() + 0.5) / (len(labels) + 1) / (1 + PARSIMONY))
    redrawn = (counts + PRIOR_ROWS * pooled) / (counts.sum(axis=1, keepdims=True) + PRIOR_ROWS)
    return LabelErrors(rate, kinds @ redrawn), float(np.log(likelihood).sum())


def honest_likelihood(probabilities: Floats, labels: Ints) -> float:
    """The log-likelihood if these rows just have other base rates: p(y | x) ∝ probabilities × weight[y].

    For a quantity that covers any other mean. The weights are fitted by iterative scaling, and each is charged a nat,
    as by Akaike's criterion.
    """
    counts = np.bincount(labels, minlength=probabilities.shape[1])
    tilted = probabilities.copy()
    for _ in range(SCALING_STEPS):
        tilted /= tilted.sum(axis=1, keepdims=True)
        tilted *= (counts + 1e-3) / tilted.sum(axis=0)
    own = tilted[np.arange(len(labels)), labels] / tilted.sum(axis=1)
    return float(np.log(own).sum() - np.count_nonzero(counts) + 1)


def has_another_cause(probabilities: Floats, labels: Ints, likelihood: float) -> bool:
    """Whether labels only ever move to one class, though there are rows that could have shown errors the other way.

    Honest rows do that too, when they have one more cause of that class. `likelihood` is that of `fit_errors`.
    """
    gaining = (np.bincount(labels, minlength=probabilities.shape[1]) - probabilities.sum(axis=0)).argmax()
    rates, own = np.linspace(0.02, 0.98, 25)[:, None], probabilities[np.arange(len(labels)), labels]
    one_way = np.log((1 - rates) * own + rates * (labels == gaining)).sum(axis=1)
    missing_errors = rates[one_way.argmax(), 0] * probabilities[probabilities[:, gaining] > 1 / 2, gaining].sum()
    return bool(one_way.max() > likelihood - TELLING_ROWS / 2 and missing_errors > TELLING_ROWS)
