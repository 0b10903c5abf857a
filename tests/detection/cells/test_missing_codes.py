import numpy as np
import pytest

from chowline.detection.cells.far_values import FarValues
from chowline.detection.cells.missing_codes import MissingCodes
from tests.detection.cells.batches import batch_of, findings, patients


@pytest.mark.parametrize(
    ("column", "code"), [("diastolic", 0), ("age", 99), ("income", -1), ("waist", 99), ("mood", 9)]
)
def test_a_code_in_or_near_the_range_is_made_blank(rng, column, code):
    table = patients(rng) | {"mood": rng.integers(1, 6, 2000).astype(float)}
    table[column][:250] = code
    (found,) = findings(MissingCodes, batch_of(table))
    assert (found.columns, found.treatment, found.rules[0].values) == ((column,), "repaired", [code])
    assert found.rows.tolist() == np.flatnonzero(table[column] == code).tolist()
    assert np.isnan(found.repairs[0].values).all()


def test_measurements_that_are_missing_together_are_each_found(rng):
    table = patients(rng)
    table["systolic"][:60] = table["diastolic"][:60] = 0
    assert {each.columns for each in findings(MissingCodes, batch_of(table))} == {("systolic",), ("diastolic",)}


def test_a_code_in_very_many_rows_is_only_disputed(rng):
    table = patients(rng)
    table["waist"][:800] = 0
    (found,) = findings(MissingCodes, batch_of(table))
    assert (found.treatment, found.flagged.any()) == ("disputed", False)


@pytest.mark.parametrize(("effect", "treatment"), [(0, "repaired"), (0.45, "disputed")])
def test_a_zero_that_moves_the_label_is_only_disputed(rng, effect, treatment):
    placebo = np.arange(2000) < 250
    batch = batch_of(
        patients(rng) | {"dose": rng.normal(100, 10, 2000) * ~placebo}, rng.normal(size=2000) + effect * placebo
    )
    assert not findings(FarValues, batch)
    assert [each.treatment for each in findings(MissingCodes, batch)] == [treatment]


def test_a_few_zeros_stay_if_their_rows_are_alike_in_many_small_ways(rng):
    table = {name: (rng.random(1000) < 0.3).astype(float) for name in "abcdef"} | {"fare": rng.normal(30, 4, 1000)}
    table["fare"][:15] = 0
    assert findings(MissingCodes, batch_of(table))
    for name in "abcd":
        table[name][:15] = 0
    assert not findings(MissingCodes, batch_of(table))


def test_true_zeros_and_a_top_code_stay(rng):
    table = patients(rng)
    honest = {
        "salary": rng.normal(3000, 400, 2000).round() * (table["age"] < 72),
        "claims": rng.lognormal(5, 1, 2000).round() * (rng.random(2000) > 0.2),
        "visits": rng.poisson(4, 2000),
        "score": np.minimum(table["weight"].round() + 10, 99),
        "change": rng.integers(-3, 4, 2000),
    }
    assert not findings(MissingCodes, batch_of(table | honest))
