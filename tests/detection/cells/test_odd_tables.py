"""Every cell detector together. Warnings are errors."""

import numpy as np
import pytest

from chowline.detection.audit import RowAudit
from chowline.detection.cells.registry import CELL_DETECTORS
from chowline.detection.inspection import fit_detectors
from tests.detection.cells.batches import batch_of, patients

ODD_COLUMNS = {
    "constant": lambda rng, n: np.ones(n),
    "empty": lambda rng, n: np.full(n, np.nan),
    "nearly empty": lambda rng, n: np.where(np.arange(n) < 14, rng.normal(size=n), np.nan),
    "huge": lambda rng, n: rng.normal(size=n) * 1e300,
    "tiny": lambda rng, n: rng.lognormal(size=n) * 1e-310,
    "at both ends": lambda rng, n: np.append(rng.normal(size=n - 6), [-1.7e308, 1.7e308] * 3),
    "every size": lambda rng, n: 10.0 ** rng.uniform(-300, 300, n),
    "mostly zero": lambda rng, n: rng.normal(size=n) * (rng.random(n) < 0.1),
}


def audited(batch):
    return RowAudit.of(
        fit_detectors(CELL_DETECTORS, batch, np.random.default_rng(0), lambda found, _: found).evidence, len(batch)
    )


@pytest.mark.parametrize("rows", [10, 40, 400])
@pytest.mark.parametrize("kind", ODD_COLUMNS)
def test_odd_columns_give_posteriors(rng, kind, rows):
    odd = {name: ODD_COLUMNS[kind](rng, rows) for name in ("one", "other")}
    for table in (odd, patients(rng, rows) | odd):
        suspicion = audited(batch_of(table)).suspicion
        assert ((suspicion >= 0) & (suspicion <= 1)).all()


def test_a_table_with_no_dense_column(rng):
    batch = batch_of({"shop": np.array([f"shop {at}" for at in rng.integers(0, 100, 1000)], object)})
    assert not batch.x.dense.shape[1]
    assert not audited(batch).flagged.any()


@pytest.mark.parametrize("rows", [50, 300, 6000])
def test_an_honest_table_has_no_flagged_row(rng, rows):
    assert not audited(batch_of(patients(rng, rows))).flagged.any()


def test_units_do_not_change_the_flags(rng):
    table = patients(rng)
    del table["sex"]
    table["height"][:50] *= 10
    table["systolic"][50:90] = 0
    for unit in (1, 1e-9, 7e8):
        flagged = audited(batch_of({name: values * unit for name, values in table.items()})).flagged
        assert np.flatnonzero(flagged).tolist() == list(range(90))


def test_columns_that_repeat_each_other_and_are_nearly_all_zero(rng):
    rare, other = (rng.gamma(2, 3, 1000).round(2) * (rng.random(1000) < share) for share in (0.01, 0.2))
    assert not audited(batch_of({"a": rare, "b": rare, "c": other, "d": other})).flagged.any()
