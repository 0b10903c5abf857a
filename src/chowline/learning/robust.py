"""The robust learner for tables whose distribution is unknown. docs/method.md walks through its steps."""

from dataclasses import replace

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.core.problem import Problem, Progress, within
from chowline.core.result import HeldOut, Learned
from chowline.detection.far_cells import Fences
from chowline.detection.labels.class_noise import ClassNoise
from chowline.detection.labels.noise import Noise
from chowline.detection.labels.screen import Screen, screen_rows
from chowline.detection.labels.value_noise import ValueNoise
from chowline.hypotheses.blend import blended
from chowline.hypotheses.registry import HYPOTHESES
from chowline.hypotheses.sample import Sample
from chowline.hypotheses.scaled import Scaled
from chowline.learning.standardise import fit_scaling
from chowline.learning.trust import Trust
from chowline.selection.candidates import hypotheses_to_try, losses_to_try
from chowline.selection.comparison import Trial, choose_loss, run_trial
from chowline.selection.cross_validation import LONG_TABLE, TUNING_ROWS, Folds, validate
from chowline.selection.stacking import blend_weights
from chowline.selection.target_scale import TargetScale, predictions

SCREEN_ROWS = 6000  # the stiff model is fitted to this many; a 1% cluster still has 60 among them
TRIAL_ROWS = 9000  # of a long table
ROWS_A_CLASS = 100
MOST_TRIALS = 3
ROWS_A_WEIGHT = 50  # with this many, a row hardly moves its own score from a linear fit


def learn_robustly(problem: Problem, progress: Progress) -> Learned:
    spec, rng, target = problem.spec, np.random.default_rng(problem.spec.seed), TargetScale.of(problem)
    noise: Noise = ClassNoise(target.y, problem.classes) if problem.classes else ValueNoise.of(target.y)
    names, everyone = hypotheses_to_try(problem), np.ones(len(target.y), bool)
    flexible, long = names != ["linear"], len(target.y) > LONG_TABLE

    progress(0.0, "Looking for broken cells")
    fences = Fences.none(problem.x.dense.shape[1])
    trust = Trust.at_first(problem, fences)

    progress(0.05, "Looking for rows that contradict the rest")
    screen = screen_rows(
        problem.x,
        fit_scaling(problem, fences, everyone),
        noise,
        problem.classes,
        _pilot(problem, trust.usable, SCREEN_ROWS, rng),
        rng,
        allow_exceptions=flexible or not problem.classes,  # a linear boundary has no room for them
    )
    trust = replace(trust, bad=screen.bad, exempt=trust.exempt | screen.exceptions)

    scaling = fit_scaling(problem, fences, trust.weights >= trust.weights.max() / 2)
    sample = Sample(scaling.apply(problem.x), target.y, trust.weights, problem.classes)
    folds = Folds.covering(target.y, _pilot(problem, everyone, TRIAL_ROWS if long else LONG_TABLE, rng), rng)
    loss = choose_loss(losses_to_try(problem), sample, folds, spec)
    # Readmitted rows may vouch for their neighbours, so a curved region comes back over a few trials.
    trials = within(progress, 0.15, 0.4 if long else 0.8)
    for turn in range(MOST_TRIALS if flexible else 1):
        this_trial = within(trials, 1 - 4**-turn, 1 - 4 ** -(turn + 1))
        trial = run_trial(dict.fromkeys(names), sample, folds, loss, spec, this_trial)
        scores = trial.scores_for(sample)
        before, trust = trust, _retried(trust, scores, screen, noise.final(), sample, trial)
        sample = sample.weighted(trust.weights)
        if not trust.readmits_many_of(before):
            break
    choice = trial.explanation(sample, target.scale)

    if long:  # the trial saw only part of the table, so tune and weigh again, holding out a little of all of it
        chosen = {each.name: each.fit for each, _ in trial.chosen}
        trial = run_trial(chosen, sample, Folds.single(target.y, rng), loss, spec, within(progress, 0.4, 0.8))
        choice = trial.explanation(sample, target.scale) if len(chosen) > 1 else choice

    # Weights from a part of the table pass that part's errors on, so a line through all of it judges once more.
    rejudge = long and not flexible and _line_can_judge_its_rows(sample)
    if rejudge:
        scores = trial.scores_for(sample)
        trust = _retried(trust, scores, screen, noise.final(), sample, trial)
        sample = sample.weighted(trust.weights)

    if long and not rejudge:
        parts = [each.fit.predictor for each, _ in trial.chosen]
    else:
        progress(0.8, "Fitting the trusted rows")
        parts = [HYPOTHESES[each.name](sample, loss, spec, each.fit, None).predictor for each, _ in trial.chosen]
    inner = blended(parts, [weight * target.scale for _, weight in trial.chosen], target.centre)

    progress(0.9, "Comparing with a plain fit")
    return Learned(
        predictor=Scaled(scaling, inner),
        verdicts=trust.audit(sample.x, predictions(target.restored(scores), problem.classes), rng),
        held_out=_beside_plain_fit(problem, target, trial, sample, fences),
        hypothesis=trial.chosen[0][0].name if len(parts) == 1 else "blend",
        loss=loss.name,
        choice=choice,
        corrupted_share=trust.corrupted_share,
        predicts=loss.predicts,
        rounds=screen.rounds,
    )


def _line_can_judge_its_rows(sample: Sample) -> bool:
    """Not for values: there, far rows that were only half caught would draw the line their way and clear the rest."""
    return sample.classes > 0 and len(sample) > ROWS_A_WEIGHT * sample.x.width


def _pilot(problem: Problem, usable: Mask, size: int, rng: np.random.Generator) -> Ints:
    """About `size` of the usable rows at random, and more where a class would have too few."""
    rows = np.flatnonzero(usable)
    if len(rows) <= size:
        return rows
    chance = np.full(len(rows), size / len(rows))
    if problem.classes:
        labels = problem.y[rows].astype(np.intp)
        chance = np.maximum(chance, ROWS_A_CLASS / np.bincount(labels)[labels])
    return rows[rng.random(len(rows)) < chance]


def _retried(trust: Trust, scores: Floats, screen: Screen, noise: Noise, sample: Sample, trial: Trial) -> Trust:
    """Judge again by the trial's scores and the stiff model's, weighed by how well each fits the trusted rows."""
    judges, held = [noise.from_model(scores), screen.scores], trial.folds.held
    weights = blend_weights([each[held] for each in judges], replace(sample, y=noise.y)[held], trial.loss)
    rows = np.flatnonzero(trust.usable)
    joint, noise = np.tensordot(weights, [each[rows] for each in judges], 1), noise[rows]
    verdict = noise.judge(joint, trust.bad[rows])
    verdict = noise.judge(joint, verdict.bad, verdict.sharpness)
    bad, depth = np.zeros((2, len(sample)))
    bad[rows], depth[rows] = noise.confirm(joint, verdict), verdict.depth
    # The trial learned from the exempt rows, so it has no fresh opinion of them.
    return replace(trust, bad=np.where(trust.exempt, trust.bad, bad), depth=depth)


def _beside_plain_fit(problem: Problem, target: TargetScale, trial: Trial, sample: Sample, fences: Fences) -> HeldOut:
    """Held-out scores, with those of the leading hypothesis fitted to the same folds as they came."""
    folds, leader = trial.folds.first(TUNING_ROWS), trial.chosen[0][0]
    plain = sample.weighted(np.ones(len(sample)))
    if len(fences.cells.rows):
        unfenced = fit_scaling(problem, Fences.none(len(fences.low)), plain.weights > 0)
        plain = replace(plain, x=unfenced.apply(problem.x))
    scores = validate(leader.name, plain, folds, trial.loss, problem.spec, leader.fit, tune=False).scores
    return HeldOut(folds.held, target.restored(trial.scores[: len(scores)]), target.restored(scores))
