"""Whether some rows could have been picked from the table at random, as the rows of a backdoor are."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from chowline.core.matrix import Ints, Mask, Sparse
from chowline.detection.rows.chance import BEYOND_CHANCE, lean
from chowline.detection.rows.sample import RowSample

FEWEST_PLANTED = 8
RANGES = 4  # of a number column


def traits_of(sample: RowSample, skipped: Sequence[int] = ()) -> Sparse:
    """A 0/1 column for each value, and for each quarter of a number column, but for the `skipped` columns'."""
    table = sample.values
    kept = np.delete(np.arange(len(sample.columns)), skipped)
    before = np.cumsum(table.count) - table.count - table.column * len(sample)
    quarter = len(table.count) + table.column * RANGES + np.minimum(before * RANGES // len(sample), RANGES - 1)
    numbers = [at for at in kept.tolist() if sample.columns[at].kind != "level"]
    cells = np.vstack([table.of_cells[kept], quarter[table.of_cells[numbers]]]).T
    starts, width = np.arange(len(sample) + 1) * cells.shape[1], len(table.count) + RANGES * len(sample.columns)
    return sparse.csr_array((np.ones(cells.size), cells.ravel(), starts), shape=(len(sample), width))


def share_a_trait(traits: Sparse, rows: Mask, goals: Ints, at_goal: Mask) -> bool:
    return bool(len(shared_traits(traits, rows, goals, at_goal)))


def shared_traits(traits: Sparse, rows: Mask, goals: Ints, at_goal: Mask) -> Ints:
    """Those that are far commoner in these rows than in the whole table and in each class or range but the goal."""
    origins = np.column_stack([np.eye(goals.max() + 1)[goals] * ~at_goal[:, None], np.ones(len(goals))])
    origins[rows] = 0
    origins = origins[:, origins.sum(axis=0) >= FEWEST_PLANTED]
    shared, counts = np.unique(traits[rows].indices, return_counts=True)
    shares = (((traits.T @ origins)[shared] + 0.5) / (origins.sum(axis=0) + 1)).max(axis=1)
    return np.asarray(shared[lean(counts, int(rows.sum()), shares) > 1.25 * BEYOND_CHANCE])


def owners_of(traits: Ints, sample: RowSample) -> Ints:
    """The columns that have these traits."""
    columns = np.append(sample.values.column, np.repeat(np.arange(len(sample.columns)), RANGES))
    return np.unique(columns[traits])
