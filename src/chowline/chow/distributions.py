"""The distributions that the paper covers, in standard position: mean 0 and identity covariance."""

from dataclasses import dataclass
from math import factorial, prod
from typing import Protocol

import numpy as np
from numpy.polynomial.hermite_e import hermevander
from numpy.polynomial.laguerre import lagvander
from scipy.special import chdtri, ndtr

from chowline.chow.spectral import TailBound
from chowline.core.matrix import Floats
from chowline.hypotheses.polynomial import Terms

# A sum of random signs has at most this multiple of the Gaussian's tail (Bentkus and Dzindzalieva).
SIGN_SUM_FACTOR = 3.18


class Law(Protocol):
    """What the algorithms need to know about the clean rows."""

    @property
    def title(self) -> str: ...

    def tail(self, degree: int) -> TailBound:
        """Q(T) for polynomials of this degree with mean 0 and variance 1."""

    def radius(self, width: int, chance: float) -> float:
        """The length that a clean row exceeds with at most this chance."""

    def ceiling(self, edges: Floats) -> Floats:
        """The largest share of one column that can lie between each pair of neighbouring edges."""


@dataclass(frozen=True)
class Gaussian:
    title: str = "Gaussian"

    def tail(self, degree: int) -> TailBound:
        return _gaussian_tail(degree, 1.0)

    def radius(self, width: int, chance: float) -> float:
        return float(np.sqrt(chdtri(width, chance)))

    def ceiling(self, edges: Floats) -> Floats:
        return np.asarray(np.diff(ndtr(edges)))


@dataclass(frozen=True)
class Hypercube:
    title: str = "uniform on the hypercube"

    def tail(self, degree: int) -> TailBound:
        return _gaussian_tail(degree, SIGN_SUM_FACTOR)

    def radius(self, width: int, chance: float) -> float:
        return 1.1 * float(np.sqrt(width))  # the slack is for a mean and covariance that were rounded

    def ceiling(self, edges: Floats) -> Floats:
        return np.diff(np.searchsorted([-1, 1], edges)) / 2


@dataclass(frozen=True)
class LogConcave:
    """The exponential distribution stands for the family, as no member has a heavier far tail."""

    title: str = "log-concave"

    def tail(self, degree: int) -> TailBound:
        x = np.linspace(1, 60, 1200)
        return _extremal_tail(lagvander(x, degree), np.exp(1 - x))

    def radius(self, width: int, chance: float) -> float:
        return float(np.hypot(1.5 * np.sqrt(width), np.log(width / chance)))

    def ceiling(self, edges: Floats) -> Floats:
        nearest = np.maximum(0, np.maximum(edges[:-1], -edges[1:]))
        return np.asarray(np.minimum(1, np.diff(edges)) * np.minimum(1, np.exp(1 - nearest)))


LAWS: dict[str, Law] = {"gaussian": Gaussian(), "hypercube": Hypercube(), "log_concave": LogConcave()}


def gaussian_moments(terms: Terms, width: int) -> Floats:
    """E[m mᵀ] for the standard Gaussian: a product over the columns of E[x^k] = (k - 1)!!, or 0 for odd k."""
    of_power = np.array([0 if k % 2 else prod(range(1, k, 2)) for k in range(2 * len(terms[-1]) + 1)], float)
    powers = np.array([np.bincount(np.array(term, int), minlength=width) for term in terms], np.int8)
    moments = np.ones((len(terms), len(terms)))
    for power in powers.T:
        moments *= of_power[np.add.outer(power, power)]
    return moments


def _gaussian_tail(degree: int, factor: float) -> TailBound:
    x = np.linspace(0, 12, 1200)
    norms = np.sqrt([factorial(k) for k in range(degree + 1)])
    return _extremal_tail(hermevander(x, degree) / norms, 2 * factor * ndtr(-x))


def _extremal_tail(orthonormal: Floats, beyond: Floats) -> TailBound:
    """The tail of the worst polynomial in one variable, from a table of the orthonormal ones along that variable.

    By Cauchy-Schwarz no unit polynomial exceeds the length of the basis at x, so |p| ≥ T only past the first x where
    that length is T. `beyond` is the chance of lying past each x.
    """
    reach = np.maximum.accumulate(np.linalg.norm(orthonormal[:, 1:], axis=1))

    def tail(threshold: Floats) -> Floats:
        chebyshev = 1 / np.maximum(threshold, 1, dtype=float) ** 2
        bound: Floats = np.minimum(np.interp(threshold, reach, beyond), chebyshev)
        return bound

    return tail
