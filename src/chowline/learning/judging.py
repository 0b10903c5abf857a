"""The one judging loop: fit to the trusted rows, judge every label by that fit, and repeat while trust moves."""

from dataclasses import dataclass, replace

import numpy as np

from chowline.core.matrix import Floats, Mask
from chowline.core.problem import FEWEST_ROWS, Problem, Progress, within
from chowline.core.result import Reason
from chowline.detection.labels.class_noise import ClassNoise
from chowline.detection.labels.groups import ContraryGroups, found_right
from chowline.detection.labels.judges import (
    AgainstAdversary,
    Case,
    ClassAccidents,
    Opinion,
    ThreatJudge,
    ValueAccidents,
)
from chowline.detection.labels.noise import Noise
from chowline.detection.labels.suspects import Suspects
from chowline.detection.labels.value_noise import ValueNoise
from chowline.detection.treatment import trust_of
from chowline.hypotheses.sample import Sample
from chowline.hypotheses.scaled import Scaling
from chowline.selection.candidates import loss_for
from chowline.selection.ensemble import Ensemble
from chowline.selection.splits import SplitPlan
from chowline.selection.standardise import standardised

MOST_FITS = 3
LONG_ROWS = 200_000  # a longer table is judged by one fit
MOVED = 0.01  # the share of rows whose trust must move for another fit to be worth its time
LEAST_SOUND = 0.6  # with a smaller share of sound rows, the others are judged too


@dataclass(frozen=True)
class Judged:
    case: Case
    groups: ContraryGroups
    opinion: Opinion
    scaling: Scaling
    sample: Sample  # weighted by the last opinion
    ensemble: Ensemble  # out of fold for every row
    is_strict: bool  # whether contrary groups are set aside
    undoubted: Floats | None  # the first fit's scores, if it trusted every row in full


def judge_labels(
    problem: Problem, plan: SplitPlan, rng: np.random.Generator, progress: Progress, most_fits: int = MOST_FITS
) -> Judged:
    progress(0.0, "Looking for rows that contradict the rest")
    case = _case(problem, rng)
    groups = ContraryGroups.of(problem, case.suspects)
    expects_adversary = problem.spec.sets_groups_aside
    is_strict = expects_adversary or bool(groups.refuted.any())
    judge: ThreatJudge = (AgainstAdversary if is_strict else ClassAccidents if problem.classes else ValueAccidents)(
        case
    )
    exempt = problem.vouched | groups.upheld
    if is_strict:
        exempt |= (case.suspects.exceptions | (groups.member & (not expects_adversary))) & ~groups.refuted

    opinion = _settled(judge.first(), problem, case, exempt, groups)
    scaling, sample = standardised(problem, _trust(problem, opinion))
    fits, names, undoubted = within(progress, 0.15, 1), None, None
    for turn in range(1 if len(sample) > LONG_ROWS else most_fits):
        ensemble = Ensemble.fit(sample, plan, problem.spec, names, within(fits, 1 - 3**-turn, 1 - 3 ** -(turn + 1)))
        if not turn and (sample.weights == 1).all():
            undoubted = ensemble.scores
        opinion = _settled(judge.again(opinion, ensemble.scores, sample.weights), problem, case, exempt, groups)
        before = sample.weights
        sample = sample.weighted(_trust(problem, opinion) * _precision(problem, ensemble, sample))
        # Probabilities are calibrated on the last fit, which must be as sharp as the final one.
        is_first_conviction = (
            not (turn or is_strict) and problem.classes > 0 and bool((before - sample.weights > 0.5).any())
        )
        if not (is_first_conviction or _has_moved(before, sample.weights)):
            break
        names = list(ensemble.weights) if is_strict else None  # wrong labels may have held a candidate back
    return Judged(case, groups, opinion, scaling, sample, ensemble, is_strict, undoubted)


def _case(problem: Problem, rng: np.random.Generator) -> Case:
    usable = problem.trust * problem.weights > 0
    # A blank cell can make a right label look wrong, and a detector has already weighed the rows that it doubts.
    for sound in (problem.trust > 0.95, ~problem.blanked):
        if np.count_nonzero(usable & sound) >= max(FEWEST_ROWS, LEAST_SOUND * np.count_nonzero(usable)):
            usable &= sound
    _, sample = standardised(problem, problem.trust)
    sample = replace(sample, y=problem.written)
    noise: Noise = ClassNoise(sample.y, sample.classes) if sample.classes else ValueNoise.of(sample.y, problem.x)
    suspects = Suspects.find(problem, sample, noise, usable, rng)
    return Case(
        sample, usable, noise, suspects, loss_for(problem.spec, problem.classes), problem.spec.labels == "annotations"
    )


def _settled(opinion: Opinion, problem: Problem, case: Case, exempt: Mask, groups: ContraryGroups) -> Opinion:
    """With a review's decisions, and within the stated bound."""
    bad, clustered = opinion.bad.copy(), case.suspects.cluster_size > 0
    for reason, rows in ((Reason.WRONG_LABEL, ~clustered & ~groups.member), (Reason.PLANTED_GROUP, clustered)):
        if (is_right := found_right(problem, reason, rows & (opinion.doubt > 0.5))) is not None:
            bad[rows] = 0 if is_right else np.where(opinion.doubt[rows] > 0.5, 1, bad[rows])
    bad[groups.refuted], bad[exempt] = 1, 0
    if np.count_nonzero(bad > 0.5) > problem.most_flagged or not problem.most_flagged:
        bad[np.lexsort((-opinion.depth, -bad))[problem.most_flagged :]] = 0
    return replace(opinion, bad=bad)


def _trust(problem: Problem, opinion: Opinion) -> Floats:
    return problem.counted * trust_of(opinion.bad) * (opinion.bad <= 0.5)


def _precision(problem: Problem, ensemble: Ensemble, sample: Sample) -> Floats:
    """A value is harder to predict with a cell blank, so those rows are weighted by their inverse variance."""
    precision, blanked = np.ones(len(sample)), problem.blanked & (sample.weights > 0)
    if not sample.classes and 0 < np.count_nonzero(blanked) < np.count_nonzero(sample.weights) / 2:
        errors = abs(ensemble.scale.standardised(ensemble.scores[:, 0]) - ensemble.scale.standardised(sample.y))
        ratio = sample.weighted(sample.weights * ~blanked).mean(errors) / (errors[blanked].mean() + 1e-12)
        precision[blanked] = np.clip(ratio**2, 0.05, 1)
    return precision


def _has_moved(before: Floats, after: Floats) -> bool:
    moved, distrusted = np.count_nonzero(abs(after - before) > 0.5), np.count_nonzero(before < 0.5)
    return bool(moved > max(MOVED * len(before), distrusted / 4))
