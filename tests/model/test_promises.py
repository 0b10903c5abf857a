"""Rates that the pages on evaluation, predictions and screening state, measured over many drawn tables."""

import numpy as np
import polars as pl
import pytest

from chowline.reporting.metrics import Outcomes
from chowline.reporting.paired_test import paired_test
from tests.model.test_honest_batches import payments, visits
from tests.model.test_intervals import covered, noisy
from tests.model.test_screening import trips


def coverage(model, new):
    answer = model.predict(new, interval=0.9)
    if answer.sets is None:
        return covered(answer.intervals, new["y"].to_numpy()).mean()
    return np.mean([label in each for label, each in zip(new["y"], answer.sets, strict=True)])


def test_held_out_figures_are_those_of_new_rows(train_on):
    def table(rows, seed):  # wide enough to be overfitted
        x = np.random.default_rng(seed).normal(size=(rows, 31))
        return pl.DataFrame(x[:, 1:]).with_columns(y=x[:, 0] + x[:, 1:].sum(axis=1) / 2)

    models, new = [train_on(table(150, seed), filter=False).model for seed in range(1, 16)], table(2000, 0)
    told = np.mean([model.summary.metrics.held_out.metrics["rmse"] for model in models])
    assert 0.97 < told / np.mean([model.evaluate(new).metrics["rmse"] for model in models]) < 1.1


def test_a_fit_of_an_honest_table_is_not_called_better_than_a_plain_one(train_on):
    texts = [train_on(noisy(200, seed)).model.summary.metrics.text for seed in range(20)]
    assert sum("about as well as" in text for text in texts) >= 19


@pytest.mark.parametrize(("worse_by", "verdict"), [(1.005, "same"), (1.02, "worse")])
def test_a_difference_of_under_a_hundredth_is_none_however_clear(worse_by, verdict):
    errors = np.random.default_rng(0).normal(size=(5000, 1))
    both = (Outcomes(errors * factor, np.zeros(5000), np.ones(5000), None) for factor in (worse_by, 1))
    difference = paired_test(*both, "rmse")
    assert (difference.p_value < 0.001, difference.verdict) == (True, verdict)


@pytest.mark.parametrize(
    ("table", "settings"),
    [
        (lambda seed: noisy(60 if seed else 3000, seed), {}),
        (lambda seed: payments(150 if seed else 3000, seed, 0.3, 1.0), {}),
        (lambda seed: visits(20 if seed else 300, 10, seed).drop("head"), {"group_column": "site"}),
    ],
    ids=["few rows", "classes", "new groups"],
)
def test_nine_in_ten_are_covered_over_many_small_tables(train_on, table, settings):
    new = table(0)
    shares = [coverage(train_on(table(seed), **settings).model, new) for seed in range(1, 21)]
    assert np.mean(shares) == pytest.approx(0.9, abs=0.025)


def test_honest_batches_pass_the_default_tolerance(train_on):
    passed = []
    for seed in range(8):
        model = train_on(trips(400, 100 + seed).drop("day", "note")).model
        passed += [model.screen(trips(300, 200 + 5 * seed + at).drop("day", "note")).passed for at in range(5)]
    assert sum(passed) >= 39


@pytest.mark.parametrize("classes", [False, True])
def test_weights_do_not_change_the_share_of_rows_that_is_covered(train_on, classes):
    def table(rows, seed):  # the mean of many observations is heavy, and quiet
        rng = np.random.default_rng(seed)
        x, w = rng.normal(size=rows), rng.choice([1, 30], rows)
        y = x + 2 * rng.normal(size=rows) / np.sqrt(w)
        return pl.DataFrame({"x": x, "w": w, "y": np.sign(y) if classes else y})

    models = [train_on(table(600, seed), weight_column="w", filter=False).model for seed in range(1, 6)]
    assert np.mean([coverage(model, table(3000, 0)) for model in models]) == pytest.approx(0.9, abs=0.02)
