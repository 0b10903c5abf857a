"""Wrong class labels, found by expectation-maximisation over how often labels are wrong, and what they become."""

from dataclasses import dataclass, replace

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.core.problem import SMALLEST_AUDITED_CLASS
from chowline.detection.labels.noise import Weighing
from chowline.losses.logistic import Logistic, likeliest, margins, probabilities

ROUNDS = 3
BINS = 20
FLAT_CONTRADICTION = 2.0  # in log-odds
BIN_PRIOR = 2  # imagined rows that pull a bin's rate towards its class's
DESTINATION_PRIOR = 5  # imagined flips, spread evenly over the other classes
RECOGNISED = 0.03  # of a class's rows
# Two classes are merged if the rows said to have moved between them are this much of both.
MERGED_OF_LABEL, MERGED_OF_PREDICTED = 0.4, 0.3
CONFUSED = 0.3  # of each of two classes, predicted as the other
CLEAREST = 0.25  # of the rows predicted as a class


@dataclass(frozen=True)
class ClassNoise:
    y: Floats
    classes: int
    loss = Logistic()

    def groups(self) -> Ints:
        return np.unique(self.y, return_inverse=True)[1]

    def __getitem__(self, rows: Ints) -> "ClassNoise":
        return replace(self, y=self.y[rows])

    def confirm(self, scores: Floats, weighing: Weighing) -> Floats:
        """Spares a class that the model finds nowhere, or has merged with another: flips would look no different."""
        labels, predicted = self.y.astype(np.intp), likeliest(scores)
        sizes = np.bincount(labels)
        recognised = np.bincount(labels, weighing.depth < 0) >= np.maximum(3, RECOGNISED * sizes)
        merged = _merged(predicted, labels, weighing.bad, self.classes)[predicted, labels]
        return np.asarray(weighing.bad * np.where(recognised[labels] & ~merged, 1, 0.1))

    def unremarkable(self, scores: Floats) -> Mask:
        predicted = likeliest(scores)
        sureness, found = margins(scores, predicted * 1.0), np.zeros(len(scores), bool)
        for rows in (predicted == each for each in np.unique(predicted)):
            found[rows] = sureness[rows] < np.quantile(sureness[rows], 1 - CLEAREST)
        return found

    def final(self) -> "ClassNoise":
        return self

    def from_model(self, scores: Floats) -> Floats:
        return scores

    def expected(self, scores: Floats) -> Floats:
        return likeliest(scores).astype(float)

    def judge(self, scores: Floats, doubt: Floats, inverse_temperature: float = 1.0) -> Weighing:
        labels = self.y.astype(np.intp)
        margin = margins(scores, self.y).astype(float)
        predicted = likeliest(scores)
        rates = _RatesByConfidence(predicted, abs(margin) if self.classes == 2 else margins(scores, predicted * 1.0))
        sizes = np.bincount(labels, minlength=self.classes) + 1.0
        # Every row of a rare class is improbable. Only features that point away from the class count against it.
        rarity = np.maximum(0, np.log(sizes[predicted] / sizes[labels]))
        open_to_doubt = sizes[labels] > SMALLEST_AUDITED_CLASS
        bad = doubt * _sigmoid(-margin - 1) + 0.02
        for _ in range(ROUNDS):
            rate = rates.estimate(bad)
            chance, lead, variance = _own_class(scores, labels, margin, inverse_temperature)
            corrupt = (1 - chance) * np.where(margin < 0, rate, np.minimum(rate, 0.1))
            if self.classes > 2:
                corrupt *= _destination_shares(predicted, labels, bad, self.classes)
            corrupt *= open_to_doubt * _sigmoid(2 * (1 - inverse_temperature * margin - rarity)) ** (rarity > 0)
            bad = corrupt / (corrupt + chance * (1 - rate))
            step = (1 - bad - chance) @ lead / (variance + 1e-6)
            inverse_temperature = float(
                np.clip(
                    inverse_temperature + 1.5 * step,
                    max(0.3, inverse_temperature / 1.5),
                    min(3, inverse_temperature * 1.5),
                )
            )
        return Weighing(bad, -inverse_temperature * margin / FLAT_CONTRADICTION, 1 - bad, inverse_temperature)


def _merged(predicted: Ints, labels: Ints, bad: Floats, classes: int) -> Mask:
    """For each predicted class and label, whether the model has failed to tell the two apart."""
    moved, rows = (np.bincount(predicted * classes + labels, by, classes**2).reshape(classes, -1) for by in (bad, None))
    absorbed = (moved > MERGED_OF_LABEL * rows.sum(axis=0)) & (moved > MERGED_OF_PREDICTED * rows.sum(axis=1)[:, None])
    # Easy classes set the scores' temperature, which then makes chance differences between a hard pair look sure.
    confused = (rows > CONFUSED * rows.sum(axis=0)) & (classes > 2)
    return np.asarray(absorbed | (confused & confused.T))


def _own_class(
    scores: Floats, labels: Ints, margin: Floats, inverse_temperature: float
) -> tuple[Floats, Floats, float]:
    """Each label's chance, its score's lead over the other classes' expected score, and the scores' total variance."""
    if scores.shape[1] == 1:
        chance = _sigmoid(inverse_temperature * margin)
        return chance, margin, float((chance * (1 - chance)) @ margin**2)
    own = np.arange(len(labels)), labels
    behind = np.asfortranarray(scores - scores[own][:, None], np.float32)
    shares = probabilities(inverse_temperature * behind)
    chance = shares[own].astype(float)
    mean = np.einsum("ij,ij->i", shares, behind)
    variance = np.einsum("ij,ij,ij->i", shares, behind, behind) - mean**2
    return chance, -mean / np.maximum(1 - chance, 1e-6), float(variance.sum())


def _destination_shares(predicted: Ints, labels: Ints, bad: Floats, classes: int) -> Floats:
    """Of the corrupt labels among the rows predicted as each row is, the share that became its label."""
    pairs = predicted * classes + labels
    moved = bad * (predicted != labels)
    even = 1 / (classes - 1)
    alike, others = np.bincount(pairs, moved)[pairs] - moved, np.bincount(predicted, moved)[predicted] - moved
    shares = (alike + DESTINATION_PRIOR * even) / (others + DESTINATION_PRIOR)
    return np.where(predicted == labels, even, shares)


class _RatesByConfidence:
    """The share of corrupt labels among the rows predicted as each class, allowed only to rise with confidence.

    Honest mistakes grow rarer away from the boundary, so contradictions that grow commoner there are not honest.
    """

    def __init__(self, predicted: Ints, confidence: Floats) -> None:
        order = np.argsort(predicted * 1e4 + np.minimum(confidence, 9e3))
        counts = np.bincount(predicted)
        bins = np.clip(counts // BINS, 1, BINS)
        ends, starts = np.cumsum(bins), np.cumsum(counts) - counts
        owner = predicted[order]
        self.bin = np.empty(len(order), np.intp)
        self.bin[order] = (ends - bins)[owner] + (np.arange(len(order)) - starts[owner]) * bins[owner] // counts[owner]
        self.owner = np.repeat(np.arange(len(counts)), bins)
        self.sizes, self.counts = np.bincount(self.bin, minlength=ends[-1]), counts

    def estimate(self, bad: Floats) -> Floats:
        from scipy.optimize import isotonic_regression

        found = np.bincount(self.bin, bad, len(self.sizes))
        overall = (np.bincount(self.owner, found) + 0.2) / (self.counts + 10)
        rates = (found + BIN_PRIOR * overall[self.owner]) / (self.sizes + BIN_PRIOR)
        # Rates are below 1, so adding the class number lets one regression serve every class.
        rates = isotonic_regression(rates + self.owner, weights=self.sizes + BIN_PRIOR).x - self.owner
        return np.asarray(rates.clip(1e-3, 0.9)[self.bin])


def _sigmoid(values: Floats) -> Floats:
    return probabilities(values[:, None])[:, 0]
