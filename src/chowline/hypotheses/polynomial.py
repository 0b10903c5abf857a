"""Polynomials: a linear map over the monomials of the dense columns."""

from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement
from math import comb
from typing import TypeAlias

import numpy as np

from chowline.core.matrix import Floats, Matrix
from chowline.core.stored import stored
from chowline.errors import LimitError
from chowline.hypotheses.linear import Linear

Terms: TypeAlias = tuple[tuple[int, ...], ...]  # each monomial's columns, ascending, with repeats for powers

MOST_TERMS = 3000  # fitting takes terms² memory and rows × terms² time
MOST_CELLS = 500_000_000  # rows × terms: 2 GB as float32
BLOCK_CELLS = 1 << 20


@stored("polynomial")
@dataclass(frozen=True)
class Polynomial:
    terms: Terms  # without the constant, which is the inner bias
    inner: Linear  # over the terms, then the sparse columns

    def scores(self, x: Matrix) -> Floats:
        scores = np.empty((len(x), len(self.inner.bias)))
        step = max(256, BLOCK_CELLS // max(1, len(self.terms)))
        for start in range(0, len(x), step):
            block = x[start : start + step]
            # Above degree 4, a far-out cell's power times its weight can overflow float32.
            dense = block.dense.astype(float) if self.terms and len(self.terms[-1]) > 4 else block.dense
            scores[start : start + step] = self.inner.scores(Matrix(expand(dense, self.terms), block.sparse))
        return scores


def terms(width: int, degree: int, *, multilinear: bool = False) -> Terms:
    """The monomials of degree 1 to `degree`, lowest degree first. `multilinear` leaves out powers."""
    choose = combinations if multilinear else combinations_with_replacement
    return tuple(term for size in range(1, degree + 1) for term in choose(range(width), size))


def expand(dense: Floats, terms: Terms) -> Floats:
    """Each row's monomials, as (rows, terms) in the type of `dense`. The empty term is the constant."""
    columns = np.ascontiguousarray(dense.T)
    expanded = np.empty((len(terms), len(dense)), dense.dtype)
    done: dict[tuple[int, ...], Floats] = {}
    for values, term in zip(expanded, terms, strict=True):
        if term and term[:-1] in done:
            np.multiply(done[term[:-1]], columns[term[-1]], out=values)
        else:
            np.prod(columns[list(term)], axis=0, out=values)
        done[term] = values
    return expanded.T


def check_size(rows: int, width: int, degree: int, *, multilinear: bool = False) -> None:
    """Refuse a basis that is too large, without building it."""
    size = sum(comb(width, k) for k in range(degree + 1)) if multilinear else comb(width + degree, degree)
    basis = f"A degree-{degree} basis over {width:,} columns has {size:,} monomials"
    advice = "lower `degree` or leave out columns" if degree > 1 else "leave out columns"
    if size > MOST_TERMS:
        raise LimitError(f"{basis}, and the limit is {MOST_TERMS:,}; {advice}.")
    if degree > 1 and rows * size > MOST_CELLS:
        raise LimitError(
            f"{basis}, or {rows * size:,} numbers for {rows:,} rows, and the limit is {MOST_CELLS:,}; "
            f"use fewer rows, {advice}."
        )
