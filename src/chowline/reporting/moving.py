"""The columns that must move on from one batch to the next: the time, its calendar, and the numbers of orders."""

import numpy as np

from chowline.core.matrix import Floats, Ints, Matrix
from chowline.encoding.category import Category
from chowline.encoding.encoder import Encoder
from chowline.encoding.identifiers import is_named_as_id
from chowline.encoding.rows.base import Rows
from chowline.learning.roles import groups_in, row_times
from chowline.prediction.profile import sample_rows
from chowline_schemas.training import TrainingSpec

NEARLY_ALL = 0.98
MOST_CHANGES = 0.25  # from one row to the next, over those in a shuffled order
FEWEST_IDS = 30
MOST_ROWS_AN_ID = 20
FEWEST_COUNTED = 100


def moving_columns(rows: Rows, x: Matrix, encoder: Encoder, spec: TrainingSpec) -> tuple[str, ...]:
    """`x` holds `rows` encoded."""
    sample, times = sample_rows(len(x), x.dense.shape[1]), row_times(rows, spec)
    dense, order = x.dense[sample], None
    if times is not None:  # ties are shuffled, or the file's own order would pass for that of time
        order = np.lexsort([np.random.default_rng(0).random(len(dense)), times[sample]])
    calendar = [part for at in encoder.layout.dates for part in _calendar(dense[:, at])]
    moving = [] if spec.time_column is None else [spec.time_column]
    for at, place in enumerate(encoder.numbers.dense.tolist()):
        name, cells = encoder.numbers.names[place], dense[:, at]
        if not (np.nan_to_num(cells) % 1).any() and (
            any(np.mean(cells == part) >= NEARLY_ALL for part in calendar)
            or (order is not None and (_keeps(cells[order]) or _rises(cells[order])))
            or _names_records(name, x.dense[:, at], is_number=True)
        ):
            moving.append(name)
    for feature in encoder.features:
        if isinstance(feature, Category) and (order is not None or feature.is_sparse):
            levels = groups_in(rows, (rows.names or ()).index(feature.name))
            if (order is not None and _keeps(levels[sample][order])) or _names_records(feature.name, levels, False):
                moving.append(feature.name)
    return tuple(dict.fromkeys(moving))


def _calendar(days: Floats) -> list[Ints]:
    """Each day's year, quarter, month, and day of the month and of the year."""
    dates = np.nan_to_num(days).astype("datetime64[D]")
    months, years = dates.astype("datetime64[M]"), dates.astype("datetime64[Y]")
    month, day, day_of_year = (each.astype(int) for each in (months - years, dates - months, dates - years))
    return [years.astype(int) + 1970, month // 3 + 1, month + 1, day + 1, day_of_year + 1]


def _keeps(cells: Floats | Ints) -> bool:
    """Whether each value lasts for a stretch of rows."""
    cells = cells[~np.isnan(cells)]
    shares = np.unique(cells, return_counts=True)[1] / len(cells)
    by_chance = len(cells) * (1 - shares @ shares)
    return bool(0 < np.count_nonzero(np.diff(cells)) < MOST_CHANGES * by_chance)


def _rises(cells: Floats) -> bool:
    ranks = np.unique(cells[~np.isnan(cells)], return_inverse=True)[1]
    return bool(ranks.any() and np.corrcoef(ranks, np.arange(len(ranks)))[0, 1] >= NEARLY_ALL)


def _names_records(name: str, cells: Floats | Ints, is_number: bool) -> bool:
    """Many values of a few rows each. If the name is not an id's, those rows must lie together, and numbers count."""
    cells = cells[~np.isnan(cells)]
    runs = 1 + np.count_nonzero(np.diff(cells))
    if runs < max(FEWEST_IDS, len(cells) / MOST_ROWS_AN_ID):
        return False
    distinct = len(np.unique(cells))
    if is_named_as_id(name):
        return distinct >= max(FEWEST_IDS, len(cells) / MOST_ROWS_AN_ID)
    counts_up = distinct >= FEWEST_COUNTED and np.ptp(cells) < 2 * distinct
    return bool(distinct >= NEARLY_ALL * runs and (counts_up or not is_number))
