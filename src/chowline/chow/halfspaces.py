"""First guesses at a halfspace with any offset, from its degree-1 Chow parameters."""

import numpy as np
from scipy.special import ndtri

from chowline.chow.localisation import Concept, at_width
from chowline.core.matrix import Floats


def halfspace_starts(points: Floats, y: Floats) -> list[Concept]:
    """The Chow vector points along the normal. The offset comes from the mean label, or from a search along it."""
    normal = (y - y.mean()) @ points[:, 1:]
    normal /= max(np.linalg.norm(normal), 1e-12)
    offset = ndtri((np.count_nonzero(y > 0) + 1) / (len(y) + 2))
    # Flipped labels far from the boundary shift the mean label, and can even reverse the Chow vector.
    searched = [_best_cut(points, y, side * normal) for side in (1, -1)]
    cut = max(searched, key=lambda found: found[0])[1]
    return [at_width(np.append(offset, normal), 0.5), at_width(cut, 0.04)]


def _best_cut(points: Floats, y: Floats, normal: Floats) -> tuple[float, Floats]:
    """Among the halfspaces with this normal, the one that most favours +1 labels, and by how much."""
    along = points[:, 1:] @ normal
    order = np.argsort(-along)
    inside = np.cumsum(y[order])
    # A cut beyond nearly all rows leaves no band to refit in.
    margin = len(y) // 200
    best = margin + int(inside[margin : len(y) - margin].argmax())
    return float(inside[best]), np.append(-along[order[best]], normal)
