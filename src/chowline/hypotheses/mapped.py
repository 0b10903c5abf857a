"""A predictor that works on derived columns."""

from dataclasses import dataclass
from typing import Protocol

from chowline.core.matrix import Floats, Ints, Matrix
from chowline.core.result import Predictor
from chowline.core.stored import stored


class FeatureMap(Protocol):
    """A frozen dataclass, registered with `stored`."""

    def apply(self, x: Matrix) -> Matrix: ...

    def origins(self, width: int) -> Ints:
        """For each derived column, the one of the `width` given columns that it came from; or several rows of those."""


@stored("mapped")
@dataclass(frozen=True)
class Mapped:
    features: FeatureMap
    inner: Predictor

    def inputs(self, x: Matrix) -> Matrix:
        return self.features.apply(x)

    def origins(self, width: int) -> Ints:
        return self.features.origins(width)

    def scores(self, x: Matrix) -> Floats:
        return x.by_blocks(lambda block: self.inner.scores(self.features.apply(block)))
