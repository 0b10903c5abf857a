"""A weighted sum of predictors' scores."""

from collections.abc import Sequence
from dataclasses import dataclass

from chowline.core.matrix import Floats, Matrix
from chowline.core.result import Predictor
from chowline.core.stored import stored
from chowline.hypotheses.linear import Linear


@stored("blend")
@dataclass(frozen=True)
class Blend:
    parts: tuple[Predictor, ...]
    weights: tuple[float, ...]
    offset: float

    def scores(self, x: Matrix) -> Floats:
        total: Floats = self.weights[0] * self.parts[0].scores(x).astype(float) + self.offset
        for weight, part in zip(self.weights[1:], self.parts[1:], strict=True):
            total += weight * part.scores(x)
        return total


def blended(parts: Sequence[Predictor], weights: Sequence[float], offset: float) -> Predictor:
    """The blend; a lone linear part stays linear, so that its coefficients can be read."""
    if len(parts) == 1 and isinstance(parts[0], Linear):
        return Linear(weights[0] * parts[0].weights, weights[0] * parts[0].bias + offset)
    return Blend(tuple(parts), tuple(weights), offset)
