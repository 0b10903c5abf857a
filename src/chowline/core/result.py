"""What a learner returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal, Protocol

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask, Matrix
from chowline_schemas.chow import FilterRound
from chowline_schemas.report import ReviewGain


class Predictor(Protocol):
    """A fitted hypothesis: a frozen dataclass, registered with `stored`."""

    def scores(self, x: Matrix) -> Floats:
        """Shape (rows, outputs): the value, the second of two classes' log-odds, or a logit for each of many."""


class Reason(IntEnum):
    NONE = 0
    BROKEN_CELL = 1
    PLANTED_GROUP = 2  # near-identical rows that contradict the rest
    WRONG_LABEL = 3
    OUTLIER = 4  # features unlike those of the other rows
    CONTRARY_GROUP = 5  # ordinary rows that agree with each other and contradict the rest


@dataclass(frozen=True)
class BrokenCells:
    """One entry a cell, ordered by row, with the range of its column in the other rows."""

    rows: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    columns: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    low: Floats = field(default_factory=lambda: np.empty(0))
    high: Floats = field(default_factory=lambda: np.empty(0))


@dataclass(frozen=True)
class Verdicts:
    """A learner's verdict on each row."""

    suspicion: Floats  # in [0, 1]
    reason: Ints  # a `Reason`; `NONE` unless the row is flagged or disputed
    flagged: Mask
    expected: Floats  # the class number or value that the other rows suggest
    group_size: Ints  # for `PLANTED_GROUP`, how many rows the group has
    cells: BrokenCells = field(default_factory=BrokenCells)
    similar: Mapping[int, Sequence[int]] = field(default_factory=dict)  # the rows most like some suspects
    review_order: Ints | None = None  # the rows not yet checked, those that teach most first; unset, by suspicion
    contradicted: int = 0  # for outcomes, how many labels would be flagged were they annotations

    @classmethod
    def none(cls, y: Floats) -> "Verdicts":
        nothing = np.zeros(len(y), np.intp)
        return cls(np.zeros(len(y)), nothing, nothing > 0, y, nothing)


@dataclass(frozen=True)
class HeldOut:
    """Scores for training rows from fits that did not see them."""

    rows: Ints
    scores: Floats
    plain_scores: Floats  # from the same kind of fit with no filter; NaN where that was not measured


@dataclass(frozen=True)
class ChowVector:
    terms: tuple[tuple[int, ...], ...]  # each monomial's columns, with repeats for powers; () is the constant
    values: Floats


@dataclass(frozen=True)
class Learned:
    predictor: Predictor
    verdicts: Verdicts
    held_out: HeldOut | None  # None where the rows are too few
    hypothesis: str  # what was fitted: a hypothesis's name, or "blend"
    loss: str
    choice: str  # what was chosen and why, in words
    corrupted_share: float
    predicts: Literal["class", "mean", "median"] = "class"
    limits: tuple[float, float] = (-np.inf, np.inf)  # that no value of the target passes
    rounds: tuple[FilterRound, ...] = ()
    chow: ChowVector | None = None
    warnings: tuple[str, ...] = ()
    review: ReviewGain | None = None
