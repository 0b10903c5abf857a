"""The dense columns that trees split on: the strongest given ones, and some that trees could not find alone."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from chowline.core.matrix import Floats, Ints, Matrix, Sparse
from chowline.core.stored import stored
from chowline.hypotheses.ramps import many_valued
from chowline.hypotheses.sample import Sample
from chowline.hypotheses.screening import strongest_dense, strongest_sparse
from chowline.hypotheses.target_encoding import ValueEncoding, encode_levels, naming_columns

MOST_CELLS = 1000  # dense columns × outputs: each output grows its own trees, and each tree scans every column
FEWEST_DENSE = 32
MOST_SPARSE = 48
MOST_CONTRASTS = 8
LEAST_CORRELATION = 0.6
FEWEST_LEVELS = 8  # of a category that is also given as its levels' mean targets
ROWS = 5000


@stored("tree_inputs")
@dataclass(frozen=True)
class TreeInputs:
    """Some dense columns, the contrasts of correlated pairs, some sparse columns, and target encodings."""

    dense: Ints
    pairs: Ints  # (2, contrasts): each is asinh(first) - slope × asinh(second)
    slopes: Floats
    sparse: Ints  # counted, as `pairs` and `encoded` are, among all the given columns
    encoded: Ints  # for each encoding, the first column of its category or text
    encodings: Floats  # given columns × encodings: what each indicator adds when it is set
    by_value: tuple[ValueEncoding, ...]

    @classmethod
    def fit(cls, sample: Sample, rng: np.random.Generator) -> tuple["TreeInputs", Floats]:
        """Also the sample's own inputs, in which no row's encoding has seen its target."""
        x, split = sample.x, sample.x.dense.shape[1]
        dense = strongest_dense(sample, np.arange(split), max(FEWEST_DENSE, MOST_CELLS // sample.outputs))
        pairs, slopes = _correlated_pairs(sample.thinned(ROWS), dense)
        many = [columns for columns in sample.indicators if len(columns) >= FEWEST_LEVELS]
        encodings, by_row = np.zeros((x.width, len(many), sample.outputs + 1), np.float32), []
        for at, columns in enumerate(many):
            cells = x.dense[:, columns] if columns[0] < split else x.sparse[:, columns - split]  # type: ignore[index]
            encodings[columns, at], own = encode_levels(sparse.csr_array(cells > 0, dtype=np.float32), sample, rng)
            by_row.append(own)
        encoded = np.repeat([columns[0] for columns in many], sample.outputs + 1).astype(np.intp)
        by_value = [ValueEncoding.fit(sample, column, rng) for column in naming_columns(sample, dense)]
        by_row += [own for _, own in by_value]
        picked = split + strongest_sparse(sample, MOST_SPARSE)
        flat = encodings.reshape(x.width, len(encoded))
        inputs = cls(dense, pairs, slopes, picked, encoded, flat, tuple(each for each, _ in by_value))
        return inputs, np.concatenate([*inputs._unencoded(x), *by_row], axis=1, dtype=np.float32)

    def apply(self, x: Matrix) -> Matrix:
        parts = self._unencoded(x)
        if len(self.encoded):
            present = None if x.sparse is None else x.sparse.sign().astype(float)
            parts.append(Matrix((x.dense > 0).astype(float), present).times(self.encodings))
        parts += [each.of(x.dense) for each in self.by_value]
        return Matrix(np.concatenate(parts, axis=1, dtype=np.float32))

    def origins(self, width: int) -> Ints:
        named = np.array([each.column for each in self.by_value for _ in each.means.T], np.intp)
        return np.array([np.concatenate([self.dense, side, self.sparse, self.encoded, named]) for side in self.pairs])

    def _unencoded(self, x: Matrix) -> list[Floats]:
        parts = [x.dense if len(self.dense) == x.dense.shape[1] else x.dense.take(self.dense, axis=1)]
        if len(self.slopes):
            # Splits fall on training rows' exact values, so every route must round these in the same way.
            first, second = np.arcsinh(x.dense[:, self.pairs].astype(np.float32), dtype=float).transpose(1, 0, 2)
            parts.append(first - self.slopes * second)
        if x.sparse is not None:
            parts.append(_dense_columns(x.sparse, self.sparse - x.dense.shape[1]))
        return parts


def _dense_columns(cells: Sparse, columns: Ints) -> Floats:
    """`cells[:, columns].toarray()`, without scipy's fixed cost, which is most of a single row's time."""
    places = np.full(cells.shape[1], -1)
    places[columns] = np.arange(len(columns))
    wanted = np.flatnonzero(places[cells.indices] >= 0)
    dense = np.zeros((cells.shape[0], len(columns)), cells.dtype)
    dense[cells.indptr.searchsorted(wanted, "right") - 1, places[cells.indices[wanted]]] = cells.data[wanted]
    return dense


def _correlated_pairs(sample: Sample, columns: Ints) -> tuple[Ints, Floats]:
    """Where two columns move together, what sets a row apart is often their difference or ratio."""
    cells = np.arcsinh(sample.x.dense[sample.weights >= sample.weights.max() / 10][:, columns].T)
    varied = many_valued(np.sort(cells, axis=1), FEWEST_LEVELS)
    centred = cells[varied] - cells[varied].mean(axis=1, keepdims=True)
    sizes = np.linalg.norm(centred, axis=1) + np.float32(1e-12)
    correlations = np.triu(centred @ centred.T / sizes / sizes[:, None], 1)
    first, second = np.nonzero((abs(correlations) > LEAST_CORRELATION) & (abs(correlations) < 0.9999))
    best = np.argsort(-abs(correlations[first, second]), kind="stable")[:MOST_CONTRASTS]
    first, second = first[best], second[best]
    slopes = np.sign(correlations[first, second]) * sizes[first] / sizes[second]
    return columns[varied][np.array([first, second])], slopes
