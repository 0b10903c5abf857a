"""Levels as their mean targets (Micci-Barreca, 2001), for categories and for numbers that are really names."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from chowline.core.matrix import Floats, Ints, Sparse
from chowline.core.stored import stored
from chowline.hypotheses.sample import Sample

PRIOR_ROWS = 10
FOLDS = 5
SEARCHED_ROWS = 30_000
FEWEST_VALUES = 20  # trees can split fewer one by one
MOST_COLUMNS = 3
LEAST_ROUGHNESS, SIGMAS = 1.5, 4.0


def encode_levels(present: Sparse, sample: Sample, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Each indicator's shrunken mean target and its share of the rows; and their sums for each row, out of fold."""
    weights = sample.weights[:, None].astype(np.float32)
    facts = np.hstack([sample.centred_targets() * weights, weights])
    totals, by_row = present.T @ facts, np.empty_like(facts)
    folds = rng.integers(FOLDS, size=len(sample))
    for rows in (np.flatnonzero(folds == fold) for fold in range(FOLDS)):
        own = present[rows]
        others = totals - own.T @ facts[rows]
        by_row[rows] = own @ (others / (others[:, -1:] + PRIOR_ROWS))
    table = totals / (totals[:, -1:] + PRIOR_ROWS)
    table[:, -1] = totals[:, -1] / len(sample)
    by_row[:, -1] = present @ table[:, -1]
    return table, by_row


@stored("value_encoding")
@dataclass(frozen=True)
class ValueEncoding:
    """For a column such as a postcode or a shop's number, in which one value says little about the next."""

    column: int
    values: Floats  # in order, as float32
    means: Floats  # values × outputs, and a last row of zeros for any other value

    @classmethod
    def fit(cls, sample: Sample, column: int, rng: np.random.Generator) -> tuple["ValueEncoding", Floats]:
        """Also the sample's own encodings, out of fold."""
        values, places = np.unique(sample.x.dense[:, column].astype(np.float32), return_inverse=True)
        present = sparse.csr_array((np.ones(len(places), np.float32), places, np.arange(len(places) + 1)))
        table, own = encode_levels(present, sample, rng)
        return cls(column, values, np.pad(table[:, :-1], ((0, 1), (0, 0)))), own[:, :-1]

    def of(self, dense: Floats) -> Floats:
        cells = dense[:, self.column].astype(np.float32)
        places = self.values.searchsorted(cells)
        return np.asarray(self.means[np.where(self.values.take(places, mode="clip") == cells, places, -1)])


def naming_columns(sample: Sample, among: Ints) -> list[int]:
    """The columns whose values repeat, and whose mean target jumps from one value to the next."""
    few = sample.thinned(SEARCHED_ROWS)
    ordered = np.sort(few.x.dense[:, among].T, axis=1)
    distinct = 1 + np.count_nonzero(np.diff(ordered, axis=1), axis=1)
    repeating, targets = (distinct >= FEWEST_VALUES) & (distinct <= len(few) / 2), few.centred_targets()
    roughness = np.array([_roughness(few.x.dense[:, at], targets, few.weights) for at in among[repeating].tolist()])
    is_rough = roughness > LEAST_ROUGHNESS + SIGMAS * np.sqrt(3 / distinct[repeating])
    return list(among[repeating][is_rough][np.argsort(-roughness[is_rough], kind="stable")[:MOST_COLUMNS]].tolist())


def _roughness(cells: Floats, targets: Floats, weights: Floats) -> float:
    """Von Neumann's mean square successive difference of the values' means, over what their noise would give.

    It is about 1 for any smooth curve, with a variance of 3 over the number of values.
    """
    places = np.unique(cells, return_inverse=True)[1]
    sizes = np.bincount(places, weights) + 1e-9
    means = np.column_stack([np.bincount(places, each * weights) for each in targets.T]) / sizes[:, None]
    noise = weights @ np.square(targets - means[places]).sum(axis=1) / max(weights.sum() - len(sizes), 1)
    steps = np.square(np.diff(means, axis=0)).sum(axis=1) / (1 / sizes[1:] + 1 / sizes[:-1])
    return float(steps.mean() / (noise + 1e-9))
