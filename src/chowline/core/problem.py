"""What a learner is given."""

from collections.abc import Callable
from dataclasses import dataclass

from chowline.core.matrix import Floats, Ints, Mask, Matrix
from chowline_schemas.learning import LearningSpec

SMALLEST_AUDITED_CLASS = 5  # the labels of a smaller class are never doubted

Progress = Callable[[float, str], None]  # the share done, and the current step in words


@dataclass(frozen=True)
class Problem:
    x: Matrix
    y: Floats  # class numbers from 0, or the target's values; never missing
    classes: int  # 0 for regression
    spec: LearningSpec
    trusted: Mask | None = None  # rows that a person vouched for: always kept, never flagged
    sources: Ints | None = None  # for each dense column, the table column that it came from
    trust: Floats | None = None


def ignore_progress(share: float, step: str) -> None:
    """The progress callback of a caller who is not watching."""


def within(progress: Progress, start: float, end: float) -> Progress:
    """The callback for a step that runs from the share `start` to the share `end`."""
    return lambda share, step: progress(start + share * (end - start), step)
