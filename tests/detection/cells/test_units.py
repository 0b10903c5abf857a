import numpy as np
import polars as pl
import pytest

import chowline
from chowline.detection.cells.units import Units
from tests.detection.cells.batches import batch_of, findings, fitted, patients


def converted(table, column, rows, factor, digits=1):
    values = table[column].copy()
    values[rows] = (values[rows] * factor).round(digits)
    return table | {column: values}


@pytest.mark.parametrize(
    ("column", "factor", "size", "cause"),
    [
        ("weight", 2.2046, "2.205 times too large", "pounds among kilograms"),
        ("height", 1 / 30.48, "30.48 times too small", "feet among centimetres"),
        ("income", 100, "100 times too large", "a slipped decimal point or another unit"),
    ],
)
def test_a_known_conversion_is_named_and_undone(rng, column, factor, size, cause):
    table = patients(rng)
    (found,) = findings(Units, batch_of(converted(table, column, slice(150), factor, 2)))
    assert (found.columns, found.treatment) == ((column,), "repaired")
    assert found.text == f"`{column}` is {size} in {len(found.rows)} rows, as with {cause}."
    assert len(np.setxor1d(found.rows, np.arange(150))) <= 5
    assert np.median(abs(found.repairs[0].values / table[column][found.rows] - 1)) < 0.002


def test_any_other_factor_is_estimated(rng):
    table = patients(rng)
    (found,) = findings(Units, batch_of(converted(table, "waist", slice(100), 5.6)))
    assert found.repairs[0].values == pytest.approx(table["waist"][:100], rel=0.03)


def test_two_slips_in_one_column_are_each_undone_once(rng):
    table = patients(rng)
    found = findings(
        Units, batch_of(converted(converted(table, "weight", slice(40), 10), "weight", slice(40, 80), 100))
    )
    assert sorted(each.rows.tolist() for each in found) == [list(range(40)), list(range(40, 80))]


def test_a_conversion_shows_in_the_steps_of_a_broad_column(rng):
    table = converted(patients(rng) | {"load": rng.integers(1, 100, 2000).astype(float)}, "load", slice(200), 2.54, 0)
    (found,) = findings(Units, batch_of(table))
    assert set(np.flatnonzero(table["load"] > 105)) <= set(found.rows)
    assert (found.rows < 200).mean() > 0.9


def test_one_site_may_use_another_unit(rng):
    table = patients(rng) | {"site": np.repeat(np.array(list("abcdefgh"), object), 250)}
    (found,) = findings(Units, batch_of(converted(table, "height", slice(250), 0.01, 2)))
    assert found.rows.tolist() == list(range(250))


def test_new_rows_are_judged_without_labels(rng):
    batch = batch_of(converted(patients(rng), "weight", slice(150), 2.2046))
    new = batch_of(converted(patients(rng, 300), "weight", [5, 9], 2.2046), like=batch)
    (found,) = fitted(Units, batch).score(new)
    assert found.rows.tolist() == [5, 9]


@pytest.mark.parametrize(("rows", "effect"), [(600, 0), (250, 0.45)], ids=["many rows", "other labels"])
def test_a_copy_that_could_be_a_kind_of_row_is_only_disputed(rng, rows, effect):
    table, y = patients(rng) | {"size": rng.lognormal(3, 0.1, 2000)}, rng.normal(size=2000)
    y[:rows] += effect
    (found,) = findings(Units, batch_of(converted(table, "size", slice(rows), 2.54, 8), y))
    assert (found.treatment, len(found.rows)) == ("disputed", rows)


def test_a_larger_kind_of_row_stays(rng):
    table = patients(rng)
    large = rng.random(2000) < 0.1
    y = rng.normal(size=2000) + 3 * large
    assert not findings(Units, batch_of(converted(table, "systolic", large, 10), y))


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.lognormal(3, 1.5, n).round(),
        lambda rng, n: np.where(rng.random(n) < 0.2, rng.normal(100, 3, n), rng.normal(10, 2, n)),
        lambda rng, n: rng.choice([5.0, 10, 15, 20, 30, 45, 50, 60, 90, 100, 120, 150, 500, 1000], n),
        lambda rng, n: (rng.normal(67, 4, n).round() * 2.54).round(1),
    ],
    ids=["long tail", "two modes", "round amounts", "all converted"],
)
def test_honest_columns_stay(rng, draw):
    assert not findings(Units, batch_of(patients(rng) | {"amount": draw(rng, 2000)}))


def test_a_few_small_values_make_no_second_unit_however_often_their_rows_are_copied():
    rng = np.random.default_rng(1)  # its second column has four values near 0.001
    a, b = rng.normal(size=(600, 2)).T
    side = rng.random(600) < 0.5
    y = 1.0 * (a + np.where(side, 1, -1) * b / 2 + rng.normal(size=600) > 0)
    times = np.where(side, 5, rng.integers(0, 2, 600))
    assert not findings(Units, batch_of({"a": a.repeat(times), "b": b.repeat(times)}, y.repeat(times)))


def test_junk_beside_a_slip_is_not_divided_into_another_rare_value(rng):
    slipped, rare = (rng.normal(68, 4, 10) * 10_000).round(), [1, 1, 2, 5, 5.2, 5.5, 6, 6]
    heights = np.concatenate([[11_111], slipped, rare, rng.normal(68, 4, 1000).round()])
    cells = chowline.audit(pl.DataFrame({"height": heights})).cells
    assert cells.filter(pl.col("repair") != "", pl.col("row") <= 10)["row"].to_list() == list(range(1, 11))


def test_overlapping_units_that_only_another_column_shows_are_offered(rng):
    wage = rng.lognormal(6, 0.6, 2000)
    share = np.where(np.arange(2000) < 60, 0.07, 0.7)  # a second rate, which a slip would look just like
    table = {
        "wage": wage,
        "hours": wage * rng.lognormal(-2, 0.05, 2000),
        "benefit": wage * share * rng.lognormal(0, 0.05, 2000),
    }
    (found,) = findings(Units, batch_of(table))
    assert (found.columns, found.treatment, len(found.rows)) == (("benefit",), "disputed", 60)
