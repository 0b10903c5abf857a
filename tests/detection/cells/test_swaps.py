import pytest

from chowline.detection.cells.swaps import Swaps
from chowline.detection.treatment import treated
from tests.detection.cells.batches import batch_of, findings, fitted, patients


def swapped(table, first, second, rows):
    one, other = table[first].copy(), table[second].copy()
    one[rows], other[rows] = table[second][rows], table[first][rows]
    return table | {first: one, second: other}


@pytest.mark.parametrize(("pair", "rows"), [(("height", "weight"), 1), (("systolic", "diastolic"), 80)])
def test_swapped_cells_are_swapped_back(rng, pair, rows):
    table = patients(rng)
    batch = batch_of(swapped(table, *pair, slice(rows)))
    (found,) = findings(Swaps, batch)
    assert (found.columns, found.rows.tolist()) == (pair, list(range(rows)))
    assert (treated(batch, found).x.dense == batch_of(table).x.dense).all()


def test_one_new_row_is_judged_alone(rng):
    batch = batch_of(swapped(patients(rng), "systolic", "diastolic", slice(80)))
    detector, row = fitted(Swaps, batch), patients(rng, 1)
    assert not detector.score(batch_of(row, like=batch))[0].flagged.any()
    assert detector.score(batch_of(swapped(row, "systolic", "diastolic", [0]), like=batch))[0].flagged.tolist() == [
        True
    ]


def test_columns_that_mirror_each_other_honestly_stay(rng):
    amount, refund, share = rng.lognormal(4, 1, 2000).round(2), rng.random(2000) < 0.1, rng.beta(5, 2, 2000)
    mirrors = {"debit": amount * ~refund, "credit": amount * refund, "for": share, "against": 1 - share}
    mirrors |= {"home": rng.poisson(14, 2000), "away": rng.poisson(9, 2000)}
    assert not findings(Swaps, batch_of(patients(rng) | mirrors))
