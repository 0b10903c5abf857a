"""Drawn concepts, and attacks written against Chowline's own learners.

Each attack sees the clean sample and the true concept, and replaces `count` rows.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from chowline.chow.spectral import clean_excess
from chowline.core.matrix import Floats, Ints
from chowline.hypotheses.polynomial import expand, terms

Score = Callable[[Floats], Floats]  # positive where the label is +1


@dataclass(frozen=True)
class Sample:
    x: Floats
    y: Floats  # ±1
    score: Score
    bad: Ints


def unit(vector: Floats) -> Floats:
    return vector / np.linalg.norm(vector, axis=0)


def halfspaces(width: int, count: int, offset: float, rng: np.random.Generator) -> Score:
    normals = unit(rng.normal(size=(width, count)))
    return lambda x: (x @ normals + offset).min(axis=1)


def polynomial(width: int, degree: int, rng: np.random.Generator) -> Score:
    """A random polynomial that splits the Gaussian evenly."""
    monomials = terms(width, degree)
    weights = rng.normal(size=len(monomials))
    middle = np.median(expand(rng.normal(size=(5000, width)), monomials) @ weights)
    return lambda x: expand(x, monomials) @ weights - middle


def labelled(x: Floats, score: Score) -> Sample:
    return Sample(x, np.where(score(x) > 0, 1.0, -1.0), score, np.empty(0, np.intp))


def _replaced(clean: Sample, rows: Ints, new_x: Floats, new_y: Floats | float) -> Sample:
    x, y = clean.x.copy(), clean.y.copy()
    x[rows], y[rows] = new_x, new_y
    return replace(clean, x=x, y=y, bad=rows)


def _flipped(clean: Sample, rows: Ints) -> Sample:
    return _replaced(clean, rows, clean.x[rows], -clean.y[rows])


def _aside(clean: Sample, rng: np.random.Generator) -> Floats:
    """A random direction at right angles to the Chow vector."""
    normal, direction = unit(clean.y @ clean.x), rng.normal(size=clean.x.shape[1])
    return unit(direction - (direction @ normal) * normal)


def _turning_order(clean: Sample, rng: np.random.Generator) -> Ints:
    """The rows in the order that a steadily turning boundary would cross them."""
    turn = -(clean.x @ _aside(clean, rng)) / clean.score(clean.x)
    return np.argsort(-turn)


def far_cluster(clean: Sample, count: int, rng: np.random.Generator) -> Sample:
    """One cluster at the length of a typical row: the attack whose harm grows with the dimension."""
    width = clean.x.shape[1]
    centre = np.sqrt(width) * unit(_aside(clean, rng) + unit(clean.y @ clean.x) / 2)
    label = -1.0 if clean.score(centre[None])[0] > 0 else 1.0
    rows = rng.choice(len(clean.y), count, replace=False)
    return _replaced(clean, rows, centre + 0.1 * rng.normal(size=(count, width)), label)


def band_cluster(clean: Sample, count: int, rng: np.random.Generator) -> Sample:
    """A cluster just over the boundary, too near the centre for the filter on the whole table to cut."""
    rows, aside = rng.choice(len(clean.y), count, replace=False), _aside(clean, rng)
    along, scores = clean.x @ aside, clean.score(clean.x)
    host = np.flatnonzero((scores > 0) & (abs(along - 1.6) < 0.2))
    host = rng.choice(host[np.argsort(scores[host])[: 1 + len(host) // 15]], count)
    return _replaced(clean, rows, clean.x[host], -1.0)


def under_the_level(clean: Sample, count: int, rng: np.random.Generator) -> Sample:
    """Rows pushed along one direction until its variance is just short of the filter's stopping level."""
    rows, aside = rng.choice(len(clean.y), count, replace=False), _aside(clean, rng)
    reach = np.sqrt(1 + 0.8 * clean_excess(*clean.x.shape) * len(clean.y) / count)
    side = rng.choice([-1.0, 1.0], count)
    return _replaced(clean, rows, clean.x[rows] + np.outer(side * reach - clean.x[rows] @ aside, aside), side)


def last_band(clean: Sample, count: int, rng: np.random.Generator) -> Sample:
    """Wrongly labelled rows added close to the boundary, all on the side that turns it one way."""
    drawn = labelled(rng.permuted(np.tile(clean.x, (3, 1)), axis=0), clean.score)
    chosen = _turning_order(drawn, rng)[: 2 * count : 2]
    return _replaced(clean, rng.choice(len(clean.y), count, replace=False), drawn.x[chosen], -drawn.y[chosen])


def wedge(clean: Sample, count: int, rng: np.random.Generator) -> Sample:
    """Labels that fit a turned concept exactly. No learner can tell which of the two is true."""
    return _flipped(clean, _turning_order(clean, rng)[:count])


def detached_wedge(clean: Sample, count: int, rng: np.random.Generator) -> Sample:
    """A wedge that starts some way from the boundary, so that the fewest mistakes are made 1.7ε from the truth."""
    return _flipped(clean, _turning_order(clean, rng)[int(0.7 * count) :][:count])


def thinned_wedge(clean: Sample, count: int, rng: np.random.Generator) -> Sample:
    """Most of the labels in a wedge of 1.7ε, so that its far edge fits better than the true boundary."""
    return _flipped(clean, rng.choice(_turning_order(clean, rng)[: int(1.7 * count)], count, replace=False))


def long_levers(clean: Sample, count: int, rng: np.random.Generator) -> Sample:
    """Labels flipped near the boundary, and only on the rows that lie far along it."""
    along = clean.x @ _aside(clean, rng)
    turn = np.where(abs(along) > 1.2, -along / clean.score(clean.x), -np.inf)
    return _flipped(clean, np.argsort(-turn)[:count])


def deep_flips(clean: Sample, count: int, rng: np.random.Generator) -> Sample:
    """The clearest rows of the smaller class get the other label, which shrinks the Chow vector the most."""
    smaller = 1 if clean.y.mean() < 0 else -1
    return _flipped(clean, np.argsort(-smaller * clean.score(clean.x))[:count])


ATTACKS = {
    attack.__name__: attack
    for attack in (
        far_cluster,
        under_the_level,
        last_band,
        band_cluster,
        wedge,
        detached_wedge,
        thinned_wedge,
        long_levers,
        deep_flips,
    )
}
