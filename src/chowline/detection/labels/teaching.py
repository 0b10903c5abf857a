"""What checked rows teach of the others: a conditional logit of the true class (after Hendrycks and others, 2018).

    logit of class k = [k is written]·(a + b·log p_k + c·suspect) + d·log p_k + e_k + T[written, k]

where p holds out-of-fold probabilities, and `suspect` is the robust linear model's doubt. The rows to check are chosen
by what this model already sees, so the choice does not bias it.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_softmax, softmax

from chowline.core.matrix import Floats, Ints, Mask, blocks
from chowline.losses.logistic import class_probabilities

LEAST_RATE = 0.005  # of wrong labels, before any check
WRITTEN_SPREAD = 3.0  # of the prior on `a`
SPREADS = {"weights": 1.0, "classes": 0.7, "pairs": 0.7}  # of the Gaussian priors
LEAST_PROBABILITY = 1e-4


def true_classes(
    scores: Sequence[Floats], suspect: Floats, rate: float, written: Floats, y: Floats, checked: Mask
) -> Floats:
    """Rows × classes: the chance of each true class.

    `y` holds the truth in the checked rows, and `rate` is the share of wrong labels that the table alone suggested.
    """
    from scipy.optimize import minimize

    labels, truth = written.astype(np.intp), y[checked].astype(np.intp)
    features = _features([each[checked] for each in scores], suspect[checked], labels[checked])
    count, _, classes = features.shape
    start = np.zeros(count + classes + classes**2)
    start[0], start[3:count] = np.log((classes - 1) / max(rate, LEAST_RATE)), 1 / len(scores)
    spreads = np.repeat(list(SPREADS.values()), [count, classes, classes**2])
    spreads[0] = WRITTEN_SPREAD

    def logits(point: Floats, features: Floats, labels: Ints) -> Floats:
        weights, biases, pairs = np.split(point, [count, count + classes])
        return np.asarray(np.tensordot(weights, features, 1) + biases + pairs.reshape(classes, classes)[labels])

    def objective(point: Floats) -> tuple[float, Floats]:
        logs, own = log_softmax(logits(point, features, labels[checked]), axis=1), (np.arange(len(truth)), truth)
        pull, by_pair, away = np.exp(logs), np.zeros((classes, classes)), (point - start) / spreads
        pull[own] -= 1
        np.add.at(by_pair, labels[checked], pull)
        gradient = np.concatenate([np.tensordot(features, pull, 2), pull.sum(axis=0), by_pair.ravel()])
        return float(away @ away / 2 - logs[own].sum()), gradient + away / spreads

    point = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 100}).x
    parts = (
        softmax(
            logits(point, _features([each[part] for each in scores], suspect[part], labels[part]), labels[part]), axis=1
        )
        for part in blocks(len(y), count * classes)
    )
    return np.concatenate(list(parts))


def _features(scores: Sequence[Floats], suspect: Floats, labels: Ints) -> Floats:
    logs = [np.log(class_probabilities(each) + LEAST_PROBABILITY) for each in scores]
    is_written = labels[:, None] == np.arange(logs[0].shape[1])
    return np.array([is_written, is_written * logs[0], is_written * suspect[:, None], *logs])
