"""Awkward tables with nothing planted, through the estimators with their default settings."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.metrics import d2_log_loss_score, r2_score

from chowline import RobustClassifier, RobustRegressor, TrainingSpec, read_table, train
from chowline.detection.labels.value_noise import ValueNoise

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def outcomes(rng, probabilities):
    return rng.random(len(probabilities)) < probabilities


def both_ends(rng, x):
    return outcomes(rng, np.where(abs(x["a"]) > rng.uniform(1.8, 2.3), 0.95, 0.005))


def even_floor(rng, x):
    return outcomes(rng, np.where(x["a"] > 1, 0.992, 0.008))


def pocket(rng, x):
    inside = (x["a"] < rng.uniform(-1.2, -0.6)) & (x["b"] > 0.3)
    return outcomes(rng, np.where(inside, rng.uniform(0.5, 1), expit(3 * x["a"] - 2)))


def uneven_step(rng, x):
    return outcomes(rng, np.where(x["a"] > 0.3, rng.uniform(0.6, 0.75), rng.uniform(0.03, 0.08)))


def far_levels(rng, x):
    return np.array([10, 11, 14, 15, 300, 90.0])[np.unique(x["shop"], return_inverse=True)[1]] + rng.normal(
        size=len(x["a"])
    )


def long_tail(rng, x):
    return np.round(np.exp(4 + x["a"] + rng.uniform(0.5, 1.2) * rng.normal(size=len(x["a"]))), 2)


def second_mode(rng, x):
    return 50 + 5 * x["a"] + rng.normal(size=len(x["a"])) + rng.uniform(40, 90) * (rng.random(len(x["a"])) < 0.06)


def cliff(rng, x):
    return 20 * x["a"] + rng.normal(size=len(x["a"])) - np.where((x["a"] > 1.2) & (x["b"] > 0), 150, 0)


def columns(rng, rows):
    return {name: rng.normal(size=rows).round(3) for name in "abc"} | {"shop": rng.choice(list("pqrstu"), rows)}


@pytest.mark.parametrize("rows", [180, 1500])
@pytest.mark.parametrize("law", [both_ends, even_floor, pocket, uneven_step, far_levels, long_tail, second_mode, cliff])
def test_the_default_is_close_to_the_unfiltered_fit(law, rows):
    rng = np.random.default_rng([rows, len(law.__name__)])
    x = columns(rng, rows + 4000)
    frame, y = pl.DataFrame(x), law(rng, x)
    kind = RobustClassifier if y.dtype == bool else RobustRegressor
    default, unfiltered = (kind(filter=on).fit(frame[:rows], y[:rows]) for on in (True, False))

    def skill(model):
        if y.dtype == bool:
            return d2_log_loss_score(y[rows:], model.predict_proba(frame[rows:]))
        return r2_score(y[rows:], model.predict(frame[rows:]))

    assert default.flagged_.mean() <= 0.02
    assert skill(default) > skill(unfiltered) - 0.02
    if y.dtype != bool:
        assert abs(default.predict(frame[:rows]).sum() - y[:rows].sum()) < 0.03 * abs(y[:rows]).sum()


def test_a_true_group_is_kept_and_disputed_unless_the_threat_is_an_adversary():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 4))
    safest = x[:, 0] + x[:, 1] < -2.8
    y = (x[:, 0] + x[:, 1] + 0.3 * rng.normal(size=3000) > 1.5) | safest
    kept, dropped = (RobustClassifier(threat=threat).fit(x, y) for threat in ("accidents", "adversary"))

    assert (kept.findings_[0].kind, kept.findings_[0].treatment) == ("disputed_group", "disputed")
    assert not kept.flagged_[safest].any()
    assert np.median(kept.suspicion_[safest]) > np.quantile(kept.suspicion_[~safest], 0.99)
    assert kept.predict(x[safest]).mean() > 0.9
    assert (dropped.findings_[0].kind, dropped.findings_[0].treatment) == ("planted_group", "set_aside")
    assert dropped.predict(x[safest]).mean() < 0.1


def test_a_disputed_group_is_described_in_the_users_columns():
    rng = np.random.default_rng(0)
    x = pl.DataFrame({"power": rng.uniform(3000, 9000, 2000).round(), "age": rng.normal(size=2000)})
    y = np.where((x["power"] < 3200) | (x["power"] + 300 * x["age"] > 8000), "fails", "runs")
    assert "of them, `power` is under 3" in RobustClassifier().fit(x, y).findings_[0].text


def test_a_few_categories_keep_their_observed_rates():
    rng = np.random.default_rng(0)
    x = pl.DataFrame({"sex": rng.choice(["f", "m"], 1200), "deck": rng.choice(list("abc"), 1200)})
    y = outcomes(rng, np.where(x["sex"] == "f", 0.88, 0.12))
    model = RobustClassifier().fit(x, y)
    assert not model.flagged_.any()
    assert model.predict_proba(x.filter(sex="m"))[:, 1].mean() == pytest.approx(0.12, abs=0.03)


def test_a_column_of_names_does_not_make_a_few_categories_convict(rng):
    first, last = (["".join(rng.choice(list("aeioulmnrst"), 6)) for _ in range(count)] for count in (150, 400))
    names = [f"{rng.choice(last)}, {rng.choice(first)} {rng.choice(first)} {rng.choice(last)}" for _ in range(1300)]
    x = pl.DataFrame({"name": names, "sex": rng.choice(["f", "m"], 1300), "age": rng.integers(1, 70, 1300)})
    y = outcomes(rng, np.where((x["sex"] == "f") | (x["age"] < 10), 0.92, 0.08))
    assert not RobustClassifier(column_types={"name": "text"}).fit(x, y).flagged_.any()


def often_carried_over(rng, x):
    return np.where(
        rng.random(len(x)) < 0.68, 20 + 9 * x["a"] + 0.3 * rng.normal(size=len(x)), rng.uniform(0, 45, len(x))
    )


def slight_detours(rng, x):
    return 100 * x["a"].to_numpy() + np.where(rng.random(len(x)) < 0.1, rng.normal(0, 12, len(x)), 0.1 * x["b"])


def either_way_in_a_corner(rng, x):
    corner = (x["b"] > 0.8) & (x["c"] > 0)
    return 10 * np.cos(2 * x["a"].to_numpy()) + np.where(
        corner, rng.choice([-12, 0, 12], len(x)), rng.normal(size=len(x))
    )


@pytest.mark.parametrize("law", [often_carried_over, slight_detours, either_way_in_a_corner])
def test_rows_that_fit_exactly_do_not_make_the_others_wrong(rng, law):
    x = pl.DataFrame(columns(rng, 1500))
    assert RobustRegressor().fit(x, law(rng, x)).flagged_.mean() < 0.02


def test_a_fit_that_has_shrunk_onto_a_minority_does_not_find_the_rest_wrong(rng):
    noise = ValueNoise.of(rng.normal(size=2000))
    is_exact = np.arange(2000) < 900
    scores = np.where(is_exact, noise.y, rng.permutation(noise.y))[:, None]
    assert np.mean(noise.judge(scores, 1.0 - is_exact).bad > 0.5) < 0.35


def test_a_linear_model_keeps_levels_that_lie_far_apart():
    rng = np.random.default_rng(0)
    x = columns(rng, 600)
    y = far_levels(rng, x)
    model = RobustRegressor(hypothesis="linear").fit(pl.DataFrame(x), y)
    assert model.flagged_.mean() < 0.01
    assert abs(model.predict(pl.DataFrame(x)) - y).mean() < 1


def test_an_amount_is_never_predicted_negative():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 2))
    model = RobustRegressor().fit(x, np.maximum(10 * x[:, 0] + rng.normal(size=500), 0))
    assert model.summary_.predicts == "mean"
    assert model.predict(3 * x).min() == 0


def test_a_far_value_follows_its_trend_and_a_code_is_learned_as_unknown():
    rng = np.random.default_rng(0)
    income, unknown = rng.normal(70_000, 20_000, 1500).round(), rng.random(1500) < 0.08
    y = (income < 60_000) | unknown
    model = RobustClassifier().fit(pl.DataFrame({"income": np.where(unknown, -9_999_999, income)}), y)
    assert model.predict(pl.DataFrame({"income": [30_000, 150_000, 900_000, -9_999_999]})).tolist() == [1, 0, 0, 1]


def with_fillers(rng):
    savings, debts = rng.normal(500, 100, (2, 800)).round()
    worth = savings - debts + rng.normal(0, 30, 800)
    savings[:4], debts[4], debts[5] = 1_000_000, 1_000_000, 123_456
    return pl.DataFrame({"savings": savings, "debts": debts, "worth": worth})


def test_a_far_value_that_training_made_blank_is_blank_in_new_rows_too(rng):
    model = train(read_table(with_fillers(rng).write_csv().encode()), TrainingSpec(target="worth")).model
    answer = model.predict({"savings": [1_000_000, 500, 500], "debts": [500, 1_000_000, 123_456]})
    assert abs(answer.predictions).max() < 300
    assert [each.split(" is at most")[0] for each in answer.warnings] == [
        "Row 0 was changed by the rule that `savings`",
        "Row 1 was changed by the rule that `debts`",
    ]


def test_a_far_value_that_a_review_trusts_is_used(rng):
    table = with_fillers(rng)
    table[0, "worth"] = 999_500
    spec = TrainingSpec(target="worth", decisions=[{"row": 0, "action": "trust"}])
    model = train(read_table(table.write_csv().encode()), spec).model
    same, beside = model.predict({"savings": [1_000_000, 1_000_001], "debts": [500, 500]}).predictions
    assert same == pytest.approx(beside, rel=0.01)


def test_a_rule_on_one_column_is_found_among_thousands():
    x = np.random.default_rng(0).normal(size=(500, 3100))
    y = abs(x[:, 1234]) > 0.7
    assert RobustClassifier().fit(x[:300], y[:300]).score(x[300:], y[300:]) > 0.95


def test_a_number_that_names_a_shop_is_learned_value_by_value():
    rng = np.random.default_rng(0)
    shop, size = rng.integers(400, size=6000), rng.normal(size=6000)
    x, y = pl.DataFrame({"shop": shop, "size": size}), rng.normal(size=400)[shop] + 0.3 * size
    model = RobustRegressor().fit(x[:4000], y[:4000])
    assert model.score(x[4000:], y[4000:]) > 0.9


def test_a_curve_that_bends_with_the_trend_is_no_finding():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 1, size=(2000, 3))
    y = x[:, 0] + 30 * np.maximum(x[:, 0] - 0.85, 0) + 0.03 * rng.normal(size=2000)
    assert not RobustRegressor().fit(x, y).findings_
