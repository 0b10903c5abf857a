"""The two verdicts on each row: the stiff model names suspects, and the final model's held-out scores try them."""

from dataclasses import dataclass

import numpy as np

from chowline.filters.crowds import flagged_group_sizes
from chowline.filters.noise import Noise
from chowline.filters.rules import explained_by_rule
from chowline.filters.stiff import judge_stiffly
from chowline.filters.view import stiff_view
from chowline.matrix import Floats, Ints, Mask, Matrix
from chowline_schemas.findings import FilterRound


@dataclass(frozen=True)
class Screen:
    """What the stiff model found."""

    bad: Floats
    scores: Floats  # calibrated, on the noise model's scale
    exempt: Mask  # genuine exceptions
    rounds: tuple[FilterRound, ...]


def screen_rows(z: Matrix, noise: Noise, classes: int, pilot: Ints, rng: np.random.Generator) -> Screen:
    view = stiff_view(z, pilot, rng)
    fit, rounds = judge_stiffly(view, noise, classes, pilot, rng)
    bad = fit.verdict.bad
    exempt = explained_by_rule(z.dense, bad > 0.5, pilot)
    if exempt.any():  # a rule also picks out copies of one row, but those are no genuine kind
        exempt &= flagged_group_sizes(z, exempt, rng) == 0
    return Screen(bad * ~exempt, fit.scores * fit.verdict.sharpness, exempt, tuple(rounds))
