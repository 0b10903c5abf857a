"""The one test of a far value. It reads a column's tail, and nothing else of the table.

Sort the distances from the median, the largest first. In a tail of index γ, k·log(d_k / d_k+1) is exponential with mean
γ for every k (Rényi, 1953), so a sum of these has a gamma law. A step that no tail would take cuts off all beyond it.

γ is estimated from the 30 values further in, and held between 0.15 and 1. Values are far if they lie beyond:

- a step that passes 9γ and a ratio of 10. For more than a few values, which may be a second mode, the ratio must grow
  with the fourth power of their number, up to 10,000; or
- a ladder of values that each outweigh, in squares, all below them, if it climbs a hundredfold and is as unlikely.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import gammaincc

from chowline.core.matrix import Floats, Ints, Mask

SURPRISE = 9.0  # minus the log of the chance that an honest tail takes such a step
LEAST_STEP = 2.0  # the ratio of two neighbouring distances that leaves a gap
WIDE_STEP = 10.0  # the ratio that cuts off a few values
HANDFUL = 10  # are few, or more in a long table, and fewer in a short one
WIDEST_STEP = 1e4  # more values may be a second mode, so their step must be wider, up to this
MOST_BROKEN = 0.3  # a larger group is part of the data
MOST_CODES = 3
INDEX_RANGE = (0.15, 1.0)  # from a normal law's, to that past which a tail has no mean to predict
INDEX_VALUES = 30
SURVEYED_ROWS = 5000
LARGEST = 1e150  # sums of squares of such distances are still finite


@dataclass(frozen=True)
class Tail:
    centre: float
    distances: Floats  # those above 0, the largest first
    rows: int
    safe: float = 0.0  # no value within this distance is cut off

    @classmethod
    def of(cls, values: Floats, centre: float | None = None, safe: float = 0.0) -> "Tail":
        """Blanks are ignored. Unless `centre` is given, it is the median."""
        values = values[~np.isnan(values)].astype(float).clip(-LARGEST, LARGEST)
        if centre is None:
            centre = float(np.partition(values, len(values) // 2)[len(values) // 2]) if len(values) else 0.0
        distances = abs(values - centre)
        return cls(centre, np.sort(distances[distances > 0])[::-1], len(values), safe)

    def gaps(self, surprise: float = SURPRISE) -> Iterator[int]:
        """For each gap that the tail cannot explain, from the outermost in, how many values lie beyond it."""
        outside = 0  # values past one gap are no part of the tail in which the next is judged
        for k in self._steps().tolist():
            if self.without(outside)._is_unlikely(k - outside, k - outside, surprise):
                outside = k
                yield k

    def far(self) -> int:
        """How many values lie where neither a long tail nor a second mode would put them."""
        cut = 0
        for k in self.gaps():
            if self.ratio(k) > min(WIDE_STEP * max((k - cut) / max(self._few, 1), 1) ** 4, WIDEST_STEP):
                cut = k
        while rungs := self.without(cut)._ladder():
            cut += rungs
        return cut

    def ratio(self, k: int) -> float:
        return float(self.distances[k - 1]) / float(self.distances[k])

    def reach(self, k: int) -> float:
        """A distance in the gap that has k values beyond it. For none, where one more value would be far."""
        if not len(self.distances):
            return np.inf
        ratio = min(self.ratio(k) ** 0.5, WIDE_STEP) if k else max(np.exp(SURPRISE * self._index(0)), WIDE_STEP)
        return max(float(self.distances[k] * ratio), self.safe)

    def beyond(self, values: Floats, reach: float) -> Mask:
        values = values.astype(float, copy=False).clip(-LARGEST, LARGEST)
        return np.asarray(abs(values - self.centre) > reach)

    def heaviest(self) -> float:
        """The distance past which a few values each outweigh, in squares, all that lie nearer the centre."""
        dominant = self._dominant()
        return float(self._inside()[dominant[-1] - 1]) if len(dominant) else np.inf

    @property
    def _few(self) -> int:
        return min(max(self.rows // 50, 3), max(HANDFUL, int(self.rows**0.5 / 4)), len(self.distances) // 3)

    def without(self, k: int) -> "Tail":
        return replace(self, distances=self.distances[k:], rows=self.rows - k)

    def _steps(self) -> Ints:
        """The ranks after which the distances shrink by `LEAST_STEP`."""
        d = self.distances[: 1 + int(MOST_BROKEN * self.rows)]
        steps = 1 + np.flatnonzero(d[:-1] > np.maximum(LEAST_STEP * d[1:], self.safe))
        # In a column of zeros, a few small strays do not make its real amounts far.
        values = np.cumsum(d[:-1] > d[1:])[steps - 1]
        return np.asarray(steps[(steps <= 0.75 * len(self.distances)) | (values <= MOST_CODES)])

    def _inside(self) -> Floats:
        """For each of the few outermost distances, the root of the summed squares of the smaller ones."""
        outer, inner = np.split(self.distances, [self._few])
        bulk = inner[0] * np.linalg.norm(inner / inner[0])
        return np.asarray(np.hypot.accumulate(np.append(bulk, outer[::-1]))[-2::-1])

    def _dominant(self) -> Ints:
        return 1 + np.flatnonzero(self.distances[: self._few] > self._inside()) if self._few else np.arange(0)

    def _ladder(self) -> int:
        """How many values climb, each outweighing all below it, to a height that no tail reaches."""
        rungs = [k for k in self._dominant().tolist() if self.distances[0] / WIDE_STEP**2 > self.distances[k]]
        return max((k for k in rungs if self.distances[k - 1] > self.safe and self._is_unlikely(1, k)), default=0)

    def _index(self, k: int) -> float:
        """Hill's estimate from the values just inside the outermost k, and one more at the greatest index."""
        logs = np.log(self.distances[k:][: 1 + np.clip((len(self.distances) - k) // 4, 2, INDEX_VALUES)])
        return float(np.clip(((logs - logs[-1]).sum() + 1) / len(logs), *INDEX_RANGE))

    def _is_unlikely(self, first: int, last: int, surprise: float = SURPRISE) -> bool:
        """Whether the steps after the values of these ranks are too wide for the tail inside them."""
        steps = -np.diff(np.log(self.distances[first - 1 : last + 1])) * np.arange(first, last + 1)
        return bool(gammaincc(len(steps), steps.sum() / self._index(last)) < np.exp(-surprise))


def column_tails(dense: Floats, columns: Ints, safe: Floats) -> Iterator[Tail]:
    """A long column is sorted whole only if a sample of it, with its two ends, has a step or an outweighing value."""
    sample = dense
    if len(dense) > SURVEYED_ROWS:
        sample = np.vstack([dense[:: 1 + len(dense) // SURVEYED_ROWS], np.fmin.reduce(dense), np.fmax.reduce(dense)])
    for column, least in zip(columns.tolist(), safe.tolist(), strict=True):
        tail = Tail.of(sample[:, column], safe=least)
        if sample is not dense and (len(tail.distances) < INDEX_VALUES or len(tail._steps()) or len(tail._dominant())):
            tail = Tail.of(dense[:, column], safe=least)
        yield tail
