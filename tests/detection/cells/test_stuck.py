import numpy as np
import pytest

from chowline.detection.cells.stuck import StuckValues
from tests.detection.cells.batches import batch_of, findings, patients


def test_a_long_run_of_one_value_is_disputed_with_a_repair_on_offer(rng):
    table = patients(rng)
    table["weight"][500:600] = 71.3
    (found,) = findings(StuckValues, batch_of(table))
    assert (found.columns, found.treatment, found.rows.tolist()) == (("weight",), "disputed", list(range(500, 600)))
    assert "stays at 71.3" in found.text
    assert np.isnan(found.repairs[0].values).all()


def test_a_sensor_that_sticks_in_a_short_batch_is_found(rng):
    later = patients(rng, 200)
    later["systolic"][160:] = 123
    (found,) = findings(StuckValues, batch_of(later, like=batch_of(patients(rng))))
    assert (found.columns, len(found.rows)) == (("systolic",), 40)


def sorted_by_age(table):
    return {name: cells[np.argsort(table["age"])] for name, cells in table.items()}


def at_its_cap(table):
    table["weight"][500:600] = table["weight"].max()
    return table


def one_row_repeated(table):
    for cells in table.values():
        cells[500:600] = cells[500]
    return table


def measured_once_a_visit(table):
    return table | {"height": np.repeat(table["height"], np.arange(2000) % 25 + 1)[:2000]}


@pytest.mark.parametrize("arranged", [dict, sorted_by_age, at_its_cap, one_row_repeated, measured_once_a_visit])
def test_honest_runs_are_no_finding(rng, arranged):
    assert not findings(StuckValues, batch_of(arranged(patients(rng))))
