"""From the values that a fit learned from, to the bounds on new rows."""

import numpy as np

from chowline.core.matrix import Floats, Mask, Matrix
from chowline.detection.batch import Batch
from chowline.prediction.bounds import Bounds, unbounded
from chowline.selection.standardise import correlations_with
from chowline.tables.cells.calendar import YEAR_DAYS
from chowline_schemas.training import TrainingSpec

HELD_SPANS, USED_SPANS = 1.0, 10.0  # past each end of a column
TAIL_CELLS = 10
LEAST_MARGIN = 0.25  # of a column's span
SHORT_COLUMN_MARGIN = 5.0  # spans, over the root of the number of cells: a few show little of their range
DATE_MARGIN = 2 * YEAR_DAYS  # new rows are expected to be later
MOVING = 0.3  # the correlation with time of a column that is expected to leave its range


@np.errstate(over="ignore", invalid="ignore")  # a span too large to hold is rightly infinite
def fit_bounds(given: Batch, learned: Matrix, sound: Mask, spec: TrainingSpec, times: Floats | None) -> Bounds:
    """`learned` holds the rows of `given` without their far values, and `sound` marks those that it kept."""
    layout, width = given.encoder.layout, given.x.dense.shape[1]
    seen, usual, held, used = np.zeros((2, width)), unbounded(width), unbounded(width), unbounded(width)
    extrapolates = spec.is_textbook or spec.distribution != "unknown" or spec.hypothesis in ("linear", "polynomial")
    outwards = np.array([-1, 1])
    moves = np.zeros(width, bool) if times is None else correlations_with(times, learned.dense) > MOVING
    for column in layout.measured.tolist():
        cells, name = learned.dense[:, column].copy(), layout.labels[column]
        if not len(values := np.sort(cells[sound & ~np.isnan(cells)]).astype(float)):
            continue
        seen[:, column] = ends = values[[0, -1]]
        span = reach = ends[1] - ends[0]
        if column in layout.dates:
            reach = max(span, DATE_MARGIN)
            usual[:, column] = ends + outwards * reach
        elif column < len(given.number_names):
            usual[:, column] = _usual(values)
        if not (extrapolates or name == spec.time_column) and span > 0:
            used[:, column] = ends + outwards * USED_SPANS * reach
            held[:, column] = ends + outwards * (USED_SPANS if moves[column] else HELD_SPANS) * span
        blanked = given.x.dense[np.flatnonzero(np.isnan(cells)), column]
        used[:, column] = np.clip(used[:, column], *_short_of(blanked, ends))
    most = (
        None if extrapolates or learned.sparse is None else (1 + HELD_SPANS) * abs(learned.sparse.data).max(initial=1)
    )
    held = held.clip(*used)
    # A number or a date that the model does not take as it is gets a warning, unless the date is merely later.
    numbers = np.setdiff1d(layout.measured, layout.dates)
    usual[:, numbers] = usual[:, numbers].clip(*held[:, numbers])
    return Bounds(seen, usual.clip(*used), held, used, most)


def _usual(ordered: Floats) -> tuple[float, float]:
    """A long tail breaks its records by more, so each margin grows with the spread of that end's last cells."""
    inward = min(TAIL_CELLS, len(ordered) - 1)
    least, low_tail, high_tail, greatest = ordered[[0, inward, -1 - inward, -1]].tolist()
    margin = max(LEAST_MARGIN, SHORT_COLUMN_MARGIN / len(ordered) ** 0.5) * (greatest - least)
    low, high = least - max(margin, 2 * (low_tail - least)), greatest + max(margin, 2 * (greatest - high_tail))
    stops_at_zero = least >= 0 and low_tail - least < LEAST_MARGIN * (greatest - least) / TAIL_CELLS
    return max(low, 0.0) if stops_at_zero else low, high


def _short_of(blanked: Floats, ends: Floats) -> tuple[float, float]:
    """What training made blank is blank in new rows too: the range that stops just short of it on each side."""
    nearest = np.array(
        [blanked[blanked < ends[0]].max(initial=-np.inf), blanked[blanked > ends[1]].min(initial=np.inf)]
    )
    low, high = (0.1 * ends + 0.9 * nearest).tolist()
    return low, high
