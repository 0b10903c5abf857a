"""The space of the robust linear model: long tails compressed, and at most a few hundred dimensions."""

from collections.abc import Callable

import numpy as np

from chowline.core.matrix import Floats, Matrix, Sparse

Projection = Callable[[Floats | Sparse], Floats]

UNIT = 1.5  # in typical deviations; values much farther out are compressed
WIDEST = 200
COMPONENTS = 100


def fit_projection(fitted: Matrix, rng: np.random.Generator) -> Callable[[Matrix], Floats]:
    """The map into the projection. The mean square of the `fitted` rows' columns there is about 1."""
    dense = _dense_projection(fitted.dense, rng) if fitted.dense.shape[1] else np.asarray
    if fitted.sparse is None:
        return lambda z: dense(z.dense)
    basis = _top_directions(fitted.sparse, rng)
    words = _standardised(lambda cells: cells @ basis, fitted.sparse)
    return lambda z: np.hstack([dense(z.dense), words(z.sparse)])


def _dense_projection(fitted: Floats, rng: np.random.Generator) -> Projection:
    few = np.sort(np.ascontiguousarray(fitted.T), axis=1)
    median = few[:, len(fitted) // 2]
    deviations = np.sort(abs(few - median[:, None]), axis=1)
    # The median of the deviations that are not zero, as many columns hold mostly one value.
    middle = len(fitted) - 1 - (deviations > 0).sum(axis=1) // 2
    unit = UNIT * deviations[np.arange(len(few)), middle] * np.sqrt((deviations > 0).mean(axis=1))
    unit = np.where(unit > 0, unit, 1).astype(np.float32)
    few = np.arcsinh((few - median[:, None]) / unit[:, None])
    mean, scale = few.mean(axis=1), np.sqrt(few.std(axis=1) * (few[:, -1] - few[:, 0]))
    scale[scale == 0] = np.inf

    def compressed(rows: Floats) -> Floats:
        return np.asarray((np.arcsinh((rows - median) / unit) - mean) / scale)

    if fitted.shape[1] <= WIDEST:
        return _standardised(compressed, fitted)
    basis = _top_directions(compressed(fitted), rng)
    return _standardised(lambda rows: compressed(rows) @ basis, fitted)


def _top_directions(rows: Floats | Sparse, rng: np.random.Generator) -> Floats:
    """Nearly the top right singular vectors, by a randomised range finder (Halko, Martinsson and Tropp, 2011)."""
    basis = rng.standard_normal((rows.shape[1], min(COMPONENTS, *rows.shape)), np.float32)
    for _ in range(2):
        basis = (rows.T @ (rows @ basis)).astype(float)
        values, vectors = np.linalg.eigh(basis.T @ basis)
        real = values > values.max(initial=0) * 1e-12
        basis = (basis @ (vectors[:, real] / np.sqrt(values[real]))).astype(np.float32)
    return basis


def _standardised(mapping: Projection, fitted: Floats | Sparse) -> Projection:
    mapped = mapping(fitted)
    mean = mapped.mean(axis=0)
    scale = np.float32(np.sqrt(np.sum((mapped - mean) ** 2) / max(1, mapped.size)) + 1e-20)
    return lambda rows: (mapping(rows) - mean) / scale
