"""The eigenvector step of the Chow filter (Diakonikolas, Kane and Stewart, 2018).

Corrupted rows cannot move an average far without adding variance in some direction. The step finds such directions
and cuts their tails, but only where the tail holds at least twice the rows that clean data may put there, so each
cut takes more bad rows than good ones.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from chowline.core.matrix import Floats, Mask
from chowline_schemas.chow import FilterRound

TailBound = Callable[[Floats], Floats]  # T -> a bound on the clean share with |p(x)| ≥ T, for any p with E[p²] = 1

DIRECTIONS = 8  # examined for each eigendecomposition
MOST_ROUNDS = 100
BLOCK_ROWS = 8192  # float32 sums stay accurate over this many rows


@dataclass(frozen=True)
class Filtered:
    kept: Mask
    score: Floats  # in [0, 1]: the chance that a row this far out is bad; over a half only if it was removed
    rounds: tuple[FilterRound, ...]  # the last has no threshold, and gives the excess variance that is left


def clean_excess(rows: float, dims: int) -> float:
    """The top excess variance that sampling alone gives light-tailed points (the Marchenko-Pastur edge, padded)."""
    return float((1 + (np.sqrt(dims) + 2) / np.sqrt(rows)) ** 2 - 1)


def spectral_filter(
    points: Floats,
    tail: TailBound,
    stop_level: float,
    *,
    kept: Mask | None = None,
    protected: Mask | None = None,
    most_removed: int | None = None,
    smallest_cut: int = 1,
) -> Filtered:
    """Remove rows until no direction has a second moment above `1 + stop_level`, or none has a tail to cut.

    `points` is (rows, dims), whitened so that clean rows have the identity as their second moment. Only rows in
    `kept` take part, rows in `protected` are never removed, and at most `most_removed` go (default: under half).
    A cut of fewer than `smallest_cut` rows is not made.
    """
    kept = np.ones(len(points), bool) if kept is None else kept.copy()
    removable = np.ones(len(points), bool) if protected is None else ~protected
    allowance = (int(kept.sum()) - 1) // 2 if most_removed is None else most_removed
    score = np.zeros(len(points))
    rounds: list[FilterRound] = []
    if not kept.any() or not points.shape[1]:
        return Filtered(kept, score, ())

    scatter = _scatter(points, kept)
    while True:
        excesses, directions = _top_directions(scatter / kept.sum())
        before = kept.copy()
        for projection in abs(directions[:, excesses > stop_level].T.astype(points.dtype) @ points.T):
            rows = np.flatnonzero(kept & removable)
            excess = float(np.mean(projection[kept] ** 2, dtype=float) - 1)
            if excess <= stop_level or not len(rows) or len(rounds) == MOST_ROUNDS:
                continue
            rows = rows[np.argsort(-projection[rows])]
            # The direction was chosen for its variance, which widens even the clean rows' tail along it.
            explained = kept.sum() * tail(projection[rows] / np.sqrt(1 + min(stop_level, 1) / 2))
            count = _rows_to_cut(explained[:allowance])
            if count >= smallest_cut:
                score[rows] = np.maximum(score[rows], _unexplained(explained, count))
                kept[rows[:count]] = False
                allowance -= count
                threshold = float(projection[rows[count - 1]])
                rounds.append(FilterRound(eigenvalue=excess, threshold=threshold, removed=count))
        if np.array_equal(before, kept):
            rounds.append(FilterRound(eigenvalue=float(excesses[0]), threshold=None, removed=0))
            return Filtered(kept, score, tuple(rounds))
        # Subtracting huge rows from the sum would leave mostly rounding error.
        scatter = _scatter(points, kept) if excesses[0] > 100 else scatter - _scatter(points, before & ~kept)


def _scatter(points: Floats, rows: Mask) -> Floats:
    total = np.zeros((points.shape[1],) * 2)
    for start in range(0, len(points), BLOCK_ROWS):
        block, chosen = points[start : start + BLOCK_ROWS], rows[start : start + BLOCK_ROWS]
        block = block if chosen.all() else block[chosen]
        total += block.T @ block
    return total


def _top_directions(moment: Floats) -> tuple[Floats, Floats]:
    """The largest excess variances, descending, and their directions as columns."""
    dims = len(moment)
    values, vectors = eigh(moment, subset_by_index=(max(0, dims - DIRECTIONS), dims - 1))
    return values[::-1] - 1, vectors[:, ::-1]


def _unexplained(explained: Floats, cut: int) -> Floats:
    """For each row, farthest first, the share of rows around it that are over the bound. Under half if it stays."""
    shares = []
    for part in (explained[:cut], explained[cut:] - explained[cut - 1]):
        share = 1 - part / np.arange(1, len(part) + 1)
        shares.append(np.maximum.accumulate(share[::-1])[::-1])
    return np.concatenate([shares[0], shares[1].clip(0, 0.4)])


def _rows_to_cut(explained: Floats) -> int:
    """How many of the farthest rows to remove: the count with the surest surplus of bad rows over good.

    `explained[i]` bounds the expected number of clean rows among the farthest i + 1.
    """
    surplus = np.arange(1, len(explained) + 1) - 2 * explained - 4 * np.sqrt(explained)
    return int(surplus.argmax()) + 1 if len(surplus) and surplus.max() > 0 else 0
