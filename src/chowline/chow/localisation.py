"""Localisation: refit inside a narrowing band around the boundary, and filter again within the band.

Labels are ±1, or 0 for a row that takes no part.

Departures from the paper:

- The paper: samples a Gaussian band and estimates the Chow vector again. Here: takes Newton steps on a logistic loss
  that allows for 20% flipped labels, while the band halves down to coefficients / rows. No row is thrown away or costs
  more than a constant. The band stops shrinking if the labels are not sharp, so noisy labels get an ordinary logistic
  fit.
- The paper: one start. Here: also the best cut along the Chow vector. The start with the fewest mistakes wins. Labels
  flipped deep inside a class shift the mean label. A corrupted row counts as only one mistake.
- The paper: localises Gaussian halfspaces. Here: narrows the band for every concept and distribution. The filter inside
  it runs for Gaussian halfspaces and intersections. Only there is the band's distribution known.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from chowline.chow.descent import descend, objective
from chowline.chow.distributions import Gaussian
from chowline.chow.filtering import SMALLEST_CUT
from chowline.chow.spectral import Filtered, clean_excess, spectral_filter
from chowline.core.matrix import Floats, Mask
from chowline.hypotheses.intersection import soft_minimum

NOISE = 0.2  # the flip rate that the loss allows for: no row costs more than log 4
BAND = 8  # in widths; the loss is flat beyond it
FILTERED_BAND = 3
STEPS_A_WIDTH = 3
RACE_ROWS, RACE_ROWS_A_COEFFICIENT, RACE_WIDTH = 5000, 40, 0.04


@dataclass(frozen=True)
class Concept:
    """A guess, scaled so that one unit of score is about `width` deviations from the boundary."""

    faces: Floats  # (faces, basis size): inside is where all are positive
    width: float
    sign: int = 1  # the label of the inside

    def scores(self, points: Floats) -> Floats:
        """Positive where the label is +1."""
        scores: Floats = self.sign * (self.faces @ points.T).min(axis=0)
        return scores

    def mistakes(self, points: Floats, y: Floats) -> int:
        return int(np.count_nonzero(np.where(self.scores(points) > 0, y < 0, y > 0)))


def at_width(faces: Floats, width: float, sign: int = 1) -> Concept:
    faces = np.atleast_2d(faces)
    lengths = np.maximum(np.linalg.norm(faces, axis=1, keepdims=True), 1e-12)
    return Concept((faces / lengths / width).astype(np.float32), width, sign)


def last_width(rows: int, coefficients: int) -> float:
    """The narrowest band that still holds a few rows for each coefficient."""
    return min(0.2, coefficients / max(rows, 1))


def refit(concept: Concept, points: Floats, y: Floats, width: float, noise: float = NOISE) -> Concept:
    """Refit on the rows in the band. The band shrinks to `width` only if the labels there are sharp enough."""
    # With labels that a concept explains exactly, this ridge holds each face's length near 1 / width.
    ridge = 1.3 * np.count_nonzero(y) * width**3 / len(concept.faces)
    y, faces = concept.sign * y, concept.faces
    values = faces @ points.T
    before, growth = min(
        (objective(by * values, y, by * faces, ridge, noise), by) for by in {1.0, concept.width / width}
    )
    near = (abs(soft_minimum(values)[0]) < BAND) & (y != 0)
    # Where the columns are discrete, the band can hold too few kinds of row to pin the boundary. Then use them all.
    for rows in (near, y != 0):
        if rows.any():
            moved = descend(points[rows], y[rows], growth * faces, ridge, noise, STEPS_A_WIDTH)
            if objective(moved @ points.T, y, moved, ridge, noise) <= before * 1.01:
                return replace(concept, faces=moved, width=width)
    return replace(concept, width=width)


def narrow(concept: Concept, points: Floats, y: Floats, to: float) -> Concept:
    """Halve the band until it is `to` wide."""
    concept = refit(concept, points, y, concept.width)
    while concept.width > to:
        concept = refit(concept, points, y, max(to, concept.width / 2))
    return concept


def race(starts: Sequence[Concept], points: Floats, y: Floats) -> Concept:
    """Narrow each start on the first rows, and keep the one that makes the fewest mistakes on all of them.

    A corrupted row costs one mistake however extreme it is, so no start beats a right one by being over 2ε wrong.
    """
    size = starts[0].faces.size
    few = min(len(y), max(RACE_ROWS, RACE_ROWS_A_COEFFICIENT * size))
    to = max(RACE_WIDTH, last_width(few, size))
    finishers = (narrow(at_width(s.faces, max(s.width, to), s.sign), points[:few], y[:few], to) for s in starts)
    return min(finishers, key=lambda found: found.mistakes(points, y))


def filter_band(concept: Concept, points: Floats, so_far: Filtered, trusted: Mask) -> Filtered:
    """Carry a filter on among the rows near the boundary of Gaussian halfspaces.

    Off the span of the normals, the clean rows in the band are still standard Gaussian, while corrupted rows that
    gather there make up a far larger share of the band than of the table.
    """
    rows = np.flatnonzero((abs(concept.scores(points)) < FILTERED_BAND) & so_far.kept)
    if len(rows) < points.shape[1]:
        return so_far
    normals = np.linalg.qr(concept.faces[:, 1:].T)[0]
    z = points[rows, 1:]
    z -= (z @ normals) @ normals.T
    found = spectral_filter(
        z,
        Gaussian().tail(1),
        clean_excess(*z.shape),
        protected=trusted[rows],
        most_removed=len(rows) - 1,
        smallest_cut=SMALLEST_CUT,
    )
    if found.kept.all():
        return so_far
    kept, score = so_far.kept.copy(), so_far.score.copy()
    kept[rows], score[rows] = found.kept, np.maximum(score[rows], found.score)
    return Filtered(kept, score, so_far.rounds[:-1] + found.rounds)
