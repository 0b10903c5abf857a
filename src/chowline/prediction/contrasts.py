"""Dividing the credit for a contrast of two columns between them.

Halves would have one sign, though in `b - a` the two pull against each other. Two players' Shapley values differ by
what the first does alone, less what the second does alone. So that is measured: one cell is kept, and the other takes
values from all over its column.
"""

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from chowline.core.matrix import Floats, Matrix, blocks
from chowline.core.result import Predictor
from chowline.hypotheses.tree_inputs import TreeInputs

_SPREAD = np.arcsinh(ndtri((np.arange(8) + 0.5) / 8))[:, None]  # of a standardised column, as contrasts take it
# The remaining columns are as often known as not. Each of those gets half of the values, evenly about the middle.
_REST_IS_KNOWN = np.tile([False, True, True, False], 4)[:, None, None]


def leads(features: TreeInputs, trees: Predictor, x: Matrix, typical: Matrix) -> Floats:
    """Outputs × rows × contrasts: by how much the first column's part exceeds the second's."""
    no_words = None if typical.sparse is None else sparse.csr_array(typical.sparse.shape)  # the mean row has them all
    usual = features.apply(Matrix(typical.dense, no_words)).dense
    parts = blocks(len(x), len(_REST_IS_KNOWN) * usual.size)
    return np.concatenate([_leads(features, trees, x[part], usual) for part in parts], axis=1)


def _leads(features: TreeInputs, trees: Predictor, x: Matrix, usual: Floats) -> Floats:
    tried, found = np.where(_REST_IS_KNOWN, features.apply(x).dense, usual), []
    for at, (pair, slope) in enumerate(zip(features.pairs.T, features.slopes, strict=True), len(features.dense)):
        (first, second), changed = np.arcsinh(x.dense[:, pair]).T, tried.copy()
        changed[:, :, at] = np.vstack([first - slope * _SPREAD, _SPREAD - slope * second])
        scores = trees.scores(Matrix(changed.reshape(-1, usual.size))).reshape(2, len(_SPREAD), len(x), -1)
        found.append((scores[0] - scores[1]).mean(axis=0))
    return np.array(found).T
