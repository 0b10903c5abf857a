"""First guesses at a polynomial threshold function.

Departures from the paper:

- The paper: draws fresh rows to compute h's Chow vector. Here: uses the filtered rows. A log-concave distribution
  cannot be sampled from its moments.
- The paper: reconstructs to a small gap and returns. Here: takes at most 15 steps, then localises with every expanded
  row scaled to one length. Localisation converges faster, and the scaling takes away the leverage of long rows.
- The paper: one start. Here: also a start fitted to the shortest rows and grown outwards. A polynomial is largest on
  long rows, where flipped labels mislead the Chow vector most.
"""

import numpy as np

from chowline.chow.localisation import Concept, at_width, last_width, narrow, refit
from chowline.chow.reconstruction import reconstruct
from chowline.core.matrix import Floats

RECONSTRUCTION_STEPS = 15
ROWS, ROWS_A_COEFFICIENT = 5000, 40
SHARES = (0.1, 0.2, 0.35, 0.55, 0.8)
GROWING_WIDTH = 0.03


def to_one_length(points: Floats) -> Floats:
    """Give every row the same length. No sign changes, and no row has more leverage than another."""
    scaled: Floats = points / np.sqrt(np.einsum("ij,ij->i", points, points) / points.shape[1])[:, None]
    return scaled


def threshold_starts(points: Floats, y: Floats) -> list[Concept]:
    """One guess reconstructed from the Chow vector, and one grown outwards, from shuffled rows of one length."""
    few = max(ROWS, ROWS_A_COEFFICIENT * points.shape[1])
    return [_reconstructed(points, y, few), _grown(points, y, few)]


def _reconstructed(points: Floats, y: Floats, few: int) -> Concept:
    basis = points / points[:, :1]  # the constant column holds the factor by which each row was scaled
    sampling_error = float(np.sqrt(points.shape[1] / len(y)))
    found = reconstruct(y @ basis / len(y), basis[:few], sampling_error, RECONSTRUCTION_STEPS)
    return at_width(found.polynomial, 0.25)


def _grown(points: Floats, y: Floats, few: int) -> Concept:
    """Fit the shortest rows, then take in longer ones while the band stays narrow.

    A polynomial is largest on long rows. If their labels are flipped, what is left of the true class there is a thin
    layer, which a wide band blurs away.
    """
    shortest_first = np.argsort(-points[:, 0])
    stages = [shortest_first[: 1 + int(share * len(y))] for share in SHARES]
    core, *wider = (rows[:: 1 + len(rows) // few] for rows in stages)
    width = max(GROWING_WIDTH, last_width(len(core), points.shape[1]))
    concept = narrow(at_width(y[core] @ points[core], 0.5), points[core], y[core], width)
    for rows in wider:
        concept = refit(concept, points[rows], y[rows], width)
    return concept
