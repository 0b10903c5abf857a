"""A hypothesis is a regularisation path: fits of growing complexity, along which cross-validation chooses."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from chowline.core.result import Predictor
from chowline.hypotheses.mapped import FeatureMap
from chowline.hypotheses.sample import Sample
from chowline.losses.base import Loss
from chowline_schemas.learning import LearningSpec


@dataclass(frozen=True)
class Step:
    """One fit along a path."""

    complexity: float  # 1 / penalty, boosting rounds × their rate, or epochs
    error: float  # on the held-out rows
    predictor: Callable[[], Predictor]  # called only for the step that is chosen


@dataclass(frozen=True)
class Choice:
    """The step that cross-validation chose."""

    complexity: float
    predictors: Sequence[Predictor]  # one a fold
    rows: int  # how many a fold learned from
    is_current: bool = True  # whether the folds learned from all of the final rows between them, and from no others


@dataclass(frozen=True)
class Hypothesis:
    path: Callable[[Sample, Sample, Loss, LearningSpec], Iterator[Step]]  # fits the first rows, measures on the second
    refit: Callable[[Sample, Loss, LearningSpec, Choice], Predictor]  # the final fit, to all rows
    patience: int = 1  # how many steps without a gain end the search
    features: Callable[[Sample], FeatureMap] | None = None  # derived columns, which all the folds share
    most_rows: int = 2**62  # a longer table is thinned
    threaded_cells: int = 1_000_000  # folds run side by side from this many rows × columns × outputs each
