"""Whole-number weights act as repeated rows do."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chowline import RobustClassifier, RobustRegressor

# A row of no weight may lie far outside the rest.
pytestmark = pytest.mark.filterwarnings("ignore::chowline.PredictionWarning")


def both_ways(kind, seed, rows, **options):
    """Scores of a weighted fit, of a fit to repeated rows, and of a fit that ignores the weights."""
    rng = np.random.default_rng(seed)
    x, side = rng.normal(size=(rows, 2)), rng.random(rows) < 0.5
    value = x[:, 0] + np.where(side, 1, -1) * x[:, 1] / 2 + rng.normal(size=rows)
    y, weights = value > 0 if kind is RobustClassifier else value, np.where(side, 5, rng.integers(0, 2, rows))
    fits = [(x, y, weights), (x.repeat(weights, axis=0), y.repeat(weights)), (x, y)]
    models = [kind(**options).fit(*given) for given in fits]
    return [model.predict_proba(x)[:, 1] if kind is RobustClassifier else model.predict(x) for model in models]


@pytest.mark.filterwarnings("ignore::chowline.TrainingWarning")
@pytest.mark.parametrize("kind", [RobustClassifier, RobustRegressor])
@pytest.mark.parametrize("hypothesis", ["linear", "polynomial"])
@settings(derandomize=True, deadline=None, database=None, max_examples=5)
@given(seed=st.integers(0, 2**31), rows=st.integers(100, 300))
def test_exactly_in_a_textbook_fit(kind, hypothesis, seed, rows):
    weighted, repeated, _ = both_ways(kind, seed, rows, hypothesis=hypothesis, filter=False)
    assert weighted == pytest.approx(repeated, abs=1e-3)


@pytest.mark.filterwarnings("ignore::chowline.TrainingWarning")
@pytest.mark.parametrize("kind", [RobustClassifier, RobustRegressor])
@pytest.mark.parametrize("hypothesis", ["linear", "auto"])
def test_nearly_where_folds_and_penalties_are_drawn(kind, hypothesis):
    weighted, repeated, unweighted = both_ways(kind, 0, 600, hypothesis=hypothesis)
    assert abs(weighted - repeated).mean() < abs(unweighted - repeated).mean() / 3
