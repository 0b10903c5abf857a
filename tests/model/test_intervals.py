import numpy as np
import polars as pl
import pytest

from chowline import InputError, load_model
from chowline.prediction.conformal import Intervals
from tests.model.test_model_file import saved


def noisy(rows, seed):
    """The noise is five times as large where `loud` is 1, which says nothing of the mean."""
    rng = np.random.default_rng(seed)
    x, loud = rng.normal(size=rows), rng.integers(0, 2, rows)
    return pl.DataFrame({"x": x, "loud": loud, "y": 3 * x + rng.normal(size=rows) * (0.2 + 0.8 * loud)})


def covered(intervals, y):
    return (intervals[:, 0] <= y) & (y <= intervals[:, 1])


@pytest.fixture(scope="module")
def regression(train_on):
    return load_model(saved(train_on(noisy(2000, 0)).model))


@pytest.mark.parametrize("coverage", [0.5, 0.9, 0.98])
def test_intervals_cover_their_share_in_quiet_and_in_noisy_rows(regression, coverage):
    new = noisy(6000, 1)
    inside, loud = covered(regression.predict(new, interval=coverage).intervals, new["y"].to_numpy()), new["loud"] == 1
    assert inside.mean() == pytest.approx(coverage, abs=0.03)
    assert (inside[loud].mean(), inside[~loud].mean()) == pytest.approx((coverage, coverage), abs=0.07)


def test_a_higher_coverage_holds_a_lower_one_and_both_hold_the_prediction(regression):
    narrow, wide = (regression.predict(noisy(50, 1), interval=coverage) for coverage in (0.1, 0.95))
    ends = [
        wide.intervals[:, 0],
        narrow.intervals[:, 0],
        wide.predictions,
        narrow.intervals[:, 1],
        wide.intervals[:, 1],
    ]
    assert (np.diff(ends, axis=0) >= 0).all()


def test_misplaced_decimal_points_do_not_widen_intervals(train_on, regression):
    slipped = noisy(2000, 0).with_columns(
        y=pl.when(pl.int_range(2000) % 16 == 0).then(pl.col("y") * 100).otherwise("y")
    )
    new = noisy(4000, 1)
    robust, honest = (model.predict(new, interval=0.9).intervals for model in (train_on(slipped).model, regression))
    assert covered(robust, new["y"].to_numpy()).mean() > 0.87
    assert np.diff(robust).mean() < 1.2 * np.diff(honest).mean()


def test_many_columns_of_noise_do_not_pass_for_knowledge_of_the_spread():
    rng, hits = np.random.default_rng(0), []
    for _ in range(30):
        intervals = Intervals.fit(
            rng.normal(size=(120, 500)), rng.normal(size=120) / 99, rng.normal(size=120), np.ones(120)
        )
        sizes = intervals.spread.sizes(rng.normal(size=(300, 500)), np.zeros(300))
        scaled = rng.normal(size=300) / sizes
        hits.append((intervals.residuals.quantile(0.05) <= scaled) & (scaled <= intervals.residuals.quantile(0.95)))
    assert np.mean(hits) == pytest.approx(0.9, abs=0.02)


def test_amounts_get_no_negative_end(train_on):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 3, 400)
    answer = train_on({"x": x, "y": (1 + x) * rng.exponential(size=400)}).model.predict({"x": x}, interval=0.99)
    assert answer.intervals.min() >= 0


def test_sets_cover_their_share_and_grow_where_classes_overlap(train_on):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 6000)
    table = pl.DataFrame({"x": 1.5 * y + rng.normal(size=6000), "y": np.array(["a", "b", "c"])[y]})
    model, new = train_on(table[:2000]).model, table[2000:]
    sets = model.predict(new, interval=0.9).sets
    assert np.mean([label in each for label, each in zip(new["y"], sets, strict=True)]) == pytest.approx(0.9, abs=0.03)
    assert model.predict({"x": [-3, 2.0]}, interval=0.9).sets == [["a"], ["b", "c"]]


@pytest.mark.parametrize(("coverage", "cause"), [(90, "between 0 and 1"), (0, "between"), (0.9999, "at most 0.99")])
def test_a_coverage_that_cannot_be_given_is_refused(regression, coverage, cause):
    with pytest.raises(InputError, match=cause):
        regression.predict(noisy(1, 1), interval=coverage)
