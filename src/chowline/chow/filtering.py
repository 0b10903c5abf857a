"""The Chow filter: prune, then cut the tails of polynomials whose variance is too high. It never sees a label."""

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
