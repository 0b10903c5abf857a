"""The learner for tables whose distribution is unknown. docs/method.md walks through its steps."""

from dataclasses import replace

import numpy as np

from chowline.core.matrix import Floats, evenly
from chowline.core.problem import FEWEST_ROWS, Problem, Progress, within
from chowline.core.result import HeldOut, Learned, Reason, Verdicts
from chowline.detection.labels.verdicts import verdicts_of
from chowline.hypotheses.sample import Sample
from chowline.hypotheses.scaled import Scaled, Scaling
from chowline.learning.final_fit import final_fit
from chowline.learning.judging import judge_labels
from chowline.learning.plain_fit import is_clearly_better, plain_scores
from chowline.learning.reviewing import can_teach, contradicted, review_gain, taught
from chowline.selection.ensemble import Ensemble
from chowline.selection.near_copies import copy_groups
from chowline.selection.splits import SplitPlan
from chowline.selection.standardise import standardised, zeros_of

HELD_OUT_ROWS = 20_000
# Honest chance can look just like flipped labels. Keeping this share of their rate in the probabilities costs an
# honest table 0.07 nats for each flagged row, where keeping none could cost any number.
HEDGE = 2 / 3


def learn_from_table(problem: Problem, progress: Progress) -> Learned:
    spec, rng = problem.spec, np.random.default_rng(problem.spec.seed)
    scaling, sample = standardised(problem, problem.counted)
    plan = _covering_plan(problem, sample, rng)
    if not spec.filter:
        return _finish(problem, scaling, sample, plan, None, sample.weights, progress)
    del sample

    is_taught, is_unsettled = can_teach(problem), None
    if is_taught:
        judged = judge_labels(problem, plan, rng, within(progress, 0, 0.35), most_fits=1)
        judged, is_unsettled = taught(problem, judged, plan, within(progress, 0.35, 0.7))
    else:
        judged = judge_labels(problem, plan, rng, within(progress, 0, 0.7))
    verdicts = verdicts_of(problem, judged.case, judged.groups, judged.opinion, judged.ensemble.scores, rng)
    if spec.labels == "outcomes" and not is_taught:
        verdicts = replace(verdicts, contradicted=contradicted(problem, judged))
    is_unconfirmed = not (judged.is_strict or is_taught)
    believed = judged.sample.weights
    if is_unconfirmed:
        believed = np.maximum(believed, HEDGE * problem.trust * (verdicts.reason != Reason.PLANTED_GROUP))
    learned = _finish(
        problem, judged.scaling, judged.sample, plan, judged.ensemble, believed, within(progress, 0.7, 0.9)
    )
    share = min(float(judged.opinion.bad.sum()), problem.most_flagged) / len(problem.y)
    learned = replace(learned, verdicts=verdicts, corrupted_share=share)
    learned = replace(learned, review=review_gain(problem, judged, is_unsettled))
    if problem.unfiltered is None and not verdicts.flagged.any():
        return learned

    progress(0.9, "Comparing with a plain fit")
    assert learned.held_out is not None
    plain = plain_scores(problem, _tested_plan(problem, plan), judged, learned.held_out.rows)
    held_out = replace(learned.held_out, plain_scores=plain)
    kept = (problem.trust > 0.5) & ~verdicts.flagged
    if is_unconfirmed and verdicts.flagged.any() and is_clearly_better(held_out, problem, kept, judged.case.loss):
        lenient = learn_from_table(replace(problem, most_flagged=0), within(progress, 0.9, 1))
        warning = "Leaving out the suspect labels made held-out predictions worse, so they were kept, as disputed."
        return replace(lenient, warnings=(warning,))
    return replace(learned, held_out=held_out)


def learn_from_few_rows(problem: Problem) -> Learned:
    """Nothing can be held out, so nothing is tuned or judged."""
    scaling, sample = standardised(problem, problem.weights * problem.counted)
    spec, everyone = problem.spec, np.arange(len(sample))
    hypothesis = "linear" if spec.hypothesis == "auto" else spec.hypothesis
    textbook = spec.model_copy(update={"filter": False, "hypothesis": hypothesis})
    plan = SplitPlan(((everyone, everyone),))
    ensemble = Ensemble.fit(sample, plan, textbook)
    learned = _learned(Scaled(scaling, ensemble.refit(sample, plan, textbook)), problem, ensemble, None)
    return replace(learned, warnings=(f"With fewer than {FEWEST_ROWS} rows, none can be audited.",) * spec.filter)


def _covering_plan(problem: Problem, sample: Sample, rng: np.random.Generator) -> SplitPlan:
    if problem.groups is not None:
        return SplitPlan.by_group(problem.groups, problem.spec.seed)
    written = replace(sample, y=problem.written)
    return SplitPlan.covering(problem.written, problem.classes, copy_groups(written, rng), problem.spec.seed)


def _tested_plan(problem: Problem, covering: SplitPlan) -> SplitPlan:
    """Every row is judged out of fold, but a model for later rows is chosen and reported on later rows."""
    return covering if problem.times is None else SplitPlan.by_time(problem.times)


def _finish(
    problem: Problem,
    scaling: Scaling,
    sample: Sample,
    covering: SplitPlan,
    ensemble: Ensemble | None,
    believed: Floats,
    progress: Progress,
) -> Learned:
    """The user's weights and the order of time come in only here: they would tilt the judge."""
    plan, sample = _tested_plan(problem, covering), sample.weighted(sample.weights * problem.weights)
    if problem.times is not None:
        sample = replace(sample, zeros=zeros_of(problem.x.dense, problem.times, scaling))
    if ensemble is None or plan is not covering or np.ptp(problem.weights[problem.weights > 0]) > 0:
        # Soft labels would favour the model that made them, so their blend keeps its proportions. With a time column
        # it is chosen afresh even so, since only a test on later rows shows which models follow a trend.
        kept = ensemble.weights if ensemble and sample.y.ndim == 2 and plan is covering else None
        ensemble = Ensemble.fit(sample, plan, problem.spec, progress=within(progress, 0, 0.7), proportions=kept)
    progress(0.7, "Fitting the trusted rows")
    final = final_fit(problem, sample, plan, ensemble, believed * problem.weights)
    rows = plan.tested[evenly(len(plan.tested), HELD_OUT_ROWS)]
    held_out = HeldOut(rows, final.scores[rows], final.scores[rows])
    return replace(_learned(Scaled(scaling, final.predictor), problem, ensemble, held_out), limits=final.limits)


def _learned(predictor: Scaled, problem: Problem, ensemble: Ensemble, held_out: HeldOut | None) -> Learned:
    loss = ensemble.loss
    verdicts = Verdicts.none(problem.y)
    return Learned(predictor, verdicts, held_out, ensemble.name, loss.name, ensemble.explanation, 0.0, loss.predicts)
