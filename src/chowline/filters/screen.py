"""The first verdict on each row: the stiff model names suspects, and genuine exceptions are let off."""

from dataclasses import dataclass

import numpy as np

from chowline.filters.noise import Noise
from chowline.filters.rules import explained_by_rule
from chowline.filters.stiff import judge_stiffly
from chowline.filters.view import stiff_view
from chowline.matrix import Floats, Ints, Mask, Matrix
from chowline_schemas.findings import FilterRound


@dataclass(frozen=True)
class Screen:
    bad: Floats  # the chance that each row's label is corrupt
    scores: Floats  # calibrated, on the noise model's scale
    exceptions: Mask
    rounds: tuple[FilterRound, ...]


def screen_rows(
    z: Matrix, noise: Noise, classes: int, pilot: Ints, rng: np.random.Generator, *, allow_exceptions: bool
) -> Screen:
    """Judge every row of `z` by a model of the `pilot` rows."""
    fit, rounds = judge_stiffly(stiff_view(z, pilot, rng), noise, classes, pilot, rng)
    suspect = (fit.verdict.bad > 0.5) & allow_exceptions
    return Screen(
        bad=noise.confirm(fit.scores, fit.verdict),
        scores=fit.scores * fit.verdict.sharpness,
        exceptions=explained_by_rule(z.dense, suspect, pilot),
        rounds=tuple(rounds),
    )
