"""Wrong targets under the default settings: in a training table, and among new rows."""

import numpy as np
import polars as pl
import pytest

from chowline import RobustClassifier, RobustRegressor

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ROWS, BAD = 1000, 40


def table(rng):
    return pl.DataFrame(rng.normal(size=(ROWS, 3)).round(3), schema=list("abc"))


def amounts(rng, x, spread):
    return np.exp(5 + 0.5 * x["a"].to_numpy() + spread * rng.normal(size=ROWS)).round(2)


def classes(rng, x):
    return (x["a"] + x["b"]).to_numpy() + 0.1 * rng.normal(size=ROWS) > 0


@pytest.mark.parametrize(("factor", "spread"), [(10, 0.3), (100, 0.9), (0.001, 0.3), (2.2046226, 0.04)])
def test_a_slipped_target_is_scaled_back(rng, factor, spread):
    x = table(rng)
    true = amounts(rng, x, spread)
    model = RobustRegressor().fit(x, np.append(true[:BAD] * factor, true[BAD:]))
    finding, report = model.findings_[0], model.report_.sort("row")
    assert (finding.kind, finding.treatment, finding.columns) == ("wrong_unit", "repaired", ["target"])
    assert np.isclose(report["suggested_label"][:BAD].to_numpy(), true[:BAD]).mean() > 0.85
    assert model.flagged_[BAD:].mean() < 0.005
    assert model.predict(x).sum() == pytest.approx(true.sum(), rel=0.06)


@pytest.mark.parametrize(
    "written",
    [
        lambda y: y,
        lambda y: np.array([float(f"{value:.2g}") for value in y]),
        lambda y: np.where(y > 800, y.round(-2), y),
        lambda y: np.where(y > 800, y.round(), y),
    ],
    ids=["exactly", "to two digits", "large ones to hundreds", "large ones whole"],
)
def test_a_long_tail_has_no_slips_however_it_is_rounded(rng, written):
    x = table(rng)
    assert not RobustRegressor().fit(x, written(amounts(rng, x, 1.3))).flagged_.any()


def test_a_heap_of_graduates_is_no_other_unit(rng):
    years = rng.choice([9, 10, 10.5, 11, 11.5, 12], ROWS, p=[0.1, 0.15, 0.3, 0.2, 0.15, 0.1])
    years[:120] = rng.choice([16, 17, 18], 120, p=[0.15, 0.05, 0.8])
    years[-8:] = 11.312  # an average, for those who did not say
    assert "wrong_unit" not in [finding.kind for finding in RobustRegressor().fit(table(rng), years).findings_]


def test_slips_of_one_list_price_are_no_heap(rng):
    prices = rng.choice([19.99, 24.5, 29.99, 35.25, 42, 45, 17.5, 31, 27, 22], ROWS)
    prices[:BAD] = 2999
    finding = RobustRegressor().fit(table(rng), prices).findings_[0]
    assert (finding.kind, finding.rows) == ("wrong_unit", BAD)


def test_the_dearest_item_on_a_list_is_no_code(rng):
    prices = rng.choice([19.99, 24.5, 29.99, 35.25, 42, 45, 17.5, 31, 27, 22], ROWS)
    prices[:BAD] = 29.99
    assert not RobustRegressor().fit(table(rng), prices).flagged_.any()


def test_a_change_that_is_next_to_nothing_is_no_slip(rng):
    x = table(rng)
    y = 2 + 2 * x["a"].to_numpy() + rng.normal(0, 7, ROWS)
    y[:25] = rng.normal(0, 0.004, 25)  # no change, but for rounding in a conversion
    assert "wrong_unit" not in [finding.kind for finding in RobustRegressor().fit(x, y).findings_]


def test_wild_values_on_both_sides_are_set_aside(rng):
    x = table(rng)
    y = 10 * x["a"].to_numpy() + rng.normal(size=ROWS)
    y[:BAD] += rng.choice([-1, 1], BAD) * rng.uniform(30, 90, BAD)
    flagged = RobustRegressor().fit(x, y).flagged_
    assert flagged[:BAD].all()
    assert flagged[BAD:].mean() < 0.005


def test_labels_flipped_at_random_are_flagged_with_their_neighbours(rng):
    x = table(rng)
    y = classes(rng, x) ^ (np.arange(ROWS) < 2 * BAD)
    model = RobustClassifier().fit(x, y)
    assert model.flagged_[: 2 * BAD].mean() > 0.75
    assert model.flagged_[2 * BAD :].mean() < 0.01
    assert "The most similar rows are" in model.report_["reason"][0]


@pytest.mark.parametrize("kind", [RobustClassifier, RobustRegressor])
def test_a_stored_model_finds_wrong_labels_among_new_rows(rng, kind):
    def labels(x):
        return classes(rng, x) if kind is RobustClassifier else amounts(rng, x, 0.1)

    x, new = table(rng), table(rng)
    model, y = kind().fit(x, labels(x)).model_, labels(new)
    assert model.screen(new.with_columns(target=y)).flagged < 0.01 * ROWS
    y[: 2 * BAD] = ~y[: 2 * BAD] if kind is RobustClassifier else 4 * y[: 2 * BAD]
    flagged = model.screen(new.with_columns(target=y)).items["flagged"].to_numpy()
    assert flagged[: 2 * BAD].mean() > 0.75
    assert flagged[2 * BAD :].mean() < 0.015
