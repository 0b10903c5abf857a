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


@pytest.mark.parametrize(("factor", "spread"), [(10, 0.3), (100, 0.9), (1000, 0.1)])
def test_a_slipped_target_is_scaled_back(rng, factor, spread):
    x = table(rng)
    true = amounts(rng, x, spread)
    model = RobustRegressor().fit(x, np.append(true[:BAD] * factor, true[BAD:]))
    finding, report = model.findings_[0], model.report_.sort("row")
    assert (finding.kind, finding.treatment, finding.columns) == ("wrong_unit", "repaired", ["target"])
    assert np.isclose(report["suggested_label"][:BAD].to_numpy(), true[:BAD]).mean() > 0.85
    assert model.flagged_[BAD:].mean() < 0.005
    assert model.predict(x).sum() == pytest.approx(true.sum(), rel=0.06)


@pytest.mark.parametrize(("factor", "spread", "digits"), [(0.001, 0.3, 2), (2.2046226, 0.04, 2), (100, 0.3, 12)])
def test_a_slip_with_no_trace_in_its_digits_is_only_offered(rng, factor, spread, digits):
    x = table(rng)
    true = np.exp(5 + 0.5 * x["a"].to_numpy() + spread * rng.normal(size=ROWS)).round(digits)
    y = np.append(true[:BAD] * factor, true[BAD:])
    model = RobustRegressor().fit(x, y)
    (finding,) = (each for each in model.findings_ if each.kind == "wrong_unit")
    assert (finding.treatment, finding.repairable) == ("disputed", True)
    assert finding.rows == pytest.approx(BAD, abs=3)
    assert model.predict(x).sum() == pytest.approx(y.sum(), rel=0.03)


@pytest.mark.parametrize("seed", range(8))
def test_bills_with_a_few_hospital_stays_add_up(seed):
    rng = np.random.default_rng(seed)
    x, stays = table(rng), rng.random(ROWS) < rng.choice([0.03, 0.09, 0.2])
    visit = np.exp(3.9 + 0.3 * x["a"].to_numpy() + rng.choice([0.3, 1]) * rng.normal(size=ROWS))
    stay = np.exp(rng.normal(rng.uniform(6, 9), 0.8, ROWS))
    written = [visit + stay * stays, (visit + stay * stays).round(2), np.where(stays, stay.round(), visit.round(2))]
    y = written[seed % 3] * (rng.random(ROWS) > 0.22)
    model = RobustRegressor().fit(x, y)
    assert "repaired" not in [finding.treatment for finding in model.findings_]
    assert model.predict(x).sum() == pytest.approx(y.sum(), rel=0.05)


@pytest.mark.parametrize("seed", range(6))
def test_rows_without_their_date_are_no_planted_group(seed):
    rng = np.random.default_rng(seed)
    x, days = rng.normal(size=500), rng.integers(0, 1500, 500)
    dates = pl.Series(days + 18_000, dtype=pl.Int32).cast(pl.Date).scatter(np.flatnonzero(rng.random(500) < 0.3), None)
    assert (
        not RobustRegressor()
        .fit(pl.DataFrame({"x": x, "day": dates}), x + days / 30 + rng.normal(0, 0.3, 500))
        .findings_
    )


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


def test_a_heap_at_a_hundred_times_a_list_price_may_be_an_item(rng):
    prices = rng.choice([19.99, 24.5, 29.99, 35.25, 42, 45, 17.5, 31, 27, 22], ROWS)
    prices[:BAD] = 2999
    finding = RobustRegressor().fit(table(rng), prices).findings_[0]
    assert (finding.treatment, finding.rows) == ("disputed", pytest.approx(BAD, abs=2))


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


@pytest.mark.parametrize("factor", [100, 1000])
def test_a_slip_among_round_prices_is_scaled_back(rng, factor):
    x = table(rng)
    true = np.exp(12 + 0.4 * x["a"].to_numpy() + 0.25 * rng.normal(size=ROWS))
    true = np.array(
        [
            round(price, -zeros)
            for price, zeros in zip(true.tolist(), rng.choice([2, 3, 3, 4], ROWS).tolist(), strict=True)
        ]
    )
    model = RobustRegressor().fit(x, np.append(true[:BAD] * factor, true[BAD:]))
    assert model.predict(x).sum() == pytest.approx(true.sum(), rel=0.03)
