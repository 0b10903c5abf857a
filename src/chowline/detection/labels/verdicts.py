"""From the last opinion on each label to the reason for it, and the order in which to review the rows."""

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.core.problem import Problem
from chowline.core.result import Reason, Verdicts
from chowline.detection.labels.groups import Groups
from chowline.detection.labels.judges import Case, Opinion
from chowline.detection.labels.near_duplicates import most_similar
from chowline.selection.target_scale import predictions

MOST_COMPARED = 2000  # rows whose reasons show their neighbours


def verdicts_of(
    problem: Problem, case: Case, groups: Groups, opinion: Opinion, scores: Floats, rng: np.random.Generator
) -> Verdicts:
    suspects, flagged = case.suspects, opinion.bad > 0.5
    # A flexible fit that has learned a group no longer doubts it, so the robust linear model speaks for those rows.
    disputed = groups.member & ~flagged & ~groups.upheld
    doubt = np.where(flagged, opinion.bad, np.maximum(opinion.doubt * ~groups.upheld, suspects.bad * disputed))
    suspicion = (0.998 * doubt + 0.001 * (1 + np.tanh(opinion.depth / 5))) * ~problem.checked
    clustered = (suspects.cluster_size > 0) & (doubt > 0.5)
    reasons = [Reason.NONE, Reason.PLANTED_GROUP, Reason.CONTRARY_GROUP, Reason.WRONG_LABEL]
    reason = np.select([problem.checked, clustered, groups.member, doubt > 0.5], reasons, Reason.NONE)
    expected = np.where(groups.member | clustered, suspects.expected, predictions(scores, problem.classes))

    wrong = np.flatnonzero(reason == Reason.WRONG_LABEL)
    shown = wrong[np.argsort(-suspicion[wrong], kind="stable")[:MOST_COMPARED]]
    similar = dict(zip(shown.tolist(), most_similar(case.sample.x, scores, shown, rng).tolist(), strict=True))
    order = _review_order(suspicion, groups, problem.checked, rng)
    return Verdicts(suspicion, reason, flagged, expected, suspects.cluster_size, similar=similar, review_order=order)


def _review_order(suspicion: Floats, groups: Groups, checked: Mask, rng: np.random.Generator) -> Ints:
    order = np.argsort(-suspicion, kind="stable")
    return order[~checked[order]]
