"""A forest as a sum over its leaves, each of which is a box with a value."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from chowline.core.matrix import Floats, Ints
from chowline.hypotheses.forest import Forest


@dataclass(frozen=True)
class Leaves:
    """The first four are steps × leaves. A column has one step in a box, and the steps left over let every row in."""

    columns: Ints
    lows: Floats  # a cell is inside from here
    highs: Floats  # to just short of here
    shares: Floats  # of the training rows that came to the column's splits, those that went the leaf's way
    values: Floats
    outputs: Ints
    means: Floats  # for each output, over the training rows

    @classmethod
    def of(cls, forest: Forest) -> "Leaves":
        parents, splits = np.arange(len(forest.lefts)), np.flatnonzero(~forest.is_leaf)
        parents[forest.lefts[splits]] = parents[forest.lefts[splits] + 1] = splits
        upwards = [np.flatnonzero(forest.is_leaf)]
        for _ in range(max(forest.depth, 1)):
            upwards.append(parents[upwards[-1]])
        below, above = np.array(upwards[:-1]), np.array(upwards[1:])
        is_split, columns = below != above, forest.columns[above].astype(np.int32)
        lows = np.where(is_split & (below != forest.lefts[above]), forest.thresholds[above], -np.inf)
        highs = np.where(is_split & (below == forest.lefts[above]), forest.thresholds[above], np.inf)
        shares = np.divide(forest.covers[below], forest.covers[above], out=np.ones_like(lows), where=is_split)
        _merge_repeats(columns, lows, highs, shares)
        values, outputs = forest.values[upwards[0]], forest.outputs_of(upwards[-1])
        means = np.bincount(outputs, values * shares.prod(axis=0)).astype(float)
        return cls(columns, lows, highs, shares, values, outputs, means)


def _merge_repeats(columns: Ints, lows: Floats, highs: Floats, shares: Floats) -> None:
    """Move all of a column's conditions to its first step, in place."""
    for first, later in combinations(range(len(columns)), 2):
        same = columns[first] == columns[later]
        for part, join, neutral in ((lows, np.maximum, -np.inf), (highs, np.minimum, np.inf), (shares, np.multiply, 1)):
            part[first, same], part[later, same] = join(part[first, same], part[later, same]), neutral
