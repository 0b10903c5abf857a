"""Starting weights for regression, by least trimmed squares (Rousseeuw and Van Driessen, 2006)."""

import numpy as np

from chowline.core.matrix import Floats

KEPT = 0.7
STEPS = 5
RANDOM_WORK = 20_000  # rows × columns × random starts: only small tables afford many, and only they need them
MOST_RANDOM = 30


def trimmed_starts(projected: Floats, y: Floats, rng: np.random.Generator) -> list[Floats]:
    """The rows that one line fits best, and the rows whose features and targets are both central."""
    design = np.hstack([projected, np.ones((len(projected), 1), np.float32)])
    rows, width = design.shape
    kept = min(rows, int(KEPT * rows) + 1)
    distances = np.sum((projected - np.median(projected, axis=0)) ** 2, axis=1)
    central_x, central_y = np.argsort(distances)[:kept], np.argsort(abs(y - np.median(y)))[:kept]
    central = np.intersect1d(central_x, central_y)
    firsts = [central, central_x, central_y]
    firsts += [rng.permutation(rows)[: width + 1] for _ in range(min(MOST_RANDOM, RANDOM_WORK // design.size))]

    def concentrated(chosen: np.ndarray) -> tuple[float, np.ndarray]:
        for _ in range(STEPS):
            gram = (design[chosen].T @ design[chosen]).astype(float) + 1e-3 * len(chosen) * np.eye(width)
            squares = (y - design @ np.linalg.solve(gram, y[chosen] @ design[chosen]).astype(np.float32)) ** 2
            chosen = np.argpartition(squares, kept - 1)[:kept]
        return float(squares[chosen].sum()), chosen

    _, best = min(map(concentrated, firsts), key=lambda found: found[0])
    return [np.isin(np.arange(rows), chosen).astype(np.float32) for chosen in (best, central)]
