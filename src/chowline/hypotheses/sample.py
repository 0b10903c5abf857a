"""What a hypothesis is fitted to."""

from dataclasses import dataclass, replace

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask, Matrix, evenly
from chowline.losses.base import Loss


@dataclass(frozen=True)
class Sample:
    """Standardised rows, each with its weight in the fit."""

    x: Matrix
    y: Floats  # class numbers or values; or, for labels in doubt, rows × classes of probabilities
    weights: Floats  # about 1 for an ordinary row
    classes: int  # 0 for regression
    indicators: tuple[Ints, ...] = ()  # the columns of `x` that each category or text became
    zero: float | None = None  # for an amount, the `y` that stands for none
    zeros: Floats | None = None  # where later rows are to be predicted, the dense cells that stand for none

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Ints | Mask | slice) -> "Sample":
        return replace(self, x=self.x[rows], y=self.y[rows], weights=self.weights[rows])

    @property
    def outputs(self) -> int:
        return self.classes if self.classes > 2 else 1

    def weighted(self, weights: Floats) -> "Sample":
        return replace(self, weights=weights)

    def thinned(self, most: int) -> "Sample":
        """At most this many rows, evenly spaced."""
        return self if len(self) <= most else self[evenly(len(self), most)]

    def mean(self, values: Floats) -> float:
        return float(self.weights @ values / max(self.weights.sum(), 1e-9))

    def error(self, scores: Floats, loss: Loss) -> float:
        return self.mean(loss.errors(scores, self.y))

    def centred_targets(self) -> Floats:
        """Rows × outputs: the value, or each class's indicator, less its mean."""
        targets = self.y.reshape(len(self), -1)
        if self.classes:
            targets = (self.y if self.y.ndim == 2 else targets == np.arange(self.classes))[:, -self.outputs :]
        return np.asarray(targets - self.weights @ targets / max(self.weights.sum(), 1e-9), np.float32)

    def constant_scores(self) -> Floats:
        """The scores of a model that sees no features."""
        if not self.classes:
            return np.array([self.mean(self.y)])
        soft = self.y.ndim == 2
        sizes = self.weights @ self.y if soft else np.bincount(self.y.astype(np.intp), self.weights, self.classes)
        logs = np.log(sizes + 0.5)
        return np.asarray(np.diff(logs) if self.classes == 2 else logs - logs.mean())
