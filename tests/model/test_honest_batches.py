"""Batches that screening must pass, or must not blame, and the rates that it promises."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from chowline import RobustRegressor
from tests.model.test_screening import trips

DAY = pl.col("day")


def sales(rows, seed, first, days):
    rng = np.random.default_rng(seed)
    price = rng.lognormal(3, 0.4, rows).round(2)
    day = np.datetime64(first) + rng.integers(0, days, rows)
    return pl.DataFrame({"day": day, "price": price, "y": 2 * price + rng.normal(0, 3, rows)})


@pytest.mark.parametrize(("first", "days"), [("2024-01-01", 366), ("2022-01-01", 1096)])
@pytest.mark.parametrize(
    ("parts", "time_column"),
    [
        ({"year": DAY.dt.year(), "month": DAY.dt.month()}, "day"),
        ({"year": DAY.dt.year(), "month": DAY.dt.month()}, None),
        ({"period": DAY.dt.strftime("FY%y M%m"), "name": DAY.dt.strftime("%B"), "week": DAY.dt.week()}, "day"),
        ({"elapsed": (DAY - pl.date(2020, 1, 1)).dt.total_days()}, "day"),
    ],
)
def test_next_january_passes(train_on, first, days, parts, time_column):
    model = train_on(sales(1500, 0, first, days).with_columns(**parts), time_column=time_column).model
    january = sales(300, 1, "2025-01-01", 31).with_columns(**parts)
    screening = model.screen(january)
    assert (screening.passed, screening.drift) == (True, [])
    assert [each.text for each in screening.findings if each.columns != ["y"]] == []
    broken = model.screen(january.with_columns(pl.col("price") * 2, day=None).drop("y"))
    assert {each.column for each in broken.drift} == {"price", "day"}


@pytest.mark.parametrize(
    ("name", "written", "shuffled"),
    [
        ("order_id", int, True),
        ("order_id", "A-{}".format, True),
        ("invoice", int, False),
        ("order", "A{}".format, False),
    ],
)
def test_the_next_orders_pass(train_on, name, written, shuffled):
    def lines(rows, seed, first):
        numbers = pl.Series(name, [written(first + row // 3) for row in range(rows)])
        table = sales(rows, seed, "2024-01-01", 300).drop("day").with_columns(numbers)
        return table.sample(fraction=1, shuffle=shuffled, seed=0)

    screening = train_on(lines(1500, 0, 10_000)).model.screen(lines(900, 1, 10_500))
    assert (screening.passed, screening.drift, screening.findings) == (True, [], [])


def test_a_column_by_which_the_file_was_sorted_still_drifts(train_on):
    table = trips(1500, 0).with_columns(age=pl.int_range(pl.len()) // 25 + 18, day=DAY.str.slice(0, 8) + "01")
    model = train_on(table, time_column="day").model
    assert model.reference.moving == ("day",)
    assert [each.column for each in model.screen(table.with_columns(pl.col("age") + 20)).drift] == ["age"]


@pytest.mark.parametrize(("none", "classes"), [("Ask For Price", False), ("-", True)])
def test_what_training_read_as_no_label_is_none(train_on, none, classes):
    def listed(seed):
        label = ((pl.col("y") > 40).cast(int) if classes else pl.col("y").round()).cast(str)
        gaps = pl.when(pl.int_range(pl.len()) % 20 == 0).then(pl.lit(none)).otherwise(label)
        return sales(600, seed, "2024-01-01", 300).with_columns(y=gaps)

    model = train_on(listed(0)).model
    screening = model.screen(listed(1))
    assert (screening.passed, screening.flagged) == (True, 0)
    assert model.evaluate(listed(1)).warnings == ["Left out 30 rows with no label."]
    assert model.screen(listed(1).with_columns(pl.col("y").replace(none, "12 lakh"))).flagged == 30


@pytest.mark.parametrize("stored", [lambda c: c.cast(pl.Float32), lambda c: c.round_sig_figs(4)])
def test_the_training_rows_pass_in_another_precision(train_on, stored):
    rng = np.random.default_rng(0)
    rate, third = rng.choice([0.1, 0.3, 0.7], 1000), rng.choice([1 / 3, 2 / 3], 1000)
    table = pl.DataFrame({"rate": rate, "third": third, "fee": np.full(1000, 0.1), "y": (rate + third) * 1.1})
    model = train_on(table.with_columns(pl.col("y") + rng.choice([-0.1, 0.1], 1000)), task="regression").model
    screening = model.screen(table.drop("y").select(stored(pl.all())))
    assert (screening.passed, screening.drift, screening.flagged) == (True, [], 0)
    assert [each.column for each in model.screen(table.drop("y").with_columns(fee=0.11)).drift] == ["fee"]


def payments(rows, seed, share, apart=2.0, unmarked=0.0):
    """A share `unmarked` of the rows are frauds that look like any other row."""
    rng = np.random.default_rng(seed)
    marked = rng.random(rows) < share
    a, b = rng.normal(size=(2, rows)) + apart * marked * np.array([[1], [0.5]])
    return pl.DataFrame({"a": a, "b": b, "y": np.where(marked | (rng.random(rows) < unmarked), "fraud", "ok")})


@pytest.mark.parametrize("apart", [1.0, 2.0, 4.0])
def test_a_rise_in_a_rare_class_is_drift_and_no_blame(train_on, apart):
    model = train_on(payments(5000, 0, 0.01, apart)).model
    for seed in range(1, 4):
        for batch in (payments(4000, seed, 0.05, apart), payments(4000, seed, 0.01, apart, unmarked=0.04)):
            screening = model.screen(batch)
            assert [each.column for each in screening.drift] == ["y"]
            assert screening.drift[0].text.startswith("`y` is `fraud` in ")
            assert screening.items.filter("flagged", kind="wrong_label").height <= 2


def test_flipped_labels_are_blamed_though_they_make_a_class_commoner(train_on):
    model, batch = train_on(payments(3000, 0, 0.1, 4.0)).model, payments(2000, 1, 0.1, 4.0)
    flipped = np.arange(2000) % 7 == 0
    screening = model.screen(batch.with_columns(y=np.where((batch["y"] == "ok") ^ pl.Series(flipped), "ok", "fraud")))
    assert screening.drift[0].column == "y"
    assert (screening.items["flagged"].to_numpy() == flipped).mean() > 0.97


def test_a_target_that_kept_the_name_of_a_feature_is_not_that_feature():
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"size": rng.normal(100, 20, 300), "rooms": rng.integers(1, 6, 300)})
    y = x["size"] * 50 + rng.normal(0, 100, 300)
    for name in ("size", "Size"):
        model = RobustRegressor(hypothesis="linear").fit(x, y.rename(name)).model_
        screening = model.screen(x)
        assert (screening.passed, screening.flagged) == (True, 0)
        assert model.evaluate(x.assign(**{model.summary.target: y})).metrics["r2"] > 0.95


def visits(sites, rows, seed):
    """Each site has its own level of each column."""
    rng = np.random.default_rng(seed)
    site = np.repeat(np.arange(sites), rows)
    a, b, c = rng.normal(size=(3, sites))[:, site] * [[0.7], [0.3], [1]] + rng.normal(size=(3, len(site)))
    columns = {"site": site + 1000 * seed, "a": a, "b": b, "kind": np.where(c > 0, "day", "night")}
    own = {"beds": rng.integers(20, 500, sites)[site], "head": [f"dr {seed} {at}" for at in site]}
    return pl.DataFrame(columns | own | {"y": a + b + rng.normal(size=sites)[site] + rng.normal(size=len(site))})


def test_new_sites_are_no_drift_and_a_change_in_them_is(train_on):
    model = train_on(visits(40, 40, 0), group_column="site", filter=False).model
    batches = [visits(1 + seed % 10, 30 * (1 + seed % 3), seed) for seed in range(1, 61)]
    assert sum(bool(model.screen(batch).drift) for batch in batches) == 0
    assert sum(bool(model.screen(batch.drop("site")).drift) for batch in batches) <= 1
    moved = model.screen(visits(10, 40, 99).with_columns(pl.col("a") + 3, pl.col("b") + 1))
    assert {each.column for each in moved.drift} == {"a", "b"}


def test_rows_of_no_weight_are_no_part_of_drift(train_on):
    def weighted(seed):
        spare = pl.int_range(pl.len()) % 2 == 0
        return sales(800, seed, "2024-01-01", 300).with_columns(
            pl.col("price", "y") + 50 * spare, w=1 - spare.cast(int)
        )

    model = train_on(weighted(0), weight_column="w").model
    assert model.screen(weighted(1)).drift == model.screen(weighted(1).filter(w=1).drop("w")).drift == []
    assert {each.column for each in model.screen(weighted(1).drop("w")).drift} == {"price", "y"}


def test_a_batch_like_the_training_table_drifts_at_most_once_in_500(train_on):
    table = trips(20_000, 0).drop("note", "day")
    model = train_on(table.head(300), filter=False).model
    batches = (table.slice(300).sample([5, 30, 200, 1000][seed % 4], seed=seed) for seed in range(400))
    assert sum(bool(model.screen(batch).drift) for batch in batches) <= 1


@pytest.mark.parametrize(("step", "was", "now", "is_named"), [(0.2, 0.05, 0.09, False), (0.4, 0.05, 0.14, True)])
def test_only_a_large_change_is_drift_however_many_rows_show_it(train_on, step, was, now, is_named):
    def drawn(seed, shift, share):
        rng = np.random.default_rng(seed)
        return pl.DataFrame({"a": rng.normal(shift, size=10_000), "b": rng.random(10_000) < share})

    model = train_on(drawn(0, 0, was).with_columns(y=pl.col("a")), filter=False).model
    assert {each.column for each in model.screen(drawn(1, step, now)).drift} == ({"a", "b"} if is_named else set())
