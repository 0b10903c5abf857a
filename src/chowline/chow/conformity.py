"""Does the table have the distribution that was stated?

Replacing a share ε of the rows changes the chance of any event by at most ε. So if some event's share is off by more
than corruption can explain, the statement is wrong; and no attack within that share can make it look wrong.
"""

from typing import NoReturn

import numpy as np

from chowline.chow.distributions import Gaussian, Hypercube, Law
from chowline.core.matrix import Floats, Mask
from chowline.errors import InputError

USUAL_TOLERANCE = 0.25  # the corrupted share to allow for, unless `noise_rate` is higher
SAMPLE_ROWS = 2000
BINS = 34  # a quarter wide, with ±1 in the middle of one; the two outermost are unbounded
EDGES = np.concatenate([[-1e9], np.arange(BINS - 1) / 4 - 4.125, [1e9]])


def check_distribution(z: Floats, missing: Mask, law: Law, tolerance: float, rng: np.random.Generator) -> None:
    """Raise `InputError` if more than `tolerance` of the rows, in standard position, would have to be corrupted."""
    chosen = rng.choice(len(z), min(len(z), SAMPLE_ROWS), replace=False)
    z, missing = z[chosen], missing[chosen]
    shares, sure = _misplaced(_bins(z), ~missing, law)
    if sure.max() > tolerance:
        column = int(sure.argmax())
        refuse(
            law,
            f"{shares[column]:.0%} of the values in feature column {column + 1} (counting from 1) are out of place",
            tolerance,
        )
    z = z[~missing.any(axis=1)]
    if len(z) < 100 or isinstance(law, Hypercube):
        return

    # What to look for is chosen on one half and measured on the other, so that chance cannot supply the evidence.
    first, second = np.array_split(z, 2)
    tamed = first.clip(-4, 4)
    axes = np.linalg.eigh(tamed.T @ tamed)[1][:, [0, -1]]
    shares, sure = _misplaced(_bins(second @ axes), np.ones((len(second), 2), bool), law)
    if sure.max() > tolerance:
        refuse(law, f"{shares.max():.0%} of the rows are out of place along one combination of the columns", tolerance)
    if isinstance(law, Gaussian):
        share = _told_apart(first, second, rng)
        if share > tolerance + 3 / np.sqrt(len(second)):
            refuse(law, f"{share:.0%} of the rows can be told from Gaussian ones by their columns' shapes", tolerance)


def refuse(law: Law, evidence: str, tolerance: float) -> NoReturn:
    raise InputError(
        f"The data is not {law.title} with the stated mean and covariance (0 and the identity, unless given): "
        f"{evidence}, and corruption can explain at most {tolerance:.0%}. Give the right `mean` and `covariance`, "
        "or leave `distribution` as `unknown`."
    )


def _bins(z: Floats) -> np.ndarray:
    return (4 * (z - np.float32(EDGES[1])) + 1).clip(0, BINS - 1).astype(np.intp)


def _counts(bins: np.ndarray, seen: Mask) -> Floats:
    """A histogram for each column, as (columns, bins)."""
    width = bins.shape[1]
    return np.bincount((bins + BINS * np.arange(width))[seen], minlength=BINS * width).reshape(width, BINS) * 1.0


def _misplaced(bins: np.ndarray, seen: Mask, law: Law) -> tuple[Floats, Floats]:
    """For each column, the share that the law has no room for; and the same less what sampling could add."""
    counts = _counts(bins, seen)
    rows = np.maximum(counts.sum(axis=1), 1)
    shares = np.maximum(counts / rows[:, None] - law.ceiling(EDGES), 0).sum(axis=1)
    return shares, shares - 3.5 / np.sqrt(rows)


def _told_apart(first: Floats, second: Floats, rng: np.random.Generator) -> float:
    """How well naive Bayes separates the rows from Gaussian ones: small faults in many columns add up."""
    expected = len(first) * Gaussian().ceiling(EDGES)
    evidence = np.log((_counts(_bins(first), np.ones(first.shape, bool)) + 5) / (expected + 5))
    columns = np.arange(first.shape[1])
    real, drawn = (
        np.sort(evidence[columns, _bins(rows)].sum(axis=1))
        for rows in (second, rng.standard_normal(second.shape, np.float32))
    )
    return float(np.max(np.searchsorted(drawn, real) - np.arange(len(real))) / len(real))
