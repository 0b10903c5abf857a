"""Squared loss."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from chowline.core.matrix import Floats
from chowline.losses.base import Derivatives


@dataclass(frozen=True)
class Squared:
    name: str = "squared"
    predicts: Literal["mean"] = "mean"

    def values(self, scores: Floats, y: Floats) -> Floats:
        return (scores[:, 0] - y) ** 2 / 2

    def derivatives(self, scores: Floats, y: Floats) -> Derivatives:
        return Derivatives(scores - y[:, None], np.ones_like(scores))

    errors = values

    def rescaled(self, scores: Floats, y: Floats, weights: Floats) -> Self:
        return self
