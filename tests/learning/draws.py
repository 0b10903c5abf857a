"""Drawn tables with known faults, and a direct way into the learner."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from chowline.core.matrix import Matrix
from chowline.core.problem import Problem
from chowline.learning.learner import learn
from chowline.selection.target_scale import predictions
from chowline_schemas.learning import LearningSpec


def features(rng, rows, width=8):
    """Correlated columns in unlike units, one of them skewed."""
    x = rng.normal(size=(rows, width)) + 0.5 * rng.normal(size=(rows, 1))
    signal = x @ np.linspace(1, -0.6, width)
    x[:, 1] = np.exp(0.4 * x[:, 1])
    return x * np.geomspace(1, 1000, width) + 50, signal / signal.std()


def labelled(rng, rows, classes=2, width=8):
    """Features, labels, and the score that the labels follow."""
    x, signal = features(rng, rows, width)
    noisy = signal + 0.12 * rng.normal(size=rows)
    if not classes:
        return x, 100 + 20 * noisy, signal
    return x, np.searchsorted(np.quantile(noisy, np.arange(1, classes) / classes), noisy).astype(float), signal


def matrix(x):
    return Matrix(np.empty((x.shape[0], 0)), sparse.csr_array(x)) if sparse.issparse(x) else Matrix(x)


def fit(x, y, classes=2, trusted=None, **spec):
    problem = Problem.of(matrix(x), y, classes, LearningSpec(**spec))
    return learn(problem if trusted is None else replace(problem, checked=trusted, vouched=trusted))


def predict(learned, x, classes=2):
    return predictions(learned.predictor.scores(matrix(x)), classes)


def error(learned, x, y, classes=2):
    """The error rate, or the mean absolute error."""
    guess = predict(learned, x, classes)
    return np.mean(guess != y) if classes else np.mean(abs(guess - y))
