"""Rows of one group are alike, so they tell less than as many separate rows would."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from chowline.core.matrix import Floats, Ints, Sparse
from chowline.core.stored import stored

LEAST_SHARE = 0.05  # a rarer property is judged together with the rest of its column's


@stored("groups")
@dataclass(frozen=True)
class Groups:
    """The groups of a training table."""

    column: str
    pairs: float  # see `pair_share`
    likeness: Floats  # for each of the encoder's columns, and then for the target


def pair_share(groups: Ints) -> float:
    """The chance that two of these rows are of one group."""
    sizes = np.bincount(groups).astype(float)
    return float(sizes @ (sizes - 1) / max(len(groups) * (len(groups) - 1), 1))


def design_effect(rows: float, pairs: float, likeness: float) -> float:
    """Kish's: how many of the rows are worth one separate row."""
    return 1 + (rows - 1) * pairs * likeness


def likeness(marks: Sparse, owners: Ints, width: int, groups: Ints) -> Floats:
    """The correlation within groups, for each of `width` columns: the highest among the properties that it has.

    `marks` is 1 where a row has a property, and `owners` gives each property's column.
    """
    rows, pairs, sizes = len(groups), pair_share(groups), np.bincount(groups).astype(float)
    if not 0 < pairs < 1:
        return np.zeros(width)
    having = sparse.csr_array((np.ones(rows), (groups, np.arange(rows)))) @ marks
    shares = having.sum(axis=0) / rows
    variances = shares * (1 - shares)
    squares = having.power(2).sum(axis=0) - 2 * shares * (sizes @ having) + shares**2 * (sizes @ sizes)
    covariances = (squares - rows * variances) / (pairs * rows * (rows - 1))
    found = np.bincount(owners, covariances, width) / np.maximum(np.bincount(owners, variances, width), 1e-12)
    common = variances >= LEAST_SHARE * (1 - LEAST_SHARE)
    np.maximum.at(found, owners[common], covariances[common] / variances[common])
    found = found.clip(0, 1)
    return np.asarray(found / (1 - pairs * (1 - found)))  # the mean was taken from the same groups
