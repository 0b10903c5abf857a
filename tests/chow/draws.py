"""Seeded samples, and a short way to fit them."""

from dataclasses import replace

import numpy as np

from chowline.chow import learn_concept
from chowline.core.matrix import Matrix
from chowline.core.problem import Problem
from chowline_schemas.learning import LearningSpec

DRAWS = {
    "gaussian": lambda rng, shape: rng.normal(size=shape),
    "hypercube": lambda rng, shape: rng.choice([-1.0, 1.0], shape),
    "laplace": lambda rng, shape: rng.laplace(scale=0.5**0.5, size=shape),
    "exponential": lambda rng, shape: rng.exponential(size=shape) - 1,
    "uniform": lambda rng, shape: rng.uniform(-(3**0.5), 3**0.5, shape),
}


def draw(name, rows, width, seed=0):
    return DRAWS[name](np.random.default_rng(seed), (rows, width))


def family(name):
    return name if name in ("gaussian", "hypercube") else "log_concave"


def learn(x, y, *, trusted=None, distribution="gaussian", **settings):
    spec = LearningSpec(distribution=distribution, **settings)
    problem = Problem.of(Matrix(x), (y > 0) * 1.0, 2, spec)
    return learn_concept(problem if trusted is None else replace(problem, checked=trusted, vouched=trusted))


def scores(learned, x):
    return learned.predictor.scores(Matrix(x))[:, 0]


def error(learned, x, y):
    return np.mean((scores(learned, x) > 0) != (y > 0))
