"""What the user states about the clean features, and the change of coordinates that puts them in standard position."""

from dataclasses import dataclass

import numpy as np

from chowline.chow.bases import Basis, substitution, whitening
from chowline.chow.distributions import LAWS, Gaussian, Hypercube, Law, LogConcave, gaussian_moments
from chowline.core.matrix import Floats, Mask, Matrix
from chowline.errors import InputError
from chowline.hypotheses.polynomial import Terms, expand, terms
from chowline.hypotheses.scaled import Scaling
from chowline_schemas.learning import LearningSpec

REFERENCE_ROWS_A_TERM = 10
BLOCK_ROWS = 4096


@dataclass(frozen=True)
class Statement:
    law: Law
    scaling: Scaling  # to mean 0 and variance 1
    decorrelation: Floats | None  # from there to identity covariance; None if the columns are uncorrelated
    basis: Basis

    @property
    def degree(self) -> int:
        return len(self.basis.terms[-1])

    def standardise(self, x: Floats, missing: Mask) -> Floats:
        """Rows in standard position. A missing cell takes the value that the row's other cells predict."""
        scaled = self.scaling.apply(Matrix(x)).dense
        if self.decorrelation is None:
            return scaled
        precision = self.decorrelation @ self.decorrelation.T
        for row in np.flatnonzero(missing.any(axis=1)):
            unknown = missing[row]
            scaled[row, unknown] = -np.linalg.solve(
                precision[np.ix_(unknown, unknown)], precision[unknown] @ scaled[row]
            )
        return scaled @ self.decorrelation.astype(np.float32)

    def coefficients(self, polynomials: Floats) -> Floats:
        """Polynomials given in the basis, one a row, as coefficients of the scaled columns' monomials."""
        plain = self.basis.coefficients(polynomials.astype(float))
        if self.decorrelation is None:
            return plain
        return plain @ substitution(self.basis.terms, self.decorrelation, np.zeros(len(self.decorrelation)))


def read_statement(spec: LearningSpec, width: int, degree: int, reference: Floats | None = None) -> Statement:
    """Check the stated distribution against a table's width. `reference` is a trusted sample from it."""
    law = LAWS[spec.distribution]
    monomials = ((), *terms(width, degree, multilinear=isinstance(law, Hypercube)))
    moments = None if spec.moments is None else _symmetric(spec.moments, "moments", len(monomials), "monomial")
    if reference is not None:
        _check_reference(reference, spec, width, len(monomials))
        mean, covariance = reference.mean(axis=0), np.atleast_2d(np.cov(reference, rowvar=False, bias=True))
    elif moments is not None:
        mean = moments[0, 1 : width + 1]
        covariance = moments[1 : width + 1, 1 : width + 1] - np.outer(mean, mean)
    else:
        mean, covariance = _mean_and_covariance(spec, width)

    correlated = np.count_nonzero(covariance) > np.count_nonzero(np.diag(covariance))
    if correlated and isinstance(law, Hypercube):
        raise InputError("The hypercube's columns are independent, so its `covariance` must be diagonal.")
    to_standard = whitening(covariance, "The covariance")
    scale = np.sqrt(np.diag(covariance))
    unbounded = np.full(width, np.inf)

    mixing = None
    if degree > 1 and isinstance(law, Gaussian):
        mixing = whitening(gaussian_moments(monomials, width), "The moments")
    elif degree > 1 and isinstance(law, LogConcave):
        if reference is not None:
            moments = _sample_moments((reference - mean) @ to_standard, monomials)
        elif moments is not None:
            change = substitution(monomials, to_standard, -mean @ to_standard)
            moments = change @ moments @ change.T
        else:
            raise InputError(
                f"A log-concave distribution's mean and covariance do not fix its moments of degree {2 * degree}. "
                "Give `moments` (or, to `chow_parameters`, a trusted `reference` sample), "
                "or leave `distribution` as `unknown`."
            )
        mixing = whitening(moments, "The moments")
    return Statement(
        law,
        Scaling(-unbounded, unbounded, mean, scale),
        scale[:, None] * to_standard if correlated else None,
        Basis(monomials, mixing),
    )


def _mean_and_covariance(spec: LearningSpec, width: int) -> tuple[Floats, Floats]:
    if spec.mean is not None and len(spec.mean) != width:
        raise InputError(f"`mean` has {len(spec.mean):,} entries, but the table has {width:,} feature columns.")
    mean = np.zeros(width) if spec.mean is None else np.array(spec.mean)
    if spec.covariance is None:
        return mean, np.eye(width)
    return mean, _symmetric(spec.covariance, "covariance", width, "feature column")


def _symmetric(rows: list[list[float]], name: str, size: int, unit: str) -> Floats:
    if len(rows) != size or any(len(row) != size for row in rows):
        raise InputError(f"`{name}` must have {size:,} rows of {size:,} numbers, one for each {unit}.")
    matrix = np.array(rows)
    spread = np.sqrt(abs(np.diag(matrix)))
    if (abs(matrix - matrix.T) > 1e-4 * np.outer(spread, spread)).any():
        raise InputError(f"`{name}` must be symmetric.")
    if name == "moments" and not np.isclose(matrix[0, 0], 1):
        raise InputError("`moments` must begin with the constant monomial, so its first entry must be 1.")
    return matrix


def _check_reference(reference: Floats, spec: LearningSpec, width: int, size: int) -> None:
    if spec.distribution == "hypercube":
        raise InputError("The hypercube's moments are known, so it takes no `reference`.")
    if not (spec.mean is None and spec.covariance is None and spec.moments is None):
        raise InputError("`reference` supplies the moments, so leave out `mean`, `covariance` and `moments`.")
    if reference.ndim != 2 or reference.shape[1] != width or not np.isfinite(reference).all():
        raise InputError(f"`reference` must have {width:,} columns, like `x`, and no missing or infinite cell.")
    if len(reference) < REFERENCE_ROWS_A_TERM * size:
        raise InputError(
            f"`reference` has {len(reference):,} rows; {size:,} monomials need {REFERENCE_ROWS_A_TERM * size:,}."
        )


def _sample_moments(z: Floats, monomials: Terms) -> Floats:
    total = np.zeros((len(monomials), len(monomials)))
    for start in range(0, len(z), BLOCK_ROWS):
        block = expand(z[start : start + BLOCK_ROWS], monomials)
        total += block.T @ block
    return total / len(z)
