"""Groups of rows that agree with each other and contradict the rest, and what a review has said of them."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.core.problem import Problem
from chowline.core.result import Reason
from chowline.detection.labels.suspects import Suspects
from chowline.losses.logistic import class_probabilities

FEWEST_MEMBERS = 5
# A group is stark if the trend gives its class less than this probability, or puts its values in the other tail.
UNLIKELY_CLASS, OTHER_TAIL = 0.01, 0.25
SETTLING_CHECKS = 3
SCATTERED_CHECKS = 10  # one row of a group says more of the others than one stray label does
SETTLING_SHARE = 0.7  # of the checked members


@dataclass(frozen=True)
class ContraryGroups:
    """A group holds the suspects in pockets that share a class, or that lie on one side of the trend."""

    key: Ints  # for each row: its class; or 1 above the trend, and 0 below
    member: Mask
    stark: Mask  # members of groups that oppose the trend; the others may be no more than a curve that it cannot follow
    upheld: Mask  # members of groups that a review found right, and the rows in their pockets
    refuted: Mask  # members of groups that a review found wrong

    @classmethod
    def of(cls, problem: Problem, suspects: Suspects) -> "ContraryGroups":
        key = group_keys(problem.written, suspects.expected, problem.classes)
        member = (suspects.bad > 0.5) & suspects.pockets.inside & (suspects.cluster_size == 0)
        stark, upheld, refuted = np.zeros((3, len(key)), bool)
        for each in np.unique(key[member]).tolist():
            rows = member & (key == each)
            if np.count_nonzero(rows) < FEWEST_MEMBERS:
                member &= ~rows
                continue
            stark[rows] = _is_stark(suspects, rows, each, problem.classes)
            if (is_right := found_right(problem, Reason.CONTRARY_GROUP, rows)) is True:
                upheld |= (suspects.pockets.isolation < 1) & (key == each)
            elif is_right is False:
                refuted |= rows
        return cls(key, member, stark, upheld, refuted)


def _is_stark(suspects: Suspects, rows: Mask, key: int, classes: int) -> bool:
    if classes:
        return bool(class_probabilities(suspects.scores[rows])[:, key].mean() < UNLIKELY_CLASS)
    rank = np.mean(suspects.expected < np.median(suspects.expected[rows]))
    return bool((rank if key else 1 - rank) < OTHER_TAIL)


def group_keys(y: Floats, expected: Floats, classes: int) -> Ints:
    return (y if classes else y > expected).astype(np.intp)


def found_right(problem: Problem, reason: Reason, rows: Mask) -> bool | None:
    """What the checked ones among a finding's rows say of it."""
    right = (problem.y == problem.written)[rows & problem.checked]
    if len(right) < (SCATTERED_CHECKS if reason == Reason.WRONG_LABEL else SETTLING_CHECKS):
        return None
    # Someone who drops the wrong rows leaves only right ones among the checks.
    if right.sum() >= SETTLING_SHARE * (len(right) + problem.dropped):
        return True
    return False if right.mean() <= 1 - SETTLING_SHARE else None
