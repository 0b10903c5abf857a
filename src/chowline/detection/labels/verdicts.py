"""From the last opinion on each label to the reason for it, and the order in which to review the rows.

The review's queue begins with four rows of each of the largest open findings. The rest are drawn at random, preferring
rows whose class is in doubt.
"""

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.core.problem import Problem
from chowline.core.result import Reason, Verdicts
from chowline.detection.labels.groups import SETTLING_CHECKS, ContraryGroups
from chowline.detection.labels.judges import MILD, Case, Opinion
from chowline.detection.labels.near_duplicates import most_similar
from chowline.losses.logistic import class_probabilities
from chowline.selection.target_scale import predictions

MOST_COMPARED = 2000  # rows whose reasons show their neighbours
WRITTEN_ODDS = 6.0  # that a label is right, in choosing rows before any is checked
ANY_ROW = 0.05
PREFERENCE = 1.5
MOST_SAMPLED_FINDINGS = 3


def verdicts_of(
    problem: Problem, case: Case, groups: ContraryGroups, opinion: Opinion, scores: Floats, rng: np.random.Generator
) -> Verdicts:
    suspects, flagged = case.suspects, opinion.bad > 0.5
    # A flexible fit that has learned a group no longer doubts it, so the robust linear model speaks for those rows.
    disputed = (groups.member & ~flagged & ~groups.upheld) * np.where(groups.stark, 1, MILD)
    doubt = np.where(flagged, opinion.bad, np.maximum(opinion.doubt * ~groups.upheld, suspects.bad * disputed))
    tie_break = np.tanh(opinion.depth / 5) * abs(2 * doubt - 1)  # never carries a row across a half
    suspicion = (0.998 * doubt + 0.001 * (1 + tie_break)) * ~problem.vouched
    clustered = (suspects.cluster_size > 0) & (doubt > 0.5)
    reasons = [Reason.NONE, Reason.PLANTED_GROUP, Reason.CONTRARY_GROUP, Reason.WRONG_LABEL]
    grouped, likeliest = groups.stark | (groups.member & flagged), predictions(scores, problem.classes)
    if opinion.truth is not None:  # the review speaks of each row
        grouped, likeliest = grouped & (groups.refuted | ~flagged), opinion.truth.argmax(axis=1) * 1.0
    reason = np.select([problem.vouched, clustered, grouped, doubt > 0.5], reasons, Reason.NONE)
    expected = np.where(grouped | clustered, suspects.expected, likeliest)

    wrong = np.flatnonzero(reason == Reason.WRONG_LABEL)
    shown = wrong[np.argsort(-suspicion[wrong], kind="stable")[:MOST_COMPARED]]
    similar = dict(zip(shown.tolist(), most_similar(case.sample.x, scores, shown, rng).tolist(), strict=True))
    order = _review_order(_lessons(case, opinion, scores), reason, groups, problem.checked, rng)
    return Verdicts(suspicion, reason, flagged, expected, suspects.cluster_size, similar=similar, review_order=order)


def _lessons(case: Case, opinion: Opinion, scores: Floats) -> Floats:
    """How much a check of each row would teach: most where its truth is in doubt."""
    unsure, truth = np.minimum(opinion.doubt, 1 - opinion.doubt), opinion.truth
    if case.sample.classes:
        if truth is None:
            truth = class_probabilities(scores)
            truth[np.arange(len(truth)), case.sample.y.astype(np.intp)] *= WRITTEN_ODDS * (case.sample.classes - 1)
        unsure = 1 - truth.max(axis=1) / truth.sum(axis=1)
    return np.asarray((unsure + opinion.doubt / 3 + ANY_ROW) * np.where(case.usable, 1, ANY_ROW))


def _review_order(
    lessons: Floats, reason: Ints, groups: ContraryGroups, checked: Mask, rng: np.random.Generator
) -> Ints:
    """A few rows of each finding that they can settle; then all rows, drawn with a preference for the instructive."""
    keys = PREFERENCE * np.log(lessons) + rng.gumbel(size=len(lessons))
    is_open = (reason != Reason.NONE) & ~groups.upheld & ~groups.refuted
    findings = np.where(reason == Reason.CONTRARY_GROUP, groups.key, -reason)
    names, sizes = np.unique(findings[is_open], return_counts=True)
    for place, name in enumerate(names[np.argsort(-sizes, kind="stable")][:MOST_SAMPLED_FINDINGS].tolist()):
        rows = np.flatnonzero(is_open & (findings == name))
        keys[rng.permutation(rows)[: SETTLING_CHECKS + 1]] = 1000 - place
    order = np.argsort(-keys, kind="stable")
    return order[~checked[order]]
