"""Each row's true class, given its label: a conditional logit (after Hendrycks and others, 2018).

    logit of class k = [k is written]·(a + b·log p_k + c·suspect) + d·log p_k + e_k + T[written, k]

where p holds out-of-fold probabilities, and `suspect` is the robust linear model's doubt. A `Prior` comes from the
table alone, and checked rows move it. They are chosen by what this model already sees, so the choice does not bias it.

Each parameter has a Gaussian prior. The logit's probabilities become soft labels, and a linear fit to those supplies a
second set of probabilities, three times over. Soft labels flatter the model that made them, so that fit's penalty is
not searched for again, and the blend keeps the proportions that the written labels chose. With a `time_column`, later
rows choose them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, softmax

from chowline.core.matrix import Floats, Ints, Mask, blocks
from chowline.core.problem import SMALLEST_AUDITED_CLASS
from chowline.losses.logistic import class_probabilities

LEAST_RATE = 0.005  # of wrong labels, before any check
# The deviations of the Gaussian priors: on a; on b, c and d; on each e; and on each entry of T.
WRITTEN_SPREAD, WEIGHT_SPREAD, CLASS_SPREAD, PAIR_SPREAD = 3.0, 1.0, 0.7, 0.7
LEAST_PROBABILITY = 1e-4
SHARPNESS = 4 / 3  # a model of noisy labels is less sure than the truth is
CLEARLY = 1.5  # the least odds by which the cells must point away from a label


@dataclass(frozen=True)
class Prior:
    """The model's parameters before any row is checked. All the others start at 0."""

    sharpness: float  # d
    pairs: Floats  # T

    @classmethod
    def at_random(cls, rate: float, classes: int) -> "Prior":
        return cls(1.0, np.eye(classes) * np.log((classes - 1) / max(rate, LEAST_RATE)))

    @classmethod
    def of_annotations(cls, scores: Floats, written: Floats) -> "Prior":
        """The model is a second annotator, whose differences show which classes are confused (Dawid and Skene)."""
        labels, truth = written.astype(np.intp), softmax(SHARPNESS * _logs(scores), axis=1)
        classes = truth.shape[1]
        joint = np.full((classes, classes), 1 / classes)
        np.add.at(joint, labels, truth)
        odds = np.log(joint / joint.sum(axis=0))
        sizes = np.bincount(labels, minlength=classes) + 1.0
        # Every row of a rare class is improbable. Only cells that point away from the class count against it.
        most = -SHARPNESS * np.maximum(0, np.log(sizes / sizes[:, None])) - np.log(CLEARLY)
        most[sizes <= SMALLEST_AUDITED_CLASS] += 2 * SHARPNESS * np.log(LEAST_PROBABILITY)
        return cls(SHARPNESS, np.minimum(odds - np.diag(odds)[:, None], most) * (1 - np.eye(classes)))


def true_classes(
    scores: Sequence[Floats], suspect: Floats, prior: Prior, written: Floats, y: Floats, checked: Mask
) -> Floats:
    """Rows × classes: the chance of each true class.

    `scores` are out of fold, from one model or more, and each has its own d. `y` holds the truth in the checked rows.
    """
    from scipy.optimize import minimize

    labels, truth = written.astype(np.intp), y[checked].astype(np.intp)
    features = _features([each[checked] for each in scores], suspect[checked], labels[checked])
    terms, _, classes = features.shape
    start = np.append(np.zeros(terms + classes), prior.pairs)
    start[3:terms] = prior.sharpness / len(scores)  # after a, b and c
    spreads = np.repeat([WEIGHT_SPREAD, CLASS_SPREAD, PAIR_SPREAD], [terms, classes, classes**2])
    spreads[0] = WRITTEN_SPREAD

    def logits(point: Floats, features: Floats, labels: Ints) -> Floats:
        weights, biases, pairs = np.split(point, [terms, terms + classes])
        return np.asarray(np.tensordot(weights, features, 1) + biases + pairs.reshape(classes, classes)[labels])

    def objective(point: Floats) -> tuple[float, Floats]:
        logs, own = log_softmax(logits(point, features, labels[checked]), axis=1), (np.arange(len(truth)), truth)
        pull, by_pair, away = np.exp(logs), np.zeros((classes, classes)), (point - start) / spreads
        pull[own] -= 1
        np.add.at(by_pair, labels[checked], pull)
        gradient = np.concatenate([np.tensordot(features, pull, 2), pull.sum(axis=0), by_pair.ravel()])
        return float(away @ away / 2 - logs[own].sum()), gradient + away / spreads

    point = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 100}).x if len(truth) else start

    def chances(rows: slice) -> Floats:
        own = _features([each[rows] for each in scores], suspect[rows], labels[rows])
        return np.asarray(softmax(logits(point, own, labels[rows]), axis=1))

    return np.concatenate([chances(rows) for rows in blocks(len(y), terms * classes)])


def _logs(scores: Floats) -> Floats:
    return np.asarray(np.log(class_probabilities(scores) + LEAST_PROBABILITY))


def _features(scores: Sequence[Floats], suspect: Floats, labels: Ints) -> Floats:
    """Terms × rows × classes: what a, b, c and each d multiply."""
    logs = list(map(_logs, scores))
    is_written = labels[:, None] == np.arange(logs[0].shape[1])
    return np.array([is_written, is_written * logs[0], is_written * suspect[:, None], *logs])
