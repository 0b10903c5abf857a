"""The Chow filter: prune, then cut the tails of polynomials whose variance is too high. It never sees a label."""

from dataclasses import dataclass

import numpy as np

from chowline.chow.conformity import USUAL_TOLERANCE, check_distribution, refuse
from chowline.chow.pruning import implausible
from chowline.chow.statement import Statement
from chowline.filters.spectral import Filtered, clean_excess, spectral_filter
from chowline.matrix import Floats, Mask
from chowline_schemas.learning import LearningSpec


@dataclass(frozen=True)
class Sample:
    """A table in the stated distribution's orthonormal basis, with the filter's verdict on each row."""

    points: Floats  # (rows, basis size); the first column is all ones
    complete: Mask  # rows with no missing cell
    pruned: Mask
    filtered: Filtered  # pruned rows are not kept


def chow_filter(x: Floats, statement: Statement, spec: LearningSpec, trusted: Mask, rng: np.random.Generator) -> Sample:
    """Filter rows given in the user's units. Raises `InputError` if they plainly lack the stated distribution."""
    law, rows = statement.law, len(x)
    tolerance = max(USUAL_TOLERANCE, spec.noise_rate or 0)
    missing = np.isnan(x)
    z = statement.standardise(x, missing)
    check_distribution(z, missing, law, tolerance, rng)
    points, complete = statement.basis.at(z), ~missing.any(axis=1)
    if not spec.filter:
        return Sample(points, complete, np.zeros(rows, bool), Filtered(np.ones(rows, bool), np.zeros(rows), ()))

    pruned = implausible(z, missing, law) & ~trusted
    most = (rows - 1) // 2 if spec.noise_rate is None else int(2 * spec.noise_rate * rows)
    filtered = spectral_filter(
        points[:, 1:],
        law.tail(statement.degree),
        clean_excess(rows, points.shape[1] - 1),
        kept=~pruned,
        protected=trusted,
        most_removed=max(0, min(most, (rows - 1) // 2) - int(pruned.sum())),
    )
    # Each cut takes some clean rows too, so count only the rows that the tail bound could not explain.
    unexplained = (pruned.sum() + filtered.score[~filtered.kept].sum()) / rows
    if unexplained > tolerance + 1 / np.sqrt(rows) or not filtered.kept.any():
        refuse(law, f"the filter would remove {1 - filtered.kept.mean():.0%} of the rows", tolerance)
    return Sample(points, complete, pruned, filtered)
