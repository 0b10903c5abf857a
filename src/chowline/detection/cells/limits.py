"""The limits that a proposed rule is given: round numbers, in the gap between right values and wrong ones."""

import math

from chowline.core.matrix import Ints
from chowline.detection.batch import Batch
from chowline.tables.cells.dates import write_date
from chowline_schemas.rules import Range


def range_rule(batch: Batch, column: int, rows: Ints, kept: tuple[float, float], cut: tuple[float, float]) -> Range:
    """With an end on each side that has some of these far `rows`, short of the `cut` and well past what is `kept`."""
    far, write = batch.x.dense[rows, column], write_date if column in batch.encoder.layout.dates else as_written
    low, high = (
        write(round_between(float(own / 2 + end / 2), float(end))) if is_far else None
        for own, end, is_far in zip(kept, cut, (far.min() < cut[0], far.max() > cut[1]), strict=True)
    )
    return Range(column=batch.encoder.name_of(column), min=low, max=high)


def round_between(one: float, other: float) -> float:
    """The number with the fewest digits in the middle half of the way."""
    low, high = sorted((0.75 * one + 0.25 * other, 0.25 * one + 0.75 * other))
    if low <= 0 <= high:
        return 0.0
    candidates = (float(f"{low / 2 + high / 2:.{digits}g}") for digits in range(1, 18))
    return next((each for each in candidates if low <= each <= high), low)


def as_written(value: float) -> int | float:
    return int(value) if math.isfinite(value) and value.is_integer() and abs(value) < 2**53 else value


def decimals_of(step: float) -> int | None:
    """That a column has if it is written to this step; None if it has no step to speak of."""
    return max(0, math.ceil(-math.log10(step) - 1e-6)) if step > 1e-12 else None
