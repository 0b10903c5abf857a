"""Robust Chow parameters: the mean of y·m(x) over the rows that the filter keeps."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from chowline.chow.filtering import chow_filter
from chowline.chow.limits import check_basis
from chowline.chow.statement import read_statement
from chowline.core.blas import steady_blas
from chowline.core.checking import checked
from chowline.core.matrix import Floats, Mask
from chowline.errors import InputError
from chowline.hypotheses.polynomial import BLOCK_CELLS, Terms, expand
from chowline_schemas.chow import FilterRound
from chowline_schemas.learning import Distribution, LearningSpec

LARGEST_CELL = 1e40  # its sixth power is still finite


@dataclass(frozen=True)
class ChowParameters:
    monomials: list[str]  # "1", "x0", "x1", "x0^2", "x0*x1", ...
    terms: Terms  # the same, as each monomial's columns
    values: Floats  # E[y·m(x)] for each monomial, in the units of `x`
    kept: Mask  # one entry a row
    rounds: tuple[FilterRound, ...]


@steady_blas()
def chow_parameters(
    x: ArrayLike,
    y: ArrayLike,
    *,
    degree: int = 1,
    distribution: Distribution = "gaussian",
    mean: ArrayLike | None = None,
    covariance: ArrayLike | None = None,
    moments: ArrayLike | None = None,
    reference: ArrayLike | None = None,
    noise_rate: float | None = None,
    filter: bool = True,
    seed: int = 0,
) -> ChowParameters:
    """Estimate E[y·m(x)] for each monomial m up to `degree`, from a sample in which some rows were replaced.

    After Diakonikolas, Kane and Stewart, "Learning Geometric Concepts with Nasty Noise".

    Args:
        x: (rows, columns), with NaN for a missing cell.
        y: (rows,) Each in [-1, 1].
        degree: The highest degree of a monomial.
        distribution: The law of the clean rows: `gaussian`, `hypercube` or `log_concave`.
        mean: (columns,) Its mean; by default 0.
        covariance: (columns, columns) Its covariance; by default the identity.
        moments: Under `log_concave`, E[m(x)·m(x)ᵀ] in place of those two.
        reference: A trusted unlabelled sample, which can stand in for all three.
        noise_rate: An upper bound on the replaced share.
        filter: False gives the plain means.
        seed: The same data, settings and seed give the same result.

    >>> x = np.random.default_rng(0).normal(size=(50_000, 2))
    >>> y = np.sign(x[:, 0])
    >>> x[:2500], y[:2500] = (-4, 0), 1
    >>> chow = chow_parameters(x, y)
    >>> chow.monomials, abs(chow.values).round(1).tolist()
    (['1', 'x0', 'x1'], [0.0, 0.8, 0.0])
    """
    rows, labels = _numbers(x, "x"), _numbers(y, "y")
    if rows.ndim != 2 or not rows.size or labels.shape != (len(rows),):
        raise InputError(
            f"`x` must be rows × columns and `y` one value a row, but their shapes are {rows.shape} and {labels.shape}."
        )
    if not (abs(labels) <= 1).all():
        row = int(np.argmin(abs(labels) <= 1))
        raise InputError(f"`y` must lie between -1 and 1, but row {row} has {labels[row]:g}.")
    if distribution == "unknown":
        raise InputError("The Chow filter needs a stated `distribution`: `gaussian`, `hypercube` or `log_concave`.")
    arrays = {"mean": mean, "covariance": covariance, "moments": moments}
    given = {name: _numbers(value, name).tolist() for name, value in arrays.items() if value is not None}
    settings = {"degree": degree, "distribution": distribution, "noise_rate": noise_rate, "filter": filter}
    spec = checked(LearningSpec, {**settings, "seed": seed, **given})
    check_basis(spec, len(rows), rows.shape[1], degree)
    trusted_sample = None if reference is None else _numbers(reference, "reference")
    statement = read_statement(spec, rows.shape[1], degree, trusted_sample)
    filtered = chow_filter(rows, statement, spec, None, np.random.default_rng(seed)).filtered
    terms = statement.basis.terms
    names = [str(name) for name in getattr(x, "columns", [f"x{column}" for column in range(rows.shape[1])])]
    values = monomial_means(rows, labels, filtered.kept, terms)
    return ChowParameters([monomial_name(term, names) for term in terms], terms, values, filtered.kept, filtered.rounds)


def monomial_means(x: Floats, y: Floats, kept: Mask, terms: Terms) -> Floats:
    """The mean of y·m(x) for each monomial, over the kept rows that have all of its cells (0 if there are none)."""
    sums, counts = np.zeros(len(terms)), np.zeros(len(terms))
    step = max(256, BLOCK_CELLS // len(terms))
    for start in range(0, len(x), step):
        chosen = start + np.flatnonzero(kept[start : start + step])
        block = x[chosen].astype(float, copy=False)
        block.clip(-LARGEST_CELL, LARGEST_CELL, out=block)
        # At degree 1 the monomials after the constant are the columns themselves.
        block = block if len(terms[-1]) == 1 else expand(block, terms[1:])
        seen = np.isfinite(block)
        counts += len(chosen)
        if not seen.all():
            block[~seen] = 0
            counts[1:] -= (~seen).sum(axis=0)
        sums += np.append(y[chosen].sum(), y[chosen] @ block)
    return sums / np.maximum(counts, 1)


def monomial_name(term: tuple[int, ...], names: list[str]) -> str:
    factors = [names[column] + (f"^{power}" if power > 1 else "") for column, power in Counter(term).items()]
    return "*".join(factors) or "1"


def _numbers(values: ArrayLike, name: str) -> Floats:
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"`{name}` must be a dense array of numbers: {error}") from error
