"""First guesses at an intersection of halfspaces, from the subspace that its low-degree Chow parameters span.

Departures from the paper:

- The paper: filters at degree 2. Here: filters at degree 1. That already bounds the second moments that the subspace
  comes from, and the basis stays linear in the columns.
- The paper: searches the subspace exhaustively. Here: descends from k + 2 random faces, drops the two least useful,
  then localises in the full space. An exhaustive search is exponential in k.
- The paper: knows which class is inside. Here: tries both, each also with the inside's rows counted three times. The
  second try finds a concept that flipped labels have hollowed out.
"""

from dataclasses import replace
from itertools import product

import numpy as np

from chowline.chow.localisation import Concept, at_width, narrow, refit
from chowline.core.matrix import Floats

SEARCH_ROWS_A_FACE = 800
SPARE_FACES = 2
INSIDE_VOTES = 3
LIFTED_WIDTH = 0.075


def chow_subspace(z: Floats, y: Floats, halfspaces: int) -> Floats:
    """Orthonormal columns that span the degree-1 Chow vector and the degree-2 matrix's strongest eigenvectors."""
    centred = y - y.mean()  # with this, E[y·zzᵀ] needs no identity taken off
    values, vectors = np.linalg.eigh((z.T * centred) @ z)
    strongest = vectors[:, np.argsort(-abs(values))[:halfspaces]]
    return np.linalg.qr(np.column_stack([centred @ z, strongest]))[0]


def intersection_starts(points: Floats, y: Floats, halfspaces: int, rng: np.random.Generator) -> list[Concept]:
    """Search the Chow subspace with each class as the inside, then leave the subspace. The rows are in random order.

    Labels flipped deep inside hollow the concept out. A second search, in which the inside's rows count for more,
    finds the shell that is left.
    """
    subspace = chow_subspace(points[:, 1:], y, halfspaces)
    lift = np.zeros((points.shape[1], subspace.shape[1] + 1), np.float32)
    lift[0, 0], lift[1:, 1:] = 1, subspace
    few = SEARCH_ROWS_A_FACE * halfspaces
    starts = []
    for sign, votes in product((1, -1), (1, INSIDE_VOTES)):
        rows = np.repeat(np.arange(len(y)), np.where(y == sign, votes, 1))
        found = _search(points[rows[:few]] @ lift, y[rows[:few]], halfspaces, sign, rng)
        rows = rows[: 4 * few]
        starts.append(narrow(replace(found, faces=found.faces @ lift.T), points[rows], y[rows], LIFTED_WIDTH))
    return starts


def _search(points: Floats, y: Floats, halfspaces: int, sign: int, rng: np.random.Generator) -> Concept:
    """Fit too many faces, which seldom gets stuck, then drop the least useful one at a time."""
    normals = rng.normal(size=(halfspaces + SPARE_FACES, points.shape[1] - 1))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    normals += 0.5 * np.sign((y - y.mean()) @ points[:, 1] * sign) * np.eye(1, normals.shape[1])
    concept = narrow(at_width(np.column_stack([np.ones(len(normals)), normals]), 0.3, sign), points, y, 0.15)
    while len(concept.faces) > halfspaces:
        fewer = (replace(concept, faces=np.delete(concept.faces, face, axis=0)) for face in range(len(concept.faces)))
        concept = refit(min(fewer, key=lambda guess: guess.mistakes(points, y)), points, y, concept.width)
    return concept
