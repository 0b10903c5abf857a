"""The first verdict on each row: the stiff model names suspects, and genuine exceptions are let off."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask, Matrix
from chowline.detection.labels.noise import Noise
from chowline.detection.labels.projection import fit_view
from chowline.detection.labels.robust_linear import judge_stiffly
from chowline.detection.labels.rules import find_rules, under_any
from chowline.hypotheses.scaled import Scaling
from chowline_schemas.chow import FilterRound


@dataclass(frozen=True)
class Screen:
    bad: Floats  # the chance that each row's label is corrupt
    scores: Floats  # calibrated, on the noise model's scale
    exceptions: Mask
    rounds: tuple[FilterRound, ...]


def screen_rows(
    x: Matrix,
    scaling: Scaling,
    noise: Noise,
    classes: int,
    pilot: Ints,
    rng: np.random.Generator,
    *,
    allow_exceptions: bool,
) -> Screen:
    """Judge every row of `x` by a model of the `pilot` rows."""
    few = scaling.apply(x[pilot])
    view = fit_view(few, rng)
    fit, rounds = judge_stiffly(view(few), noise[pilot], classes, rng)
    scores, verdict = fit.scores, fit.verdict
    if len(pilot) < len(x):
        scores = x.by_blocks(lambda block: fit.model.scores(Matrix(view(scaling.apply(block)))))
        scores[pilot], doubt = fit.scores, np.full(len(x), verdict.bad.mean())
        for _ in range(3):
            verdict = noise.judge(scores, doubt, verdict.sharpness)
            doubt = verdict.bad
    exceptions = np.zeros(len(x), bool)
    if allow_exceptions and (rules := find_rules(few.dense, verdict.bad[pilot] > 0.5, noise.unremarkable(fit.scores))):
        exceptions = x.by_blocks(lambda block: under_any(rules, scaling.apply(block).dense))
    return Screen(noise.confirm(scores, verdict), scores * verdict.sharpness, exceptions, tuple(rounds))
