"""How large a row's residual is likely to be: a ridge regression of its logarithm on the prediction and the columns."""

from dataclasses import dataclass, replace

import numpy as np

from chowline.core.matrix import Floats, Ints
from chowline.core.stored import stored

ROWS_A_KNOT = 100
MOST_KNOTS = 8
MOST_COLUMNS = 30
SCREENED_CELLS = 2_000_000
REACH = 3.0  # in deviations; a further cell says no more
RIDGE = 5.0
SMALLEST_SIZE = 0.2  # of the mean residual; keeps the logarithm of an exact fit finite


@stored("spread")
@dataclass(frozen=True)
class Spread:
    knots: Floats  # of a broken line in the prediction
    columns: Ints  # of the dense matrix
    centre: Floats
    scale: Floats
    weights: Floats
    unit: float

    def sizes(self, dense: Floats, predicted: Floats) -> Floats:
        return np.asarray(self.unit * np.exp(self.terms(dense, predicted) @ self.weights))

    def terms(self, dense: Floats, predicted: Floats) -> Floats:
        hats = [np.interp(predicted, self.knots, peak) for peak in np.eye(len(self.knots))]
        return np.column_stack(
            [np.ones(len(predicted)), *hats, _column_terms(dense[:, self.columns], self.centre, self.scale)]
        )


def fit_spread(dense: Floats, predicted: Floats, residuals: Floats, weights: Floats) -> tuple[Spread, Floats]:
    """Also each row's size as the other rows predict it, so that the same rows can then calibrate."""
    unit, weights = float(np.average(abs(residuals), weights=weights)) or 1.0, weights / weights.mean()
    levels = np.linspace(0.01, 0.99, np.clip(len(residuals) // ROWS_A_KNOT, 2, MOST_KNOTS))
    none = np.empty(0)
    spread = Spread(np.unique(np.quantile(predicted, levels)), none.astype(np.intp), none, none, none, unit)
    logs = np.log(abs(residuals) / unit + SMALLEST_SIZE)
    _, left_out = _ridge(spread.terms(dense, predicted), logs, weights)
    spread = _with_telling_columns(spread, dense, (logs - left_out) * weights)
    terms = spread.terms(dense, predicted)
    _, left_out = _ridge(terms, logs, weights)
    # The floor hides how quiet the quietest rows are, so fit once more with a floor that follows each row's size.
    coefficients, left_out = _ridge(terms, np.log(abs(residuals) / unit + SMALLEST_SIZE * np.exp(left_out)), weights)
    return replace(spread, weights=coefficients), unit * np.exp(left_out)


def _with_telling_columns(spread: Spread, dense: Floats, unexplained: Floats) -> Spread:
    """Those more correlated with what is unexplained than the best of as many columns of noise would be."""
    step = 1 + dense.size // SCREENED_CELLS
    cells, unexplained = dense[::step], unexplained[::step]
    with np.errstate(all="ignore"):  # an empty, constant or overflowing column tells nothing
        known = (~np.isnan(cells)).sum(axis=0)
        centre = np.nansum(cells, axis=0) / known
        scale = np.sqrt(np.nansum((cells - centre) ** 2, axis=0) / known)
        terms = _column_terms(cells, centre, scale)
        terms -= terms.mean(axis=0)
        z = abs(unexplained @ terms) / np.sqrt(unexplained**2 @ terms**2 + 1e-9)
    strength = z.reshape(2, -1).max(axis=0)
    best = np.argsort(-strength, kind="stable")[:MOST_COLUMNS]
    columns = best[strength[best] > np.sqrt(2 * np.log(2 * len(z) + 2))]
    return replace(spread, columns=columns, centre=centre[columns], scale=scale[columns])


def _column_terms(cells: Floats, centre: Floats, scale: Floats) -> Floats:
    """Each column, and then its distance from the centre."""
    with np.errstate(over="ignore"):
        standard = np.nan_to_num((cells - centre) / scale).clip(-REACH, REACH)
    return np.hstack([standard, abs(standard)])


def _ridge(terms: Floats, y: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The coefficients, and each row's fitted value had it been left out. The first term is not penalised."""
    weighted = terms * weights[:, None]
    inverse = np.linalg.inv(weighted.T @ terms + RIDGE * np.diag(np.arange(terms.shape[1]) > 0))
    coefficients = inverse @ (y @ weighted)
    leverage = ((terms @ inverse) * weighted).sum(axis=1)
    return coefficients, y - (y - terms @ coefficients) / (1 - leverage)
