"""A prediction as a baseline and a contribution from each of the user's columns."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.special import entr, softmax

from chowline.core.matrix import Floats, Ints, Matrix
from chowline.prediction.answer import Explanation
from chowline.prediction.attribution import Inputs, attribute, equal_shares
from chowline.prediction.pipeline import Pipeline, Scored

BLOCK_CELLS = 2**22  # rows × outputs × encoded columns


def explain_scores(pipeline: Pipeline, typical: Floats, scored: Scored, chosen: Ints | None) -> Explanation:
    """`typical` has a cell for each dense column, and `chosen` is each row's predicted class."""
    encoder, first = pipeline.encoder, scored.blocks[0]
    usual = Matrix(typical[None], None if first.sparse is None else sparse.csr_array((1, first.sparse.shape[1])))
    direction, baseline = _as_sum_of_scores(scored.scores, chosen)
    contributions, done = np.empty((len(baseline), len(encoder.columns))), 0
    shares = equal_shares(encoder.layout.sources, len(encoder.columns))
    for x in _smaller(scored.blocks, 1 + BLOCK_CELLS // (first.width * direction.shape[1])):
        found = attribute(pipeline.bounded, Inputs(x, usual, shares))
        rows, done = slice(done, done + len(x)), done + len(x)
        contributions[rows] = np.einsum("ro,orc->rc", direction[rows], found.parts)
        baseline[rows] += (direction[rows] * found.base).sum(axis=1)
    return Explanation(encoder.columns, contributions, baseline)


def _smaller(blocks: list[Matrix], rows: int) -> Iterator[Matrix]:
    return (x if len(x) <= rows else x[start : start + rows] for x in blocks for start in range(0, len(x), rows))


def _as_sum_of_scores(scores: Floats, chosen: Ints | None) -> tuple[Floats, Floats]:
    """For each row, the weights on its scores and the constant that give the figure to be explained."""
    if chosen is None:
        return np.ones(scores.shape), np.zeros(len(scores))
    if scores.shape[1] == 1:
        return 2.0 * chosen[:, None] - 1, np.zeros(len(scores))
    # A class's log-odds is its logit, less the others' mean logit by their shares, less those shares' entropy.
    own = np.arange(scores.shape[1]) == chosen[:, None]
    shares = softmax(np.where(own, -np.inf, scores.astype(float)), axis=1)
    return own - shares, -entr(shares).sum(axis=1)
