"""How much any one row may count, by its target and by its stated weight."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.core.tails import Tail

MOST_LOADING = 10.0  # in standard errors of the other rows' total
HEAVIEST_WEIGHT = 3.0  # times the root of the others' summed squares


@dataclass(frozen=True)
class Influence:
    """As insurers do, the structure is fitted with the largest amounts held back, and they return as one loading."""

    weights: Floats  # under 1 for a target that would outweigh, in squared loss, all those nearer the median
    most_loading: float  # the most that those rows may add to the total of the predictions
    is_curbed: bool  # whether they hold more than that

    @classmethod
    def in_full(cls, rows: int) -> "Influence":
        return cls(np.ones(rows), 0.0, False)

    @classmethod
    def of(cls, y: Floats, counted: Mask, lifted: Ints) -> "Influence":
        """The `lifted` rows count in full."""
        weights, counted = np.ones(len(y)), counted.copy()
        counted[lifted] = False
        tail = Tail.of(y[counted])
        if not (heavy := counted & tail.beyond(y, heaviest := tail.heaviest())).any():
            return cls.in_full(len(y))
        distances = abs(y[heavy] - tail.centre)
        weights[heavy] = (heaviest / distances) ** 2
        return cls(weights, MOST_LOADING * heaviest, bool((distances - heaviest).sum() > MOST_LOADING * heaviest))


def bounded_weights(weights: Floats, lifted: Mask) -> Floats:
    """A far weight counts as the largest of the others, and none may outweigh the rest by much."""
    tail = Tail.of(weights, centre=0)
    if far := tail.far():
        tail = Tail.of(np.minimum(weights, tail.distances[far]), centre=0)
    bounded = np.minimum(weights, min(tail.distances.max(initial=0), HEAVIEST_WEIGHT * tail.heaviest()))
    bounded[lifted] = weights[lifted]
    return bounded
