"""What the filter needs from a model of label noise."""

from dataclasses import dataclass
from typing import Protocol

from chowline.core.matrix import Floats, Ints, Mask
from chowline.losses.base import Loss


@dataclass(frozen=True)
class Weighing:
    """Some labels, weighed against one set of scores."""

    bad: Floats  # the chance that each row's label is corrupt
    depth: Floats  # how far the label lies from the prediction; above 1 is a flat contradiction
    weights: Floats  # for the next fit of the robust linear model
    inverse_temperature: float = 1.0  # what the scores must be multiplied by to be calibrated


class Noise(Protocol):
    """The labels of some rows, seen as a mixture of honest and corrupt ones."""

    @property
    def loss(self) -> Loss:
        """The robust linear model's loss."""

    @property
    def y(self) -> Floats:
        """The labels, as the robust linear model is fitted to them."""

    def groups(self) -> Ints:
        """Rows with like labels share a number, from 0 with none left out."""

    def __getitem__(self, rows: Ints) -> "Noise": ...

    def confirm(self, scores: Floats, weighing: Weighing) -> Floats:
        """The weighing's posteriors, lowered for rows that may be no more than the honest rows' tail."""

    def unremarkable(self, scores: Floats) -> Mask:
        """The rows that an adversary would gain least by relabelling."""

    def final(self) -> "Noise":
        """The model for the last verdict, which must be surer than the one that only names suspects."""

    def from_model(self, scores: Floats) -> Floats:
        """A final model's scores, on the scale of `y`."""

    def expected(self, scores: Floats) -> Floats:
        """The class number or the value, as the user writes it, that scores on the scale of `y` stand for."""

    def judge(self, scores: Floats, doubt: Floats, inverse_temperature: float = 1.0) -> Weighing:
        """Weigh the labels against scores that were not fitted to them, starting from an earlier `doubt` in each."""
