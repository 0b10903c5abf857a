"""Levels as their mean targets (Micci-Barreca, 2001), for categories and for numbers that are really names."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from chowline.core.matrix import Floats, Ints, Sparse, are_first
from chowline.core.stored import stored
from chowline.hypotheses.sample import Sample

PRIOR_ROWS = 10
FOLDS = 5
SEARCHED_ROWS = 30_000
FEWEST_VALUES = 50  # trees can split fewer one by one
MOST_COLUMNS = 3
LEAST_ROUGHNESS = 0.25  # of the target's variance; a weaker encoding is mostly noise, which greedy trees would follow
SIGMAS = 3.0


def encode_levels(present: Sparse, sample: Sample, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Each indicator's shrunken mean target and its share of the rows; and their sums for each row, out of fold."""
    weights = sample.weights[:, None].astype(np.float32)
    facts = np.hstack([sample.centred_targets() * weights, weights])
    folds, levels = rng.integers(FOLDS, size=len(sample)), present.shape[1]
    # Each fold has its own copy of the columns, so that one product serves them all.
    columns = present.indices + levels * np.repeat(folds, np.diff(present.indptr))
    apart = sparse.csr_array((present.data, columns, present.indptr), shape=(len(sample), FOLDS * levels))
    by_fold = (apart.T @ facts).reshape(FOLDS, levels, -1)
    totals = by_fold.sum(axis=0)
    others = (totals - by_fold).reshape(FOLDS * levels, -1)
    by_row = apart @ (others / (others[:, -1:] + PRIOR_ROWS))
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
    few = few[few.weights >= few.weights.max() / 100]
    ordered = np.sort(few.x.dense[:, among].T, axis=1)
    distinct = 1 + np.count_nonzero(np.diff(ordered, axis=1), axis=1)
    if not len(repeating := among[(distinct >= FEWEST_VALUES) & (distinct <= len(few) / 2)]):
        return []
    few = few[are_first(few.x.row_hashes())]  # copies would make any column look so
    targets = few.centred_targets()
    roughness = {at: _roughness(few.x.dense[:, at], targets) for at in repeating.tolist()}
    rough = [at for at, share in roughness.items() if share > LEAST_ROUGHNESS]
    return sorted(rough, key=roughness.__getitem__, reverse=True)[:MOST_COLUMNS]


def _roughness(cells: Floats, targets: Floats) -> float:
    """The share of the variance by which each value's mean differs from its two neighbours'; 0 if that may be chance.

    Each value's rows are dealt into two halves. Noise differs between them, so only true differences correlate.
    """
    order = np.argsort(cells, kind="stable")
    _, starts, sizes = np.unique(cells[order], return_index=True, return_counts=True)
    is_odd, repeats = np.arange(len(order))[:, None] % 2, sizes > 1
    if np.count_nonzero(repeats) < FEWEST_VALUES:
        return 0.0
    bends = [
        np.diff(np.add.reduceat(targets[order] * half, starts)[repeats] / np.add.reduceat(half, starts)[repeats], 2, 0)
        for half in (is_odd, 1 - is_odd)
    ]
    products = (bends[0] * bends[1]).sum(axis=1) / 6  # a second difference has six times the variance
    is_clear = products.sum() > SIGMAS * np.linalg.norm(products)
    return float(is_clear * products.mean() / (targets.var(axis=0).sum() + 1e-12))
