"""Linear maps."""

from dataclasses import dataclass

from chowline.core.matrix import Floats, Matrix
from chowline.core.stored import stored


@stored("linear")
@dataclass(frozen=True)
class Linear:
    weights: Floats  # (width, outputs)
    bias: Floats  # (outputs,)

    def scores(self, x: Matrix) -> Floats:
        return x.times(self.weights) + self.bias
