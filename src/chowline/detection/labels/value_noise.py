"""Wrong target values: honest residuals follow a long-tailed law, and corrupt ones fall anywhere."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import gammaln

from chowline.core.matrix import Floats, Ints, Mask, Matrix
from chowline.detection.labels.noise import Weighing
from chowline.detection.labels.warp import Warp
from chowline.losses.squared import Squared
from chowline.selection.target_scale import TargetScale

ROUNDS = 3
FLAT_CONTRADICTION = 3.0  # in scale units
BREAKDOWN = 0.35  # the largest share of the values that can be found wrong
COMMON_VALUE = 0.3  # a value with this share of the rows, such as no claim, is an outcome of its own
TAIL_EVIDENCE = 300  # a few rows cannot show that a long tail is genuine, so their law is nearer the normal
ROWS_A_BIN = 100
BINS = 8
MOST_PATTERNS, FEWEST_ALIKE = 8, 10
TAIL_STEP = 1.2  # the ratio between the edges of a bin of depths
APART = 0.4  # the share of rows that a tail must leave unexplained


@dataclass(frozen=True)
class Strictness:
    tail: float  # degrees of freedom of the honest residuals' t law
    finest: float  # the least scale, in units of the target's spread
    widest: float  # a bin's scale over the median bin's; with no cap, a bin of poison would pass as merely noisy
    readiness: float  # multiplies the odds of corruption


SUSPECTING = Strictness(tail=8, finest=0.06, widest=1.3, readiness=3)
CONVICTING = Strictness(tail=4, finest=1e-4, widest=2, readiness=1)


@dataclass(frozen=True)
class ValueNoise:
    y: Floats
    scale: TargetScale
    warp: Warp
    judged: Mask
    gaps: Ints  # rows that have the same cells blank share a number, and 0 is for none
    finest: float  # residuals are never known more finely than the target is written
    strictness: Strictness
    loss = Squared()

    @classmethod
    def of(cls, y: Floats, x: Matrix | None = None) -> "ValueNoise":
        gaps = np.zeros(len(y), np.intp) if x is None else _blank_patterns(x)
        scale = TargetScale.of_median(y)
        y = scale.standardised(y)
        values, counts = np.unique(y, return_counts=True)
        judged = y != values[counts.argmax()] if counts.max() > COMMON_VALUE * len(y) else np.ones(len(y), bool)
        warp = Warp.of(y[judged] if judged.any() else y)
        steps = np.diff(warp(values))
        return cls(warp(y), scale, warp, judged, gaps, float(np.median(steps)) / 3 if len(steps) else 0, SUSPECTING)

    def groups(self) -> Ints:
        return np.unique(self.y > np.median(self.y), return_inverse=True)[1]

    def __getitem__(self, rows: Ints) -> "ValueNoise":
        return replace(self, y=self.y[rows], judged=self.judged[rows], gaps=self.gaps[rows])

    def unremarkable(self, scores: Floats) -> Mask:
        return np.zeros(len(scores), bool)  # any row's value can be moved far

    def final(self) -> "ValueNoise":
        return replace(self, strictness=CONVICTING)

    def from_model(self, scores: Floats) -> Floats:
        return self.warp(self.scale.standardised(scores))

    def expected(self, scores: Floats) -> Floats:
        return self.scale.restored(self.warp.inverse(scores[:, 0].astype(float)))

    def judge(self, scores: Floats, doubt: Floats, inverse_temperature: float = 1.0) -> Weighing:
        predicted, finest = scores[:, 0].astype(float), max(self.finest, self.strictness.finest)
        tail = self.strictness.tail + TAIL_EVIDENCE / len(predicted)
        size, bins = abs(self.y - predicted), _Bins(predicted)
        # A corrupt value is some other value of the target, or the true one plus a large error.
        anywhere = self.strictness.readiness * self.judged * _student(np.minimum(abs(self.y), size) / 1.5, 1.0) / 1.5
        counted, widening = self.judged * (1 - doubt) + 1e-9, self._widening(size)
        size = size / widening
        typical = np.quantile(size, 0.5, weights=counted, method="inverted_cdf")
        if self.judged.any():  # or a fit could shrink onto a minority that it fits exactly, and find the rest wrong
            finest = max(finest, np.quantile(size[self.judged], 1 - BREAKDOWN) / (FLAT_CONTRADICTION - 1))
        scale = np.full(len(size), max(finest, 1.35 * typical))
        rate = np.full(len(size), np.clip(doubt.mean(), 0.02, 0.2))
        for _ in range(ROUNDS):
            variances = bins.means((tail + 1) / (tail + (size / scale) ** 2) * size**2, counted)
            variances = np.minimum(variances, self.strictness.widest**2 * np.median(variances))
            scale = np.maximum(np.sqrt(bins.spread(variances)), finest)
            far = size / scale
            corrupt = rate * anywhere * np.clip(far - FLAT_CONTRADICTION + 1, 0, 1)
            bad = corrupt / (corrupt + (1 - rate) * _student(far, tail) / (scale * widening) + 1e-300)
            counted = self.judged * (1 - bad) + 1e-9
            rate = bins.spread(bins.means(bad, self.judged + 1e-9)).clip(1e-3, 0.8)
        return Weighing(bad, self.judged * far / FLAT_CONTRADICTION, counted * tail / (tail + far**2))

    def _widening(self, size: Floats) -> Floats:
        """A value is harder to predict without a cell that bears on it, so each pattern of blanks has its own scale."""
        sizes = np.bincount(self.gaps[self.judged], minlength=self.gaps.max() + 1)
        if len(patterns := np.flatnonzero(sizes >= FEWEST_ALIKE)) < 2:
            return np.ones(len(size))
        typical = np.array([np.median(size[self.judged & (self.gaps == each)]) for each in patterns]) + self.finest
        factors = np.ones(len(sizes))
        factors[patterns] = np.maximum(typical / (typical[0] + 1e-12), 1)
        return factors[self.gaps]

    def confirm(self, scores: Floats, weighing: Weighing) -> Floats:
        apart = np.zeros(len(self.y))
        for side in (self.y > scores[:, 0], self.y < scores[:, 0]):
            apart[side] = _beyond_the_tail(weighing.depth[side])
        return np.asarray(weighing.bad * (0.3 + 0.7 * np.clip((apart - APART) / 0.3, 0, 1)))


def _blank_patterns(x: Matrix) -> Ints:
    """The commonest patterns have a number each, and the others share one."""
    blank = np.isnan(x.dense)
    blank = blank[:, blank.any(axis=0)]
    _, patterns, sizes = np.unique(Matrix(blank * 1.0).row_hashes(), return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    return np.asarray(blank.any(axis=1) * (1 + np.minimum(ranks, MOST_PATTERNS))[patterns])


def _beyond_the_tail(depth: Floats) -> Floats:
    """Of the rows as deep as each, the share that no steadily thinning tail accounts for.

    A long tail, or a curve that the model cannot follow, leaves ever fewer rows at each greater depth. Corruption
    leaves a bump or a plateau.
    """
    steps = np.log(np.maximum(depth, 0.5) / 0.5) / np.log(TAIL_STEP)
    counts = np.convolve(np.bincount(steps.astype(np.intp), minlength=3), [0.25, 0.5, 0.25], "same") + 0.02
    thinning = TAIL_STEP ** -np.arange(len(counts))  # as slowly as a Cauchy tail
    honest = thinning * np.minimum.accumulate(counts / thinning)
    return np.asarray(1 - np.minimum.accumulate(honest / counts)[steps.astype(np.intp)])


class _Bins:
    """Rows in equal groups by their prediction: noise and corruption may both vary with it."""

    def __init__(self, predicted: Floats) -> None:
        count = int(np.clip(len(predicted) // ROWS_A_BIN, 1, BINS))
        self.predicted, self.order = predicted, np.argsort(predicted)
        self.firsts = np.arange(count) * len(predicted) // count
        self.middles = predicted[self.order[self.firsts + len(predicted) // count // 2]]

    def means(self, values: Floats, weights: Floats) -> Floats:
        """Each bin's weighted mean, drawn towards the overall mean as if by 15 more rows."""
        sums = np.add.reduceat((values * weights)[self.order], self.firsts)
        totals = np.add.reduceat(weights[self.order], self.firsts)
        return np.asarray((sums + 15 * sums.sum() / totals.sum()) / (totals + 15))

    def spread(self, by_bin: Floats) -> Floats:
        return np.interp(self.predicted, self.middles, by_bin)


def _student(far: Floats, tail: float) -> Floats:
    peak = np.exp(gammaln((tail + 1) / 2) - gammaln(tail / 2)) / np.sqrt(tail * np.pi)
    return np.asarray(peak * (1 + far**2 / tail) ** (-(tail + 1) / 2))
