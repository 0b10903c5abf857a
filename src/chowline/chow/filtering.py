"""The Chow filter: prune, then cut the tails of polynomials whose variance is too high. It never sees a label.

Departures from the paper:

- The paper: prunes by the length of the expanded row. Here: prunes by the length of the row, at a radius that loses
  0.01 clean rows a table; on the hypercube, prunes all but corners. The radius needs no ε.
- The paper: stops at a level set by ε. Here: stops at the excess that sampling gives clean data, about 2√(monomials /
  rows). ε is unknown, and the proof's constants never fire at real sizes.
- The paper: cuts where the tail is 4·Q(T) plus a term in ε. Here: cuts where the count most exceeds 2·Q(T) plus four
  standard errors, and at least 5 rows. Twice is enough for more bad than good.
- The paper: Q(T) decays exponentially in a power of T, with an unstated constant. Here: Q(T) is the tail of the worst
  polynomial in one Gaussian or exponential variable, and never over 1/T². It needs a number. This is exact for the
  Gaussian at degree 1, and otherwise checked by simulation in the tests.
- The paper: one direction a round, at the full degree. Here: up to eight directions an eigendecomposition, at degree 1,
  then 2, and so on. Fewer passes; and lower degrees have thinner tails, so they catch more.
"""

from dataclasses import dataclass

import numpy as np

from chowline.chow.conformity import USUAL_TOLERANCE, check_distribution, refuse
from chowline.chow.pruning import implausible
from chowline.chow.spectral import Filtered, clean_excess, spectral_filter
from chowline.chow.statement import Statement
from chowline.core.matrix import Floats, Mask
from chowline_schemas.learning import LearningSpec

# In a small sample, a lone long row makes a direction of its own. Lone rows are for pruning to judge.
SMALLEST_CUT = 5


@dataclass(frozen=True)
class WhitenedRows:
    """A table in the stated distribution's orthonormal basis, with the filter's verdict on each row."""

    points: Floats  # (rows, basis size); the first column is all ones
    complete: Mask  # rows with no missing cell
    trusted: Mask
    pruned: Mask
    filtered: Filtered  # pruned rows are not kept


def chow_filter(
    x: Floats, statement: Statement, spec: LearningSpec, trusted: Mask | None, rng: np.random.Generator
) -> WhitenedRows:
    """Filter rows given in the user's units. Raises `InputError` if they plainly lack the stated distribution."""
    law, rows = statement.law, len(x)
    tolerance = max(USUAL_TOLERANCE, spec.noise_rate or 0)
    trusted = np.zeros(rows, bool) if trusted is None else trusted
    missing = np.isnan(x)
    z = statement.standardise(x, missing)
    check_distribution(z, missing, law, tolerance, rng)
    points, complete = statement.basis.at(z), np.asarray(~missing.any(axis=1))
    if not spec.filter:
        return WhitenedRows(
            points, complete, trusted, np.zeros(rows, bool), Filtered(np.ones(rows, bool), np.zeros(rows), ())
        )

    pruned = implausible(z, missing, law, rows) & ~trusted
    most = min((rows - 1) // 2, rows if spec.noise_rate is None else int(2 * spec.noise_rate * rows))
    filtered = Filtered(~pruned, pruned.astype(float), ())
    # A polynomial of lower degree has a thinner tail, so each degree in turn catches rows that the next would pass.
    for degree in range(1, statement.degree + 1):
        size = sum(len(term) <= degree for term in statement.basis.terms)
        step = spectral_filter(
            points[:, 1:size],
            law.tail(degree),
            clean_excess(rows, size - 1),
            kept=filtered.kept,
            protected=trusted,
            smallest_cut=SMALLEST_CUT,
            most_removed=max(0, most - int((~filtered.kept).sum())),
        )
        filtered = Filtered(step.kept, np.maximum(filtered.score, step.score), filtered.rounds[:-1] + step.rounds)
    # Each cut takes some clean rows too, so count only the rows that the tail bound could not explain.
    unexplained = filtered.score[~filtered.kept].sum() / rows
    if unexplained > tolerance + 1 / np.sqrt(rows) or not filtered.kept.any():
        refuse(law, f"the filter would remove {1 - filtered.kept.mean():.0%} of the rows", tolerance)
    return WhitenedRows(points, complete, trusted, pruned, filtered)
