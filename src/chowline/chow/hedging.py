"""Keep the boundary within reach of every rival that could be the truth.

Near the boundary, an adversary can make a concept 2ε from the truth fit the labels best. But if a rival is the truth,
its own mistakes are the corrupted rows, so an answer that differs from each rival on no more rows than that rival
gets wrong has error at most ε. Along any one line of concepts, such an answer exists.
"""

from dataclasses import replace

import numpy as np

from chowline.chow.localisation import Concept, at_width
from chowline.chow.rivals import favoured_rival, peeled_rivals
from chowline.core.matrix import Floats

MOST_RIVAL_ERROR = 0.3
NEAR_SHARE, BLURRED_SHARE = 0.65, 0.3  # of the mistakes: in a wide band, and right at the boundary
CHANCE_MENDS = 1.2  # a rival fitted to m mistakes mends about this × √(m × coefficients) of them by chance
# A rival with many more mistakes than ours needs a much stronger adversary, so it is given more room: "many more" is
# few if our own boundary is sharp, and so is a likely truth itself.
CLOSE_TO_SHARP, CLOSE_TO_BLURRED, EXTRA_ROOM = 1.5, 8.0, 0.7


def hedge(concept: Concept, points: Floats, y: Floats) -> Concept:
    """Move the least that satisfies the rivals. A concept whose mistakes are few or scattered stays as it is."""
    used = np.flatnonzero(y)
    scores = concept.scores(points)[used]
    wrong = (scores > 0) != (y[used] > 0)
    count = int(wrong.sum())
    if count < max(concept.faces.size, 20):
        return concept
    by_distance = np.argsort(abs(scores))
    band = by_distance[: min(len(used) // 2, 16 * count)]
    near = wrong[band].sum() > NEAR_SHARE * count
    if not (near or _pull_together(concept, points[used[wrong]], y[used[wrong]])):
        return concept

    points, y = points[used], y[used]
    blurred = wrong[by_distance[: 2 * count]].sum() > BLURRED_SHARE * count
    close = CLOSE_TO_BLURRED if blurred else CLOSE_TO_SHARP
    rows, moved = _towards(concept, favoured_rival(concept, points, y, wrong), points, y, close)
    if rows > CHANCE_MENDS * np.sqrt(concept.faces.size * count):
        return moved
    if blurred:
        rivals = peeled_rivals(concept, points[band], y[band], wrong[band], count / len(y))
        return max((_towards(concept, rival, points, y, close) for rival in rivals), key=lambda move: move[0])[1]
    return concept


def _pull_together(concept: Concept, mistakes: Floats, y: Floats) -> bool:
    """Do the mistakes all ask for the same turn? Random flips cancel out, except along the faces themselves."""
    if abs(y.mean()) > 0.7:
        return False  # a turn gains rows of both classes
    pull = y @ mistakes / len(y)
    span = np.linalg.qr(concept.faces.T)[0]
    return bool(np.sum((pull - span @ (pull @ span)) ** 2) > 0.1 + 2 * len(pull) / len(y))


def _towards(concept: Concept, rival: Concept, points: Floats, y: Floats, close: float) -> tuple[int, Concept]:
    """How many rows must change sides to satisfy every concept on the line through a rival, and the concept there."""
    lengths = np.linalg.norm(concept.faces, axis=1, keepdims=True)
    direction = at_width(rival.faces, 1).faces * lengths - concept.faces
    values = concept.faces @ points.T
    margins = concept.sign * y * values.min(axis=0)
    rates = concept.sign * y * (direction @ points.T)[values.argmin(axis=0), np.arange(len(y))]

    crossing = np.flatnonzero(margins * rates < 0)
    times = -margins[crossing] / rates[crossing]
    order = np.argsort(times)
    ours = np.count_nonzero(margins < 0)
    theirs = ours + np.cumsum(np.sign(margins[crossing[order]]), dtype=float)
    room = theirs + EXTRA_ROOM * np.maximum(0, theirs - close * ours)
    rows = int((np.arange(1, len(order) + 1) - room)[theirs < MOST_RIVAL_ERROR * len(y)].max(initial=0))
    return rows, replace(concept, faces=concept.faces + times[order[rows - 1]] * direction) if rows else concept
