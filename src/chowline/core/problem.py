"""What a learner is given."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask, Matrix
from chowline_schemas.learning import LearningSpec

FEWEST_ROWS = 10  # below this, nothing can be held out or audited
SMALLEST_AUDITED_CLASS = 5  # the labels of a smaller class are never doubted

Progress = Callable[[float, str], None]  # the share done, and the current step in words


@dataclass(frozen=True)
class Problem:
    x: Matrix
    y: Floats  # class numbers from 0, or the target's values; never missing
    classes: int  # 0 for regression
    spec: LearningSpec
    weights: Floats  # how much the user said that each row counts, with a mean of 1
    trust: Floats  # from 0 for a row that a detector set aside, to 1
    influence: Floats  # under 1 for a target that would otherwise outweigh the rest
    blanked: Mask  # rows in which a broken cell was made blank
    checked: Mask  # rows whose labels a person confirmed or gave, one by one
    vouched: Mask  # those, and any other rows whose labels a person's decision or rule covers: never flagged
    written: Floats  # the labels before that review
    most_flagged: int  # how many more rows `noise_rate` lets the learner flag
    indicators: tuple[Ints, ...]  # the columns of `x` that each category or text became
    levels: Ints  # the columns that mark a category's level, or a missing cell
    hidden: Ints  # the columns that the model must not use
    meanings: tuple[Ints, ...] = ()  # the dense columns that hold each text's meaning
    dropped: int = 0  # how many rows a review took out of the table
    most_loading: float = 0.0  # the most that rows of less influence may add to the total of the predictions
    times: Floats | None = None
    groups: Ints | None = None
    unfiltered: "Problem | None" = None  # the table before the detectors, if they changed it

    @classmethod
    def of(cls, x: Matrix, y: Floats, classes: int, spec: LearningSpec) -> "Problem":
        """With nothing known of the rows or the columns."""
        ones, nobody, none = np.ones(len(y)), np.zeros(len(y), bool), np.arange(0)
        most = len(y) if spec.noise_rate is None else int(spec.noise_rate * len(y))
        return cls(x, y, classes, spec, ones, ones, ones, nobody, nobody, nobody, y, most, (), none, none)

    @property
    def counted(self) -> Floats:
        """How much each row counts before the user's weights, which would tilt the judge of labels."""
        return np.asarray(self.trust * self.influence * (self.weights > 0))


def ignore_progress(share: float, step: str) -> None:
    """The progress callback of a caller who is not watching."""


def within(progress: Progress, start: float, end: float) -> Progress:
    """The callback for a step that runs from the share `start` to the share `end`."""
    return lambda share, step: progress(start + share * (end - start), step)
