"""Huber loss: squared near zero and linear beyond, so that no one label can pull hard."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from chowline.core.matrix import Floats
from chowline.losses.base import Derivatives

NORMAL_MEDIAN_DEVIATION = 0.6744897501960817


@dataclass(frozen=True)
class Huber:
    threshold: float  # in units of `scale`
    scale: float = 1.0
    name: str = "huber"
    predicts: Literal["median"] = "median"

    def values(self, scores: Floats, y: Floats) -> Floats:
        size = abs(scores[:, 0] - y)
        inner = np.minimum(size, self.threshold * self.scale)
        return np.asarray(inner * (size - inner / 2) / self._unit)

    def derivatives(self, scores: Floats, y: Floats) -> Derivatives:
        residual, corner = scores - y[:, None], self.threshold * self.scale
        # The true curvature is zero beyond the corner; that of the parabola above the loss keeps steps finite.
        curvature = corner / self._unit / np.maximum(abs(residual), corner)
        return Derivatives(curvature * residual, curvature)

    def errors(self, scores: Floats, y: Floats) -> Floats:
        return np.asarray(abs(scores[:, 0] - y))

    def rescaled(self, scores: Floats, y: Floats, weights: Floats) -> Self:
        size = self.errors(scores, y)[weights >= weights.max() / 2]
        # The median is zero when most labels are fitted exactly, which would leave no loss at all.
        scale = max(float(np.median(size)) / NORMAL_MEDIAN_DEVIATION, float(size.mean()) / 100, 1e-9)
        return replace(self, scale=scale)

    @property
    def _unit(self) -> float:
        """Keeps the typical curvature near 1 at any threshold, so that penalties mean the same as for squared loss."""
        return min(1.0, self.threshold)
