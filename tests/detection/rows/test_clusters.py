import numpy as np
import pytest

from chowline.detection.rows.clusters import Clusters
from tests.detection.cells.batches import findings, fitted
from tests.detection.rows.orders import batch_of, flagged, new_rows

ROWS = 4000
NAMES = "abcdefgh"
CLEAR_ROW = np.array([1.3, 1.2, 0, 0.4, -0.3, 0.5, 0, -0.6])


def curved(x):
    """No straight line follows this."""
    return 3 * x[:, 0] * x[:, 1]


def table_of(x):
    return dict(zip(NAMES, x.round(3).T, strict=True))


def drawn(rng, is_quantity=False):
    x = rng.normal(size=(ROWS, len(NAMES)))
    y = curved(x) + 0.3 * rng.normal(size=ROWS)
    return x, y if is_quantity else 1.0 * (y > 0)


def plant(rng, x, rows, centre=CLEAR_ROW):
    x[:rows] = centre + 0.05 * rng.normal(size=(rows, len(NAMES)))


@pytest.mark.parametrize("is_quantity", [False, True])
@pytest.mark.parametrize("rows", [40, 400])
def test_a_cluster_that_only_a_curve_contradicts_is_set_aside(rng, rows, is_quantity):
    x, y = drawn(rng, is_quantity)
    plant(rng, x, rows)
    y[:rows] = -6 + 0.1 * rng.normal(size=rows) if is_quantity else 0
    assert flagged(findings(Clusters, batch_of(table_of(x), y))) == set(range(rows))


def test_new_rows_in_the_cluster_are_flagged_only_with_its_label(rng):
    x, y = drawn(rng)
    plant(rng, x, 40)
    y[:40] = 0
    detector = fitted(Clusters, batch := batch_of(table_of(x), y))
    plant(rng, x, 4)
    screened = new_rows(table_of(x[[0, 1, 2, 100]]), batch, np.array([0, 1, np.nan, 0]))
    assert flagged(detector.score(screened)) == {0}


def test_a_cluster_with_the_expected_label_is_no_finding(rng):
    x, y = drawn(rng)
    plant(rng, x, 80)
    y[:80] = 1
    assert not findings(Clusters, batch_of(table_of(x), y))


def test_a_cluster_far_from_all_other_rows_is_a_kind_of_its_own(rng):
    x, y = drawn(rng)
    plant(rng, x, 80, 5 * CLEAR_ROW)
    y[:80] = 0
    assert not findings(Clusters, batch_of(table_of(x), y))


def test_rows_that_share_the_commonest_values_are_kept(rng):
    x, y = drawn(rng)
    x[:80, :-1], y[:80] = CLEAR_ROW[:-1], 0
    assert not findings(Clusters, batch_of(table_of(x), y))


@pytest.mark.parametrize("subjects", [20, 200])
def test_repeated_measurements_of_many_subjects_are_kept(rng, subjects):
    x, y = drawn(rng)
    of_row = rng.integers(subjects, size=ROWS)
    y[: subjects // 5] = 1 - y[: subjects // 5]
    assert not findings(Clusters, batch_of(table_of(x[of_row] + 0.03 * rng.normal(size=x.shape)), y[of_row]))
