"""Groups of rows that agree with each other and contradict the rest, and what a review has said of them."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.core.problem import Problem
from chowline.core.result import Reason
from chowline.detection.labels.suspects import Suspects

FEWEST_ROWS = 5
SETTLING_CHECKS = 3
SCATTERED_CHECKS = 10  # one row of a group says more of the others than one stray label does
SETTLING_SHARE = 0.7  # of the checked members


@dataclass(frozen=True)
class Groups:
    """A group holds the suspects in pockets that share a class, or that lie on one side of the trend."""

    key: Ints  # for each row: its class; or 1 above the trend, and 0 below
    member: Mask
    upheld: Mask  # members of groups that a review found right, and the rows in their pockets
    refuted: Mask  # members of groups that a review found wrong

    @classmethod
    def of(cls, problem: Problem, suspects: Suspects) -> "Groups":
        key = group_keys(problem.written, suspects.expected, problem.classes)
        member = (suspects.bad > 0.5) & suspects.pockets.inside & (suspects.cluster_size == 0)
        upheld, refuted = np.zeros((2, len(key)), bool)
        for each in np.unique(key[member]).tolist():
            rows = member & (key == each)
            if np.count_nonzero(rows) < FEWEST_ROWS:
                member &= ~rows
            elif (is_right := found_right(problem, (Reason.CONTRARY_GROUP, each), rows)) is True:
                upheld |= (suspects.pockets.isolation < 1) & (key == each)
            elif is_right is False:
                refuted |= rows
        return cls(key, member, upheld, refuted)


def group_keys(y: Floats, expected: Floats, classes: int) -> Ints:
    return (y if classes else y > expected).astype(np.intp)


def found_right(problem: Problem, finding: tuple[Reason, int], rows: Mask) -> bool | None:
    """What a review says of a finding: by a decision on it, or else by the checked ones among its rows."""
    if (action := problem.decisions.get(finding)) is not None:
        return action == "trust"
    right = (problem.y == problem.written)[rows & problem.checked]
    if len(right) < (SCATTERED_CHECKS if finding[0] == Reason.WRONG_LABEL else SETTLING_CHECKS):
        return None
    # Someone who drops the wrong rows leaves only right ones among the checks.
    if right.sum() >= SETTLING_SHARE * (len(right) + problem.dropped):
        return True
    return False if right.mean() <= 1 - SETTLING_SHARE else None
