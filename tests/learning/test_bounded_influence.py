"""No few values, however absurd, can move a model far, and a person's word lifts the bound."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression

from chowline import RobustClassifier, RobustRegressor, TrainingSpec, read_table, train
from chowline.core.tails import Tail
from chowline.learning import robust

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ROWS, NEW = 600, 300
SETTINGS = [{}, {}, {"filter": False}, {"noise_rate": 0.0}, {"hypothesis": "trees"}, {"hypothesis": "linear"}]
PLACES = ["level", "amount", "gapped", "day", "vector", "weight", "y"]


def drawn(rng, is_regression):
    rows = ROWS + NEW
    level, amount, gapped = rng.normal(50, 10, rows), rng.lognormal(3, 1, rows), rng.normal(size=rows)
    days, vector, kind = rng.integers(0, 900, rows), rng.normal(size=(rows, 3)), rng.integers(0, 4, rows)
    signal = level / 12 + np.log(amount) / 2 + gapped / 2 + days / 900 + vector[:, 0] / 2 + kind / 3 - 6.7
    signal += rng.normal(0, 0.3, rows)
    return {
        "level": level.round(1).tolist(),
        "amount": amount.round(2).tolist(),
        "gapped": [None if rng.random() < 0.1 else each for each in gapped.tolist()],
        "day": [date(2022, 1, 1) + timedelta(int(each)) for each in days],
        "vector": vector.tolist(),
        "kind": np.array(list("abcd"))[kind].tolist(),
        "weight": rng.uniform(0.5, 2, rows).tolist(),
        "y": ([signal, np.exp(signal / 2)][rng.integers(2)] if is_regression else signal > 0).tolist(),
    }


def spoiled(table, rng, rows, places):
    """Each of these rows gets absurd values; some are otherwise blank, and some have a level of their own."""
    table = {name: list(cells) for name, cells in table.items()}
    for row in rows:
        if rng.random() < 0.3:
            for name in ("level", "amount", "gapped", "day", "vector", "kind"):
                table[name][row] = None
        elif rng.random() < 0.3:
            table["kind"][row] = "test"
        for name in places:
            size = 10.0 ** rng.choice([rng.uniform(6, 12), rng.uniform(12, 308)])
            value = size if name == "weight" else size * rng.choice([-1, 1])
            absurd = {"day": date(rng.choice([1, 1900, 9999]), 1, 1), "vector": [value, 0.0, -value]}
            table[name][row] = absurd.get(name, value)
    return table


def predicted(table, is_regression, settings):
    x = pl.DataFrame(table)
    y = x.drop_in_place("y")
    model = (RobustRegressor if is_regression else RobustClassifier)(weight_column="weight", **settings)
    model.fit(x[:ROWS], y[:ROWS])
    model.model_.predict(x[ROWS:], explain=True, interval=0.9).to_json()
    return model.predict(x[ROWS:]) if is_regression else model.predict_proba(x[ROWS:])[:, 1]


@pytest.mark.parametrize("seed", range(18))
def test_a_few_absurd_values_do_not_move_the_other_rows(seed):
    rng, is_regression, settings = np.random.default_rng(seed), seed % 4 > 0, SETTINGS[seed % len(SETTINGS)]
    table = drawn(rng, is_regression)
    places = rng.choice(PLACES[: None if is_regression else -1], rng.integers(1, 5), replace=False)
    rows = [*rng.choice(ROWS, rng.integers(1, 7), replace=False), ROWS, ROWS + 1]
    honest, moved = (predicted(each, is_regression, settings) for each in (table, spoiled(table, rng, rows, places)))
    assert np.isfinite(moved).all()
    by_seed = np.mean((predicted(table, is_regression, settings | {"seed": 1}) - honest) ** 2)
    assert np.mean((moved - honest)[2:] ** 2) < 0.02 * honest.var() + 2 * by_seed
    if settings.get("hypothesis") != "linear":
        assert abs(moved[:2] - honest.mean()).max() < 2 * np.ptp(honest)


@pytest.mark.parametrize(("step", "least"), [(1.5, 0.78), (3, 0.85), (9, 0.88), (40, 0.88)])
def test_a_ladder_with_no_gap_is_bounded_too(rng, step, least):
    x = rng.normal(size=(2000, 3))
    y = x[:, 0] + rng.normal(0, 0.3, 2000)
    y[:10] = y.max() * step ** np.arange(1, 11)
    assert RobustRegressor(filter=False).fit(x, y).score(x[10:], y[10:]) > least


@pytest.mark.parametrize(
    "draw",
    [lambda rng: rng.pareto(1.2, 500), lambda rng: rng.lognormal(0, 2.5, 60), lambda rng: rng.standard_t(2, 3000)],
)
def test_an_honest_tail_is_seldom_cut(rng, draw):
    assert np.mean([Tail.of(draw(rng)).far() > 0 for _ in range(400)]) <= 0.01


def test_a_record_that_the_columns_explain_costs_the_other_rows_nothing(rng):
    people = np.append(rng.lognormal(10, 1, 299), 8e6)
    x = pl.DataFrame({"people": people, "noise": rng.normal(size=300)})
    predictions = RobustRegressor().fit(x, people / 50).predict(x)
    assert np.median(predictions / people * 50) == pytest.approx(1, abs=0.05)
    assert predictions.sum() == pytest.approx(people.sum() / 50, rel=0.05)


def test_the_few_sales_of_a_dear_item_are_learned(rng):
    items = np.append(rng.integers(0, 8, 992), [8] * 8)
    x, prices = pl.DataFrame({"item": [f"item {at}" for at in items]}), np.array([5, 9, 12, 20, 25, 30, 42, 50, 900.0])
    model = RobustRegressor().fit(x, prices[items])
    assert not model.flagged_.any()
    assert model.predict(x)[-1] == pytest.approx(900, rel=0.1)


def test_the_textbook_fit_takes_every_value_as_it_is(rng):
    x, y = rng.normal(size=(200, 2)), rng.normal(size=200)
    y[0] = 1e5
    fitted = RobustRegressor(hypothesis="linear", filter=False).fit(x, y)
    np.testing.assert_allclose(fitted.coef_, LinearRegression().fit(x, y).coef_, rtol=1e-4)


def test_new_rows_are_held_near_the_range_unless_the_model_is_a_stated_line(rng):
    x = rng.uniform(0, 1, (300, 1))
    auto, line = (RobustRegressor(hypothesis=each).fit(x, 2 * x[:, 0] - 5).model_ for each in ("auto", "linear"))
    assert line.predict([[5.0], [500.0]]).predictions == pytest.approx([5, 995], rel=0.01)
    assert auto.predict([[1.5], [5.0], [500.0]]).predictions == pytest.approx([-2, -1, -4], abs=0.1)
    assert "takes it as 1.99" in auto.predict([[5.0]]).warnings[0]


@pytest.mark.parametrize("on", ["row", "finding"])
def test_a_far_target_that_a_person_trusts_counts_in_full(rng, on):
    frame = pl.DataFrame({"x": rng.normal(size=300), "y": np.append(1e6, rng.normal(50, 5, 299))})
    table = read_table(frame.write_csv().encode())
    first = train(table, TrainingSpec(target="y")).model
    assert first.predict(frame).predictions.mean() == pytest.approx(50, abs=2)
    decision = {"row": 0} if on == "row" else {"finding": first.findings()[0].id}
    second = train(table, TrainingSpec(target="y", decisions=[{**decision, "action": "trust"}])).model
    assert second.predict(frame).predictions.sum() == pytest.approx(frame["y"].sum(), rel=0.02)


def test_a_far_feature_that_has_the_targets_name(rng):
    x = pl.DataFrame({"miles": np.append(1e9, rng.uniform(10, 400, 299))})
    y = (x["miles"].clip(0, 400) / 8 + rng.normal(size=300)).alias("miles")
    model = RobustRegressor().fit(x, y)
    assert np.flatnonzero(model.flagged_).tolist() == [0]
    assert model.score(x[1:], y[1:]) > 0.98


@pytest.mark.parametrize("is_regression", [False, True])
def test_a_row_that_is_set_aside_has_no_weight(rng, monkeypatch, is_regression):
    x = rng.normal(size=(1000, 3))
    y = x.sum(axis=1) + rng.normal(0, 0.1, 1000)
    y[:80] *= -1
    samples, fit = [], robust.final_fit
    monkeypatch.setattr(robust, "final_fit", lambda *given: samples.append(given[1]) or fit(*given))
    model = RobustRegressor().fit(x, y) if is_regression else RobustClassifier().fit(x, y > 0)
    assert model.flagged_.sum() > 50
    assert not samples[-1].weights[model.flagged_].any()


@pytest.mark.parametrize("settings", [{"hypothesis": "linear"}, {"threat": "adversary"}, {}])
def test_many_far_cells_with_ordinary_labels_cost_little_and_each_column_is_named_once(rng, settings):
    x = rng.lognormal(0, 0.5, (2000, 4))
    y, broken = x @ [3, 2, -1, 1] + rng.normal(0, 0.3, 2000), x.copy()
    broken[np.arange(400), rng.integers(0, 4, 400)] = rng.uniform(300, 3000, 400)
    model = RobustRegressor(**settings).fit(broken, y)
    assert abs(model.predict(x) - y).mean() < 0.33  # the noise alone gives 0.24
    assert all(each.text.count(f"`{name}`") <= 1 for each in model.findings_ for name in each.columns)
