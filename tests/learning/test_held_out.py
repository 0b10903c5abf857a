"""Held-out figures that can be believed, and the weights of rows."""

import numpy as np
import polars as pl
import pytest

from chowline import InputError, RobustClassifier, RobustRegressor
from chowline.selection.splits import SplitPlan

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("jitter", [0, 0.005])
def test_repeated_rows_do_not_make_random_labels_look_learnable(rng, jitter):
    x = np.repeat(rng.normal(size=(300, 8)), 2, axis=0) + jitter * rng.normal(size=(600, 8))
    model = RobustClassifier().fit(x, np.repeat(rng.integers(2, size=300), 2))
    assert model.summary_.metrics.all_rows.robust["error"] > 0.42


def test_whole_groups_are_held_out(rng):
    subject = np.repeat(np.arange(60), 10)
    x = pl.DataFrame(rng.normal(size=(60, 4))[subject] + 0.2 * rng.normal(size=(600, 4)))
    y = rng.normal(size=60)[subject]
    by_row = RobustRegressor().fit(x, y).summary_
    by_group = RobustRegressor(group_column="subject").fit(x.with_columns(subject=subject), y).summary_
    assert by_row.metrics.all_rows.robust["r2"] > 0.4 > 0.15 > by_group.metrics.all_rows.robust["r2"]
    assert "subject" not in [column.name for column in by_group.columns]


def test_a_model_chosen_on_later_rows_follows_a_trend(rng):
    day = np.arange(800)
    x = pl.DataFrame({"day": np.datetime64("2020-01-01") + day, "price": rng.normal(size=800)})
    y = 100 + 0.5 * day - 5 * x["price"].to_numpy() + rng.normal(size=800)
    model = RobustRegressor(time_column="day").fit(x[:600], y[:600])
    assert abs(model.predict(x[600:]) - y[600:]).mean() < 5


def test_no_row_is_tested_by_a_later_one(rng):
    times = np.append(rng.integers(30, size=200), np.nan)
    for train, test in SplitPlan.by_time(times).pairs:
        assert np.nanmax(times[train]) < times[test].min()
        assert 200 in train


def test_a_long_table_is_learned_from_to_its_last_row(rng):
    x = rng.normal(size=(40_000, 3))
    y = x @ [1.0, 2, 3] + rng.normal(size=40_000)
    model = RobustRegressor(hypothesis="linear", noise_rate=0).fit(x, y)
    np.testing.assert_allclose(model.coef_, np.linalg.lstsq(np.c_[x, np.ones(40_000)], y)[0][:3], rtol=2e-3)


def test_without_the_filter_only_the_filtering_changes(rng):
    x = pl.DataFrame({"a": rng.normal(size=300), "kind": rng.choice(list("pqr"), 300)})
    y = x["a"].to_numpy() + rng.normal(size=300) > 0
    filtered, unfiltered = (RobustClassifier(filter=on).fit(x, y) for on in (True, False))
    np.testing.assert_allclose(filtered.predict_proba(x), unfiltered.predict_proba(x), atol=1e-6)


@pytest.mark.parametrize("class_weight", [None, {"no": 4}])
def test_the_plain_figures_are_those_of_a_fit_with_no_filter(rng, class_weight):
    x = rng.normal(size=(900, 3))
    y = np.where((x[:, 0] * x[:, 1] > 0) ^ (rng.random(900) < 0.1), "yes", "no")
    filtered, unfiltered = (RobustClassifier(filter=on, class_weight=class_weight).fit(x, y) for on in (True, False))
    assert filtered.flagged_.sum() > 50
    plain, own = filtered.summary_.metrics.all_rows.plain, unfiltered.summary_.metrics.all_rows.robust
    assert plain["log_loss"] == pytest.approx(own["log_loss"], rel=0.04)


def test_balanced_classes_raise_the_rare_one_and_flag_nothing(rng):
    x = rng.normal(size=(1500, 3))
    y = x[:, 0] + rng.logistic(size=1500) > 3
    plain, balanced = (RobustClassifier(class_weight=weight).fit(x, y) for weight in (None, "balanced"))
    assert balanced.predict(x)[y].mean() > 0.5 > plain.predict(x)[y].mean()
    assert not balanced.flagged_.any()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"weight_column": "a"}, "from 0 up"),
        ({"class_weight": {"maybe": 2}}, "names `maybe`"),
        ({"time_column": "kind"}, "neither dates nor numbers"),
        ({"group_column": "nothing"}, "not a column"),
    ],
)
def test_a_column_that_cannot_play_its_role_is_refused(rng, settings, cause):
    x = pl.DataFrame({"a": rng.normal(size=40), "kind": rng.choice(list("pq"), 40)})
    with pytest.raises(InputError, match=cause):
        RobustClassifier(**settings).fit(x, np.tile(["no", "yes"], 20))
