"""Any target as a few bins, so that classes and quantities are judged by the same means."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from chowline.core.matrix import Floats, Ints

MOST_CLASSES = 12
QUANTILES = np.array([0.002, 0.02, *np.linspace(0.05, 0.95, 19), 0.98, 0.998])


@dataclass(frozen=True)
class TargetBins:
    """The commonest classes and one bin for the rest; or ranges of a quantity, each up to and with its edge."""

    ordered: bool
    edges: Floats  # or the classes that have a bin of their own
    shares: Floats

    @classmethod
    def fit(cls, y: Floats, classes: int, needed: Floats | None = None) -> "TargetBins":
        """The classes of the labels in `needed` are the first to get bins."""
        if classes:
            counts = np.bincount(y.astype(np.intp), minlength=classes) / (len(y) + 1)
            if needed is not None:
                counts += np.bincount(needed.astype(np.intp), minlength=classes)
            edges = np.sort(np.argsort(-counts, kind="stable")[:MOST_CLASSES]).astype(float)
            size = len(edges) + (classes > MOST_CLASSES)
        else:
            edges = np.unique(np.quantile(y, QUANTILES, method="lower"))
            size = len(edges) + 1
        sizes = np.bincount(cls(not classes, edges, np.empty(0)).of(y), minlength=size) + 0.5
        return cls(not classes, edges, sizes / sizes.sum())

    def __len__(self) -> int:
        return len(self.shares)

    def of(self, y: Floats) -> Ints:
        places = np.searchsorted(self.edges, y)
        if self.ordered:
            return places
        return np.where(self.edges[np.minimum(places, len(self.edges) - 1)] == y, places, len(self.edges))

    @property
    def normal_scores(self) -> Floats:
        """Where each range's middle would be if the quantity were standard normal."""
        return np.asarray(ndtri(np.cumsum(self.shares) - self.shares / 2))

    @property
    def codes(self) -> Floats:
        """What least squares is fitted to: normal scores, or an indicator for each class (one for two classes)."""
        return self.normal_scores[:, None] if self.ordered else np.eye(len(self))[:, int(len(self) == 2) :]

    def outputs(self, y: Floats) -> Floats:
        return np.asarray(self.codes[self.of(y)])
