import numpy as np
import pytest

from chowline.detection.cells.far_values import FarValues
from chowline.detection.treatment import treated
from tests.detection.cells.batches import batch_of, findings, patients


def test_a_far_cell_is_named_and_made_blank(rng):
    table = patients(rng)
    table["age"][7] = 4000
    batch = batch_of(table)
    (found,) = findings(FarValues, batch)
    assert (found.kind, found.columns, found.rows.tolist()) == ("broken_cell", ("age",), [7])
    assert found.reasons == ["`age` is 4000; other rows are 20 to 79"]
    assert np.argwhere(np.isnan(treated(batch, found).x.dense)).tolist() == [[7, 0]]


def test_a_far_date_is_written_as_a_date(rng):
    days = np.array([f"2024-01-{day:02}" for day in rng.integers(2, 29, 300)], object)
    days[3] = "1900-01-01"
    (found,) = findings(FarValues, batch_of({"seen": days}, types={"seen": "date"}))
    assert found.reasons == ["`seen` is 1900-01-01; other rows are 2024-01-02 to 2024-01-28"]


@pytest.mark.parametrize(("late", "rows"), [("2025-03", []), ("2042-01", [[0, 1, 2]])])
def test_a_late_wave_of_records_is_far_only_after_years(rng, late, rows):
    days = np.array([f"2024-01-{day:02}" for day in rng.integers(2, 29, 300)], object)
    days[:3] = [f"{late}-{day}" for day in (11, 15, 21)]
    assert [
        each.rows.tolist() for each in findings(FarValues, batch_of({"seen": days}, types={"seen": "date"}))
    ] == rows


def test_a_few_ones_among_zeros_do_not_make_the_amounts_far(rng):
    table = patients(rng)
    table["income"][250:] = 0
    table["income"][-4:] = 1
    assert not findings(FarValues, batch_of(table))


def test_two_codes_among_zeros_and_a_few_ones_are_far(rng):
    table = patients(rng, 1000) | {"falls": np.repeat([999.0, 9999, 1, 0], [11, 1, 3, 985])}
    assert {row for each in findings(FarValues, batch_of(table)) for row in each.rows} == set(range(12))


def test_a_fault_that_many_columns_share_is_one_finding(rng):
    x = rng.normal(size=(1000, 30))
    broken = np.zeros(x.shape, bool)
    broken[np.arange(200), rng.integers(0, 8, 200)] = True
    batch = batch_of({f"x{at}": values for at, values in enumerate(np.where(broken, -9999, x).T)})
    (found,) = findings(FarValues, batch)
    assert len(found.columns) == 8
    assert (np.isnan(treated(batch, found).x.dense) == broken).all()


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.lognormal(0, 2.5, n),
        lambda rng, n: rng.pareto(1, n),
        lambda rng, n: (
            10.0 ** rng.choice([-30, -19, -9, 0, 8, 23], n, p=[0.2, 0.2, 0.2, 0.3, 0.05, 0.05]) * rng.uniform(1, 9, n)
        ),
        lambda rng, n: np.where(rng.random(n) < 0.005, 400, rng.uniform(5, 50, 40).round(2)[rng.integers(0, 40, n)]),
        lambda rng, n: rng.standard_t(2, n),
        lambda rng, n: rng.choice([0.0, 1, 10, 100], n),
        lambda rng, n: rng.exponential(500, n) * (rng.random(n) < 0.05),
    ],
)
def test_long_tails_and_wide_steps_stay(rng, draw):
    found = findings(FarValues, batch_of(patients(rng) | {"amount": draw(rng, 2000)}))
    assert {each.treatment for each in found} <= {"disputed"}


def test_a_far_group_that_differs_elsewhere_stays(rng):
    table = patients(rng)
    table["dose"] = rng.normal(10, 1, 2000) + 30 * (table["age"] > 76)
    assert not findings(FarValues, batch_of(table))


def test_a_few_large_values_stay_if_their_labels_are_unusual(rng):
    table, y = patients(rng) | {"claim": rng.normal(100, 10, 2000)}, rng.normal(size=2000)
    table["claim"][:3], y[:3] = (400, 500, 650), (-1, 0, 1)
    assert [(each.rows.tolist(), each.treatment) for each in findings(FarValues, batch_of(table, y))] == [
        ([0, 1, 2], "repaired")
    ]
    y[:3] = 1.2, 1.8, 3
    assert [each.treatment for each in findings(FarValues, batch_of(table, y))] == ["disputed"]


def test_a_second_mode_stays(rng):
    price = np.where(rng.random(2000) < 0.1, rng.normal(97, 4, 2000), rng.normal(20, 3, 2000)).round()
    assert not findings(FarValues, batch_of({"price": price}))


def test_a_second_mode_does_not_hide_a_value_beyond_it(rng):
    reach = np.append(rng.normal(25, 4, 1980), [*rng.normal(100, 4, 19), 354]).round()
    assert [
        each.rows.tolist()
        for each in findings(FarValues, batch_of({"reach": reach, "electric": 1.0 * (np.arange(2000) // 1980)}))
    ] == [[1999]]
