"""Soft labels, from a model of the label noise that annotations allow and that a review's checked rows teach."""

from dataclasses import replace

import numpy as np

from chowline.core.matrix import Floats, Mask
from chowline.core.phrases import count
from chowline.core.problem import Problem, Progress
from chowline.detection.labels.judges import Opinion
from chowline.detection.labels.teaching import Prior, true_classes
from chowline.hypotheses.linear_fit import LINEAR
from chowline.learning.judging import Judged
from chowline.selection.cross_validation import cross_validate
from chowline.selection.ensemble import Ensemble
from chowline.selection.splits import SplitPlan
from chowline_schemas.report import ReviewGain

FEWEST_CHECKS = 20
ONE_SIDED = 0.15  # in a fair review, at least this share of the checks confirm a label, and no more rows are dropped
MOST_CLASSES = 100
ROUNDS = 3  # of relabelling and fitting a linear model to the new labels
CHECKED_WEIGHT = 3.0
SETTLED = 0.005  # the share of rows whose class may hang on a quarter of the checks


def can_teach(problem: Problem) -> bool:
    """Whether each row's true class can be estimated: from the table, for annotations, or else from a review."""
    has_model = problem.spec.labels == "annotations" or bool(_fair_checks(problem).any())
    return 0 < problem.classes <= MOST_CLASSES and has_model and problem.most_flagged > 0


def _fair_checks(problem: Problem) -> Mask:
    """Someone who only ever relabels, or who drops the wrong rows, has given no fair sample of the labels."""
    checked, confirmed = int(problem.checked.sum()), int((problem.checked & (problem.y == problem.written)).sum())
    return problem.checked & (checked >= FEWEST_CHECKS and confirmed >= ONE_SIDED * checked >= problem.dropped)


def taught(problem: Problem, judged: Judged, plan: SplitPlan, progress: Progress) -> tuple[Judged, bool]:
    """`judged`, fitted again to each row's chances of each class; and whether more checks would still change those."""
    case, labels = judged.case, problem.y.astype(np.intp)
    is_planted = (judged.groups.refuted | (case.suspects.cluster_size > 0)) & (judged.opinion.bad > 0.5)
    weights = np.where(problem.checked, CHECKED_WEIGHT, ~is_planted) * problem.counted
    as_written = ~case.usable | judged.groups.upheld | problem.vouched
    checks = _fair_checks(problem)
    prior, first_scores = _prior(problem, judged, case.is_annotated)

    def relabelled(scores: list[Floats], checked: Mask) -> Floats:
        probabilities = true_classes(scores, case.suspects.bad, prior, problem.written, problem.y, checked)
        probabilities[as_written] = np.eye(problem.classes)[labels[as_written]]
        return _within_bound(probabilities, problem)

    first, scores = judged.ensemble, [first_scores]
    linear = first.tried.get("linear")
    for _ in range(ROUNDS if checks.any() else 0):
        sample = replace(judged.sample, y=relabelled(scores, checks), weights=weights)
        if linear is None:
            linear = cross_validate(LINEAR, sample, plan, case.loss, problem.spec)
        else:  # on labels that this model helped to make, each new search would weaken its penalty further
            linear = linear.again(sample, plan, case.loss, problem.spec)
        scores = [first_scores, linear.scores]
    sample = replace(judged.sample, y=relabelled(scores, checks), weights=weights)
    # The new labels would favour the linear model that made them, so the blend keeps its proportions.
    ensemble = Ensemble.fit(sample, plan, problem.spec, progress=progress, proportions=first.weights)

    fewer = relabelled(scores, checks & (np.cumsum(checks) % 4 > 0))
    is_unsettled = not checks.any() or bool(np.mean(fewer.argmax(axis=1) != sample.y.argmax(axis=1)) > SETTLED)
    bad = np.where(is_planted, judged.opinion.bad, 1 - sample.y[np.arange(len(labels)), labels])
    opinion = Opinion(bad, bad, judged.opinion.depth, truth=sample.y)
    return replace(judged, opinion=opinion, sample=sample, ensemble=ensemble), is_unsettled


def contradicted(problem: Problem, judged: Judged) -> int:
    """How many labels would be flagged, were they annotations."""
    if not 0 < problem.classes <= MOST_CLASSES:
        return 0
    prior, scores = _prior(problem, judged, is_annotated=True)
    no_checks = np.zeros(len(problem.y), bool)
    truth = true_classes([scores], judged.case.suspects.bad, prior, problem.written, problem.y, no_checks)
    is_wrong = truth[np.arange(len(truth)), problem.y.astype(np.intp)] < 0.5
    return min(int(np.count_nonzero(is_wrong & judged.case.usable & ~problem.vouched)), problem.most_flagged)


def _prior(problem: Problem, judged: Judged, is_annotated: bool) -> tuple[Prior, Floats]:
    """Also the scores that it weighs. For annotations, the robust linear model takes the plain one's place in them."""
    first, case = judged.ensemble, judged.case
    if not is_annotated:
        return Prior.at_random(float(judged.opinion.bad.mean()), problem.classes), first.scores
    scores = first.scores
    if share := first.weights.get("linear"):
        change = case.suspects.scores - first.tried["linear"].scores
        scores = scores + share * (change - change.mean(axis=0))  # which leaves the classes as common as they were
    return Prior.of_annotations(scores[case.usable], problem.written[case.usable]), scores


def _within_bound(probabilities: Floats, problem: Problem) -> Floats:
    """Past the most that `noise_rate` lets be flagged, a label that looks wrong is taken as it is written."""
    labels = problem.y.astype(np.intp)
    spared = np.argsort(probabilities[np.arange(len(labels)), labels], kind="stable")[problem.most_flagged :]
    spared = spared[probabilities[spared, labels[spared]] < 0.5]
    probabilities[spared] = np.eye(problem.classes)[labels[spared]]
    return probabilities


def review_gain(problem: Problem, judged: Judged, is_unsettled: bool | None) -> ReviewGain | None:
    """`is_unsettled` is what `taught` gave, or None where no model of the noise was fitted."""
    if not (checked := int(problem.checked.sum())):
        return None
    wrong, opinion = int(np.count_nonzero(problem.y != problem.written)), judged.opinion
    text = f"Of {count(checked, 'checked row')}, {wrong:,} had a wrong label."
    corrected = int(np.count_nonzero(judged.groups.refuted & ~problem.checked))
    if is_unsettled is not None and _fair_checks(problem).any():  # annotations are flagged without any check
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
