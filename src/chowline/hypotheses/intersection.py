"""Intersections of halfspaces."""

from dataclasses import dataclass

from chowline.hypotheses.linear import Linear
from chowline.matrix import Floats, Matrix
from chowline.stored import stored


@stored("intersection")
@dataclass(frozen=True)
class Intersection:
    """A row is inside when every face scores it above 0; its lowest score is its log-odds of being inside."""

    faces: Linear  # one output a halfspace
    inside: int  # the class that lies inside: 0 or 1

    def scores(self, x: Matrix) -> Floats:
        depth: Floats = self.faces.scores(x).min(axis=1, keepdims=True)
        return depth if self.inside else -depth
