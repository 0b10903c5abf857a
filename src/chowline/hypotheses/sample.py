"""What a hypothesis is fitted to, and what the fit returns."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask, Matrix
from chowline.core.result import Predictor
from chowline.losses.base import Loss
from chowline_schemas.learning import LearningSpec


@dataclass(frozen=True)
class Sample:
    """Standardised rows, each with the trust placed in it."""

    x: Matrix
    y: Floats  # class numbers, or the standardised target
    weights: Floats  # from 0 to 1
    classes: int  # 0 for regression

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Ints | Mask | slice) -> "Sample":
        return Sample(self.x[rows], self.y[rows], self.weights[rows], self.classes)

    @property
    def outputs(self) -> int:
        return self.classes if self.classes > 2 else 1

    def weighted(self, weights: Floats) -> "Sample":
        return replace(self, weights=weights)

    def error(self, scores: Floats, loss: Loss) -> float:
        return float(self.weights @ loss.errors(scores, self.y) / max(self.weights.sum(), 1e-9))

    def constant_scores(self) -> Floats:
        """The scores of a model that sees no features."""
        if not self.classes:
            return np.array([self.weights @ self.y / max(self.weights.sum(), 1e-9)])
        logs = np.log(np.bincount(self.y.astype(np.intp), self.weights, self.classes) + 0.5)
        return np.asarray(np.diff(logs) if self.classes == 2 else logs - logs.mean())


@dataclass(frozen=True)
class Fit:
    predictor: Predictor
    complexity: float  # the one setting that validation tunes: 1 / ridge, boosting rounds or epochs


class Fitter(Protocol):
    def __call__(
        self, sample: Sample, loss: Loss, spec: LearningSpec, warm_start: Fit | None, validation: Sample | None
    ) -> Fit:
        """Tune the complexity on `validation`; without one, take that of `warm_start`, or else the textbook's."""
