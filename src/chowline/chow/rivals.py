"""Other concepts that could be the truth, if our mistakes near the boundary are the work of an adversary."""

import numpy as np

from chowline.chow.localisation import Concept, at_width, narrow
from chowline.core.matrix import Floats, Ints, Mask

MISTAKE_VOTES = 4
PEELS = 4
POWER_STEPS = 12


def favoured_rival(concept: Concept, points: Floats, y: Floats, wrong: Mask) -> Concept:
    """The concept that fits best when each of our mistakes counts several times."""
    rows = np.repeat(np.arange(len(y)), np.where(wrong, MISTAKE_VOTES, 1))
    share = float(wrong.mean())
    return narrow(at_width(concept.faces, 2 * share, concept.sign), points[rows], y[rows], share / 4)


def peeled_rivals(concept: Concept, points: Floats, y: Floats, wrong: Mask, share: float) -> list[Concept]:
    """The concepts that fit best without the rows that have the most leverage to turn the boundary.

    The rows are those of a band, and `share` is the concept's error on the whole table. Each refit shows the direction
    of the turn more clearly, and so peels off better rows the next time.
    """
    concept = at_width(concept.faces, share, concept.sign)
    face = (concept.faces @ points.T).argmin(axis=0)
    nearest = np.eye(len(concept.faces), dtype=np.float32)[face]
    jacobian = (nearest[:, :, None] * points[:, None, :]).reshape(len(y), -1)
    turns = _suspect_turns(concept, jacobian, y, wrong)
    if len(concept.faces) > 1:
        turns.append(_shared_turn(concept, points[wrong]))
    rivals = []
    for turn in turns:
        for _ in range(PEELS):
            rest = _lower_half(abs(jacobian @ turn), face)
            rival = narrow(concept, points[rest], y[rest], share / 4)
            turn = (at_width(rival.faces, share).faces - concept.faces).ravel()
        rivals.append(rival)
    return rivals


def _shared_turn(concept: Concept, mistakes: Floats) -> Floats:
    """One direction for all faces, off their normals. It takes fewer mistakes to find than one for each."""
    normals = np.linalg.qr(concept.faces[:, 1:].T)[0]
    z = mistakes[:, 1:] - (mistakes[:, 1:] @ normals) @ normals.T
    return np.tile(np.insert(np.linalg.eigh(z.T @ z)[1][:, -1], 0, 0), len(concept.faces))


def _lower_half(leverage: Floats, face: Ints) -> Mask:
    """Face by face, so that a face that turns more does not lose all its rows."""
    lower = np.zeros(len(face), bool)
    for index in np.unique(face):
        own = face == index
        lower[own] = leverage[own] <= np.median(leverage[own])
    return lower


def _suspect_turns(concept: Concept, jacobian: Floats, y: Floats, wrong: Mask) -> list[Floats]:
    """The directions in which the mistakes have the largest second and third moments, by power iteration."""
    some = jacobian[:: 1 + len(jacobian) // (30 * jacobian.shape[1])]
    along = concept.faces.ravel() * concept.width  # a band has no spread along the concept itself
    inverse = np.linalg.inv(some.T @ some / len(some) + np.outer(along, along) + 0.01 * np.eye(len(along)))
    pulls = jacobian[wrong] * (concept.sign * y[wrong])[:, None]
    turns = []
    for power in (1, 2):
        weights = (pulls @ along) ** 2  # the deepest mistakes point the way at first
        for _ in range(POWER_STEPS):
            turn = inverse @ (weights @ pulls)
            turn /= max(np.linalg.norm(turn), 1e-30)
            weights = (pulls @ turn) ** power
        turns.append(turn.astype(np.float32))
    return turns
