"""The search for a concept: several starts, a race, localisation, and a last refit with the held-out rows."""

from dataclasses import dataclass

import numpy as np

from chowline.chow.distributions import Gaussian
from chowline.chow.filtering import WhitenedRows
from chowline.chow.halfspaces import halfspace_starts
from chowline.chow.hedging import hedge
from chowline.chow.intersections import intersection_starts
from chowline.chow.localisation import NOISE, Concept, filter_band, last_width, race, refit
from chowline.chow.spectral import Filtered
from chowline.chow.statement import Statement
from chowline.chow.thresholds import threshold_starts, to_one_length
from chowline.core.matrix import Floats, Mask
from chowline.core.problem import Progress

LEAST_NOISE = 0.001


@dataclass(frozen=True)
class Found:
    concept: Concept
    unseen: Concept  # the same before it saw the held-out labels
    filtered: Filtered  # with the rounds inside the band


def search(
    sample: WhitenedRows,
    statement: Statement,
    y: Floats,
    held: Mask,
    halfspaces: int,
    rng: np.random.Generator,
    progress: Progress,
) -> Found:
    """Learn a threshold function, or an intersection if there are several `halfspaces`, from labels of ±1."""
    filtered = sample.filtered
    points = to_one_length(sample.points) if statement.degree > 1 else sample.points
    rows = rng.permutation(np.flatnonzero(filtered.kept & ~held))
    progress(0.3, "Starting from the Chow parameters")
    concept = _best_start(points[rows], y[rows], statement.degree, halfspaces, rng)

    progress(0.55, "Narrowing in on the boundary")
    last = min(concept.width, last_width(len(rows), concept.faces.size))
    width = concept.width
    while True:
        if statement.degree == 1 and isinstance(statement.law, Gaussian):
            filtered = filter_band(concept, points, filtered, sample.trusted)
        concept = refit(concept, points, y * (filtered.kept & ~held), width)
        if width == last:
            break
        width = max(last, width / 2)

    progress(0.7, "Weighing rival boundaries")
    labels = y * filtered.kept
    # Where hardly a label disagrees, allowing for many flips would only give up on good rows.
    noise = float(np.clip(10 * concept.mistakes(points, labels) / len(y), LEAST_NOISE, NOISE))
    return Found(hedge(refit(concept, points, labels, last, noise), points, labels), concept, filtered)


def _best_start(points: Floats, y: Floats, degree: int, halfspaces: int, rng: np.random.Generator) -> Concept:
    if halfspaces > 1:
        return race(intersection_starts(points, y, halfspaces, rng), points, y)
    return race(threshold_starts(points, y) if degree > 1 else halfspace_starts(points, y), points, y)
