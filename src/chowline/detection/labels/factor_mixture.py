"""Targets as a mixture of honest values and values that were multiplied by one of a few factors.

On the log scale a factor shifts the residual and keeps its spread. A power of ten also leaves zeros at the end of the
number. Honest residuals follow a two-piece t law, with a far broader one on each side, so that a long tail or a second
mode is not mistaken for a shift.
"""

from dataclasses import dataclass, replace

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask

TAIL = 5.0  # degrees of freedom
BROAD = np.array([-8.0, -3.0, 3.0, 8.0])  # the broad laws' scales, in the usual one's, and their sides
FINEST = 0.003
ROUNDS = 12
MOST_ZEROS = 5
SIZES_A_DECADE = 3  # values of one size share their habits of rounding
SURELY_HONEST = 0.02
PRIOR_ROWS = 3.0
RAREST = 1e-4
ROUNDER, STRAY_ROUNDING = 1.2, 0.02


@dataclass(frozen=True)
class FactorMixture:
    factors: Floats
    shares: Floats  # of the usual law, the broad ones, and each factor
    centre: float
    scales: Floats  # below the centre, and above
    step: float  # the unit of the target's last digit; 0 if it has none
    smallest: float  # the size at which the first row of `zeros` starts
    zeros: Floats  # sizes × counts: how many zeros honest values end in
    largest: float = np.inf  # the size of the largest values that are surely honest

    @classmethod
    def fit(
        cls, y: Floats, residuals: Floats, factors: Floats, any_rounding: bool = False
    ) -> tuple["FactorMixture", float]:
        """By expectation-maximisation. Also the log-likelihood. `residuals` are those of log|y|."""
        sizes, centre = _sizes(y), float(np.median(residuals))
        scale = max(1.3 * float(np.median(abs(residuals - centre))), FINEST)
        shares = np.concatenate([[1], np.full(len(BROAD) + len(factors), 0.01)])
        bins = int(np.ptp(sizes)) + 1
        law = cls(factors, shares / shares.sum(), centre, np.full(2, scale), _step(y), sizes.min(), np.ones((bins, 1)))
        places, honest = law._places(y), np.ones(len(y))
        for _ in range(ROUNDS):
            habits = _habits(*places, honest, bins)
            law = replace(law, zeros=habits if any_rounding else _no_rounder(habits))
            densities = law._densities(residuals, *places)
            parts = densities / densities.sum(axis=0)
            honest = parts[: 1 + len(BROAD)].sum(axis=0)
            law = law._refitted(residuals, parts)
        return law, float(np.log(densities.sum(axis=0)).sum())

    def posteriors(self, y: Floats, residuals: Floats) -> Floats:
        """Factors × rows."""
        originals = abs(y) / np.append(np.ones(1 + len(BROAD)), self.factors)[:, None]
        densities = (
            self._densities(residuals, *self._places(y)) / np.maximum(originals / self.largest, 1).clip(max=1e6) ** 4
        )
        return np.asarray(densities[1 + len(BROAD) :] / densities.sum(axis=0))

    def bounded(self, y: Floats, residuals: Floats) -> "FactorMixture":
        """Once slips are known to exist, a value far past all the surely honest ones is likelier one of them."""
        sure = np.sort(abs(y[self.posteriors(y, residuals).sum(axis=0) < SURELY_HONEST]))
        return replace(self, largest=float(sure[-2])) if len(sure) > 1 else self

    def is_traced(self, posteriors: Floats) -> bool:
        """Whether most slips left zeros in the digits. Without those, a true second mode gives the very same table."""
        is_power = (self.factors > 1) & np.isclose(np.log10(self.factors) % 1, 0)
        return bool(self.step and posteriors[is_power].sum() > posteriors.sum() / 2)

    def gain_of_a_mode(self, y: Floats, residuals: Floats) -> float:
        """How much likelier the slips' rows are as a mode with a place, a spread and a rounding of its own."""
        sizes, zeros = self._places(y)
        densities = self._densities(residuals, sizes, zeros)
        honest, own = (part.sum(axis=0) for part in np.split(densities, [1 + len(BROAD)]))
        as_slips, share = np.log(honest + own).sum(), self.shares[1 + len(BROAD) :].sum()
        tails = np.ones(len(y))
        for _ in range(ROUNDS):
            weights = own / (honest + own) + 1e-12
            away = residuals - np.average(residuals, weights=weights * tails)
            scale = max(np.sqrt(np.average(tails * away**2, weights=weights)), FINEST)
            tails = (TAIL + 1) / (TAIL + (away / scale) ** 2)
            digits = np.bincount(zeros, weights)[zeros] / weights.sum()
            honest *= (1 - weights.mean()) / (1 - share)
            own = (share := weights.mean()) * _two_piece(away, np.full(2, scale)) * digits
        return float(np.log(honest + own).sum() - as_slips)

    def _places(self, y: Floats) -> tuple[Floats, Ints]:
        """Each value's size in steps, and its count of final zeros."""
        zeros = np.zeros(len(y), np.intp)
        for power in range(1, MOST_ZEROS + 1) if self.step else ():
            zeros += _is_multiple(y, self.step * 10**power)
        return _sizes(y) - self.smallest, zeros

    def _densities(self, residuals: Floats, sizes: Floats, zeros: Ints) -> Floats:
        at_least = self.zeros[:, ::-1].cumsum(axis=1)[:, ::-1]

        def habit(size: Floats, counts: Ints) -> Floats:
            at = size.astype(np.intp).clip(0, len(self.zeros) - 1), counts.clip(0, self.zeros.shape[1] - 1)
            return np.asarray(np.where(zeros == MOST_ZEROS, at_least[at], self.zeros[at]))  # the count stops there

        away, as_written = residuals - self.centre, habit(sizes, zeros)
        parts = [_two_piece(away, self.scales) * as_written]
        for width in BROAD * self.scales.mean():
            parts.append((away * width > 0) * _two_piece(away, np.full(2, abs(width))) * 2 * as_written)
        for factor in self.factors.tolist():
            # A converted value is rounded as the others are, or its last digits are any.
            digits = (as_written + 0.9 * 0.1**zeros) / 2 if self.step else as_written
            power = round(np.log10(factor))
            if self.step and np.isclose(factor, 10.0**power):
                moved = habit(sizes - power * SIZES_A_DECADE, zeros - power) * (zeros >= power)
                digits = moved if power > 0 else (moved + as_written) / 2  # small digits may have been rounded away
            parts.append(_two_piece(away - np.log(factor), self.scales) * digits)
        return np.asarray(np.array(parts) * self.shares[:, None] + 1e-300)

    def _refitted(self, residuals: Floats, parts: Floats) -> "FactorMixture":
        away = residuals - self.centre - np.log(np.append(1, self.factors))[:, None]
        counted, above = np.delete(parts, 1 + np.arange(len(BROAD)), axis=0), away > 0
        scale = self.scales[above.astype(np.intp)]
        weights = counted * (TAIL + 1) / (TAIL + (away / scale) ** 2)
        roots = np.cbrt([np.sum(weights * away**2, where=side) for side in (~above, above)])
        scales = np.maximum(roots * np.sqrt(roots.sum() / (counted.sum() + 1e-9)), FINEST)
        centre = self.centre + float(np.sum(weights * away / scale**2) / (np.sum(weights / scale**2) + 1e-9))
        return replace(self, shares=parts.mean(axis=1), centre=centre, scales=scales)


def _two_piece(away: Floats, scales: Floats) -> Floats:
    """Up to a constant that all the parts share."""
    base = 1 + np.square(away / np.where(away > 0, scales[1], scales[0])) / TAIL
    return np.asarray(1 / (base * base * base * scales.sum()))  # to the power of -(TAIL + 1) / 2, many times sooner


def _habits(sizes: Floats, zeros: Ints, honest: Floats, bins: int) -> Floats:
    """Large values are often rounded. A size with few rows takes after the one below."""
    counts = np.zeros((bins, MOST_ZEROS + 1))
    np.add.at(counts, (sizes.astype(np.intp).clip(0, bins - 1), zeros), honest)
    below = (counts.sum(axis=0) + 0.1) / (counts.sum(axis=0) + 0.1).sum()
    for row in counts:
        below = row[:] = (row + PRIOR_ROWS * below) / (row.sum() + PRIOR_ROWS)
    return np.maximum(counts, RAREST)


def _no_rounder(habits: Floats) -> Floats:
    """Large values are seldom written to fewer significant digits than small ones."""
    at_least = habits[:, ::-1].cumsum(axis=1)[:, ::-1]
    for size in range(SIZES_A_DECADE, len(habits)):
        allowed = ROUNDER * at_least[size - SIZES_A_DECADE, :-1] + STRAY_ROUNDING
        at_least[size, 1:] = np.minimum(at_least[size, 1:], allowed)
    return np.maximum(-np.diff(at_least, axis=1, append=0), np.minimum(habits, STRAY_ROUNDING))


def _sizes(y: Floats) -> Floats:
    """They change at each power of ten, as the zeros do in a column with a fixed count of significant digits."""
    return np.asarray(np.floor(np.log10(abs(y)) * SIZES_A_DECADE + 1e-9))


def _step(y: Floats) -> float:
    return next((step for step in 10.0 ** np.arange(0, -7, -1) if _is_multiple(y, step).mean() > 0.97), 0.0)


def _is_multiple(y: Floats, step: float) -> Mask:
    """Allowing for values that were once stored in single precision."""
    steps = y / step
    return np.asarray(abs(steps - steps.round()) < np.minimum(1e-7 * abs(steps), 0.1))
