from chowline.detection.cells.unlikely import UnlikelyCells
from tests.detection.cells.batches import batch_of, findings, fitted, patients


def with_stated_weight(rng, rows=2000):
    table = patients(rng, rows)
    return table | {"stated": (table["weight"] + rng.normal(0, 1, rows)).round(1)}


def test_a_value_that_its_row_rules_out_is_noted_and_not_flagged(rng):
    table = with_stated_weight(rng)
    row = abs(table["weight"] - 60).argmin()
    table["stated"][row] = 90
    (found,) = findings(UnlikelyCells, batch_of(table))
    assert (found.rows.tolist(), set(found.columns)) == ([row], {"stated", "weight"})
    assert (found.treatment, found.flagged.any()) == ("noted", False)


def test_honest_rows_are_barely_doubted_even_with_cells_missing(rng):
    batch, new = batch_of(with_stated_weight(rng)), with_stated_weight(rng)
    new["weight"][::3] = float("nan")
    (evidence,) = fitted(UnlikelyCells, batch).score(batch_of(new, like=batch))
    assert evidence.doubts.max() < 0.1
