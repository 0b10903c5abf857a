"""Later rows under a `time_column`, the ends that labels keep to, and a model that has learned nothing."""

import numpy as np
import onnxruntime
import polars as pl
import pytest

from chowline import RobustClassifier, RobustRegressor
from chowline.onnx.export import to_onnx

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def prices(rng, rate):
    month = rng.integers(0, 60, 2000)
    size = np.exp(4 + 0.02 * month + rng.normal(0, 0.4, 2000))
    price = np.exp(2 + rate * month + 0.8 * np.log(size) + rng.normal(0, 0.1, 2000))
    return pl.DataFrame({"month": month * 1.0, "size": size}), price, month >= 42


@pytest.mark.parametrize("rate", [0.03, -0.04])
def test_a_trend_is_carried_into_later_months(rng, rate):
    x, y, later = prices(rng, rate)
    y[np.argmin(later)] = -5  # one refund does not stop the price from being an amount
    model = RobustRegressor(time_column="month").fit(x.filter(~later), y[~later])
    assert model.score(x.filter(later), y[later]) > 0.85

    rows = x.filter(later).head(20).with_columns(size=pl.col("size") * 10 ** pl.int_range(20).mod(4))
    exported = onnxruntime.InferenceSession(to_onnx(model.model_))
    (values,) = exported.run(None, {name: rows[name].to_numpy()[:, None] for name in rows.columns})
    np.testing.assert_allclose(values, model.predict(rows), rtol=1e-4)


def test_predictions_and_intervals_keep_to_a_ceiling_that_the_labels_pile_up_at(rng):
    x = rng.normal(size=(800, 2))
    model = RobustRegressor().fit(x, np.minimum(80 + 15 * x[:, 0] + rng.normal(0, 5, 800), 100).round()).model_
    answer = model.predict(2 * x, interval=0.9)
    assert answer.predictions.max() == answer.intervals.max() == 100


def test_the_last_price_of_a_rising_one_is_no_ceiling(rng):
    month = np.repeat(np.arange(24.0), 20)
    model = RobustRegressor(time_column="month").fit(pl.DataFrame({"month": month}), 10 + month)
    assert model.predict(pl.DataFrame({"month": [30.0]})) == pytest.approx(40, rel=0.02)


@pytest.mark.parametrize(("strength", "least", "most"), [(0, 14, 16), (0.6, 0, 0)])
def test_a_model_that_is_no_better_than_a_constant_says_so_first(strength, least, most):
    said = 0
    for seed in range(16):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(300, 4))
        y = np.append(np.nan, (strength * x[:, 0] + rng.normal(size=300))[1:])
        estimator, y = (RobustRegressor(), y) if seed % 2 else (RobustClassifier(), np.sign(y))
        summary = estimator.fit(x, y).summary_
        assert (summary.warnings[0] == summary.caution) == (summary.caution is not None)
        said += "no better than a constant guess" in summary.warnings[0]
    assert least <= said <= most
