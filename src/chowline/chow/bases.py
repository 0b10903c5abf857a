"""Orthonormal polynomial bases, in which the Chow distance is the Euclidean distance."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import LinAlgError, cholesky, solve_triangular

from chowline.core.matrix import Floats
from chowline.errors import InputError
from chowline.hypotheses.polynomial import BLOCK_CELLS, Terms, expand


@dataclass(frozen=True)
class Basis:
    terms: Terms  # the monomials, the constant first
    mixing: Floats | None  # column j holds the j-th basis polynomial's coefficients; None if the monomials will do

    def at(self, z: Floats) -> Floats:
        """The basis at each row of `z`, as (rows, terms) in float32. The first column is all ones."""
        values = np.empty((len(z), len(self.terms)), np.float32)
        if len(self.terms[-1]) == 1:
            values[:, 0], values[:, 1:] = 1, z
            return values
        mixing = None if self.mixing is None else self.mixing.astype(np.float32)
        reach = 1e12 ** (1 / len(self.terms[-1]))  # keeps the squares of the monomials within float32
        step = max(1024, BLOCK_CELLS // len(self.terms))
        for start in range(0, len(z), step):
            monomials = expand(z[start : start + step].clip(-reach, reach), self.terms)
            values[start : start + step] = monomials if mixing is None else monomials @ mixing
        return values

    def coefficients(self, polynomials: Floats) -> Floats:
        """Polynomials given in this basis, one a row, as coefficients of the monomials."""
        return polynomials if self.mixing is None else polynomials @ self.mixing.T


def whitening(moments: Floats, name: str) -> Floats:
    """The triangular W with Wᵀ·moments·W = I. This is Gram-Schmidt: Gaussian moments give the Hermite basis."""
    try:
        root = cholesky(moments)
    except LinAlgError:
        root = np.zeros_like(moments)
    if not (np.diag(root) ** 2 > 1e-10 * abs(np.diag(moments))).all():
        raise InputError(
            f"{name} must be positive definite: no column may be constant or a combination of other columns."
        )
    inverse: Floats = solve_triangular(root, np.eye(len(root)))
    return inverse


def substitution(terms: Terms, matrix: Floats, shift: Floats) -> Floats:
    """The S with m(x·matrix + shift) = S·m(x), where m lists all the monomials up to some degree."""
    place = {term: index for index, term in enumerate(terms)}
    lower = [term for term in terms if len(term) < len(terms[-1])]
    times_column = np.array([[place[tuple(sorted((*term, j)))] for j in range(len(matrix))] for term in lower])
    result = np.zeros((len(terms), len(terms)))
    result[0, 0] = 1
    for row, term in zip(result[1:], terms[1:], strict=True):
        start = result[place[term[:-1]], : len(lower)]
        row[:] = np.bincount(times_column.ravel(), np.outer(start, matrix[:, term[-1]]).ravel(), len(terms))
        row[: len(lower)] += shift[term[-1]] * start
    return result
