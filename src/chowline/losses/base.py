"""What a hypothesis needs to know about a loss."""

from typing import Literal, NamedTuple, Protocol

from chowline.core.matrix import Floats


class Derivatives(NamedTuple):
    """Each row's first and second derivatives by each score, as (rows, outputs)."""

    gradient: Floats
    curvature: Floats


class Loss(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def predicts(self) -> Literal["class", "mean", "median"]: ...

    def values(self, scores: Floats, y: Floats) -> Floats:
        """Each row's loss."""

    def derivatives(self, scores: Floats, y: Floats) -> Derivatives: ...

    def errors(self, scores: Floats, y: Floats) -> Floats:
        """Each row's error for validation: unlike `values`, comparable from one fit to another."""

    def rescaled(self, scores: Floats, y: Floats, weights: Floats) -> "Loss":
        """This loss with its scale, if it has one, matched to these residuals."""
