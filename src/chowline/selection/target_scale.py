"""The target in the units that hypotheses are fitted in, and the way back."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats
from chowline.core.problem import Problem
from chowline.losses.logistic import likeliest

LARGEST = 1e9  # in scale units; keeps squared errors finite in float32


@dataclass(frozen=True)
class TargetScale:
    y: Floats
    centre: float = 0.0
    scale: float = 1.0

    @classmethod
    def of(cls, problem: Problem) -> "TargetScale":
        if problem.classes:
            return cls(problem.y.astype(float))
        centre = float(np.median(problem.y))
        deviations = abs(problem.y - centre)
        scale = 2 * float(np.median(deviations[deviations > 0])) if deviations.any() else 1.0
        return cls(((problem.y - centre) / scale).clip(-LARGEST, LARGEST), centre, scale)

    def restored(self, scores: Floats) -> Floats:
        return np.asarray(scores.astype(float) * self.scale + self.centre)


def predictions(scores: Floats, classes: int) -> Floats:
    """The class number or value that each row's scores stand for."""
    return likeliest(scores).astype(float) if classes else scores[:, 0]
