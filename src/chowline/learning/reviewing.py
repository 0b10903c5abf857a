"""Learning from a review: checked rows teach a model of the label noise, which relabels the other rows softly."""

from dataclasses import replace

import numpy as np

from chowline.core.matrix import Floats, Mask
from chowline.core.phrases import count
from chowline.core.problem import Problem, Progress
from chowline.detection.labels.judges import Opinion
from chowline.detection.labels.teaching import true_classes
from chowline.hypotheses.linear_fit import LINEAR
from chowline.learning.judging import Judged
from chowline.selection.cross_validation import cross_validate
from chowline.selection.ensemble import Ensemble
from chowline.selection.splits import SplitPlan
from chowline_schemas.report import ReviewGain

FEWEST_CHECKS = 20
ONE_SIDED = 0.15
MOST_CLASSES = 100
ROUNDS = 3  # of relabelling and fitting a linear model to the new labels
CHECKED_WEIGHT = 3.0
SETTLED = 0.005  # the share of rows whose class may hang on a quarter of the checks


def can_teach(problem: Problem) -> bool:
    """Someone who only ever relabels, or who drops the wrong rows, has given no fair sample of the labels."""
    checked, confirmed = int(problem.checked.sum()), int((problem.checked & (problem.y == problem.written)).sum())
    is_fair = confirmed >= ONE_SIDED * checked >= problem.dropped
    return 0 < problem.classes <= MOST_CLASSES and checked >= FEWEST_CHECKS and is_fair and problem.most_flagged > 0


def taught(problem: Problem, judged: Judged, plan: SplitPlan, progress: Progress) -> tuple[Judged, bool]:
    """Also whether more checks would still change the labels."""
    case, own = judged.case, (np.arange(len(problem.y)), problem.y.astype(np.intp))
    out = (judged.groups.refuted | (case.suspects.cluster_size > 0)) & (judged.opinion.bad > 0.5)
    weights = np.where(problem.checked, CHECKED_WEIGHT, ~out) * problem.counted
    as_written = ~case.usable | judged.groups.upheld | problem.vouched
    rate = float(judged.opinion.bad.mean())

    def relabelled(scores: list[Floats], checked: Mask) -> Floats:
        probabilities = true_classes(scores, case.suspects.bad, rate, problem.written, problem.y, checked)
        probabilities[as_written] = np.eye(problem.classes)[own[1][as_written]]
        return _within_bound(probabilities, problem)

    first = judged.ensemble
    scores, linear = [first.scores], first.tried.get("linear")
    for _ in range(ROUNDS):
        sample = replace(judged.sample, y=relabelled(scores, problem.checked), weights=weights)
        if linear is None:
            linear = cross_validate(LINEAR, sample, plan, case.loss, problem.spec)
        else:  # on labels that this model helped to make, each new search would weaken its penalty further
            linear = linear.again(sample, plan, case.loss, problem.spec)
        scores[1:] = [linear.scores]
    sample = replace(sample, y=relabelled(scores, problem.checked))
    # The new labels would favour the linear model that made them, so the blend keeps its proportions.
    ensemble = Ensemble.fit(sample, plan, problem.spec, progress=progress, proportions=first.weights)

    fewer = relabelled(scores, problem.checked & (np.cumsum(problem.checked) % 4 > 0))
    is_unsettled = bool(np.mean(fewer.argmax(axis=1) != sample.y.argmax(axis=1)) > SETTLED)
    bad = np.where(out, judged.opinion.bad, 1 - sample.y[own])
    opinion = Opinion(bad, bad, judged.opinion.depth, truth=sample.y)
    return replace(judged, opinion=opinion, sample=sample, ensemble=ensemble), is_unsettled


def _within_bound(probabilities: Floats, problem: Problem) -> Floats:
    labels = problem.y.astype(np.intp)
    spared = np.argsort(probabilities[np.arange(len(labels)), labels], kind="stable")[problem.most_flagged :]
    spared = spared[probabilities[spared, labels[spared]] < 0.5]
    probabilities[spared] = np.eye(problem.classes)[labels[spared]]
    return probabilities


def review_gain(problem: Problem, judged: Judged, is_unsettled: bool | None) -> ReviewGain | None:
    """`is_unsettled` is None where the checks taught no model of the noise."""
    if not (checked := int(problem.checked.sum())):
        return None
    wrong, opinion = int(np.count_nonzero(problem.y != problem.written)), judged.opinion
    text = f"Of {count(checked, 'checked row')}, {wrong:,} had a wrong label."
    corrected = int(np.count_nonzero(judged.groups.refuted & ~problem.checked))
    if is_unsettled is not None:
        corrected = int(np.count_nonzero(opinion.bad > 0.5))
    if corrected:
        text += f" They show the same of {count(corrected, 'other row')}."
    if is_unsettled is None:
        groups = judged.groups
        disputed = (opinion.doubt > 0.5) | (groups.stark & ~groups.refuted & ~groups.upheld)
        is_open = bool((disputed & (opinion.bad <= 0.5) & ~problem.vouched).any())
        is_unsettled = is_open or (wrong > 0 and problem.classes > 0 and checked < FEWEST_CHECKS)
    text += " More checks would still change the model." if is_unsettled else " More checks would now change little."
    return ReviewGain(checked=checked, found_wrong=wrong, corrected=corrected, worth_more=is_unsettled, text=text)
