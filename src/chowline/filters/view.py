"""The space in which the stiff model judges rows: long tails compressed, and at most a few hundred dimensions."""

import numpy as np

from chowline.hypotheses.scaled import BLOCK_CELLS
from chowline.matrix import Floats, Ints, Matrix, Sparse

UNIT = 1.5  # in typical deviations; values much farther out are compressed
WIDEST = 200
COMPONENTS = 100


def stiff_view(z: Matrix, pilot: Ints, rng: np.random.Generator) -> Floats:
    """Every row of `z` in the view, which is fitted to the `pilot` rows. Its columns' mean square is about 1."""
    blocks = [_dense_view(z.dense, pilot, rng)] if z.dense.shape[1] else []
    if z.sparse is not None:
        blocks.append(_standardised(z.sparse @ _top_directions(z.sparse[pilot], rng), pilot))
    return blocks[0] if len(blocks) == 1 else np.hstack([np.empty((len(z), 0), np.float32), *blocks])


def _dense_view(dense: Floats, pilot: Ints, rng: np.random.Generator) -> Floats:
    few = np.sort(np.ascontiguousarray(dense[pilot].T), axis=1)
    median = few[:, len(pilot) // 2]
    deviations = np.sort(abs(few - median[:, None]), axis=1)
    # The median of the deviations that are not zero, as many columns hold mostly one value.
    middle = len(pilot) - 1 - (deviations > 0).sum(axis=1) // 2
    unit = UNIT * deviations[np.arange(len(few)), middle] * np.sqrt((deviations > 0).mean(axis=1))
    unit = np.where(unit > 0, unit, 1).astype(np.float32)
    few = np.arcsinh((few - median[:, None]) / unit[:, None])
    mean, scale = few.mean(axis=1), np.sqrt(few.std(axis=1) * (few[:, -1] - few[:, 0]))
    scale[scale == 0] = np.inf

    def compressed(rows: Floats) -> Floats:
        return np.asarray((np.arcsinh((rows - median) / unit) - mean) / scale)

    basis = _top_directions(compressed(dense[pilot]), rng) if dense.shape[1] > WIDEST else None
    view = np.empty((len(dense), dense.shape[1] if basis is None else basis.shape[1]), np.float32)
    step = max(1, BLOCK_CELLS // dense.shape[1])
    for start in range(0, len(dense), step):
        block = compressed(dense[start : start + step])
        view[start : start + step] = block if basis is None else block @ basis
    return _standardised(view, pilot)


def _top_directions(rows: Floats | Sparse, rng: np.random.Generator) -> Floats:
    """Nearly the top right singular vectors, by a randomised range finder (Halko, Martinsson and Tropp, 2011)."""
    basis = rng.standard_normal((rows.shape[1], min(COMPONENTS, *rows.shape)), np.float32)
    for _ in range(2):
        basis = (rows.T @ (rows @ basis)).astype(float)
        values, vectors = np.linalg.eigh(basis.T @ basis)
        real = values > values[-1] * 1e-12
        basis = (basis @ (vectors[:, real] / np.sqrt(values[real]))).astype(np.float32)
    return basis


def _standardised(view: Floats, pilot: Ints) -> Floats:
    view -= view[pilot].mean(axis=0)
    view /= np.sqrt(np.sum(view[pilot] ** 2) / max(1, view[pilot].size)) + 1e-20
    return view
