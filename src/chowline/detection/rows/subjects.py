"""Columns that name a subject with several rows. A model can recall a subject's target, and so seem to predict it."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from chowline.core.matrix import Floats, Ints

FEWEST_PAIRS = 30
FEWEST_DIFFERENCES = 12  # that so many pairs of any rows would show


@dataclass(frozen=True)
class Subjects:
    """A column's values, taken as the names of subjects."""

    count: int
    repeated: float  # the share of the rows whose subject has another
    within: float  # how far the targets of one subject's rows differ, where those of any two rows differ by 1
    between: float  # the same for subjects whose names are next to each other, which in a measurement are alike

    @classmethod
    def of(cls, values: Floats, y: Floats, are_classes: bool, rng: np.random.Generator) -> "Subjects | None":
        """None where too few rows share a value to tell."""
        shuffled = rng.permutation(np.flatnonzero(~np.isnan(values)))
        order = shuffled[np.argsort(values[shuffled], kind="stable")]
        same = values[order[1:]] == values[order[:-1]]
        if same.sum() < FEWEST_PAIRS or same.all():
            return None
        places = y if are_classes else rankdata(y) / len(y)

        def differences(rows: Ints) -> Floats:
            steps = abs(np.diff(places[rows]))
            return np.asarray(np.sign(steps) if are_classes else steps)

        chance, near = differences(shuffled), differences(order)
        if np.mean(chance > 0) * same.sum() < FEWEST_DIFFERENCES:
            return None
        repeated = (np.append(same, False) | np.append(False, same)).sum() / len(y)
        within, between = (float(near[pairs].mean() / chance.mean()) for pairs in (same, ~same))
        return cls(int((~same).sum()) + 1, float(repeated), within, between)
