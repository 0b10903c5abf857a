"""Which columns may hold a second unit, and by what factor.

A factor is proposed by which values occur, since whole kilograms times 2.2046 skip over half of the whole numbers; or
by a second mode of log |x|, or of its residual, that is a copy of the main mode and that no density with one mode
explains (Grenander's estimate). Only a power of ten or one of 17 known conversions is applied, and where the two units
overlap, only if the digits tell the cells apart.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Matrix, are_first
from chowline.detection.batch import Batch
from chowline.detection.cells.bumps import Bump, find_bumps
from chowline.detection.cells.context import LABEL, MOST_MISTAKEN, Context
from chowline.detection.cells.conversions import MOST_ERRORS, TOLERANCE, known_factor, traced_factor
from chowline.detection.cells.marginal import resolution, rounding
from chowline.detection.cells.mixture import MOST_SHARE
from chowline.detection.cells.resemblance import resembles, spread_alike
from chowline.detection.cells.sample import CellSample, zero_filled

ABSURD_RATIO = 30.0  # past this factor, not even a coherent group is taken as genuine
LEAST_SHIFT = np.log(1.4)
FEWEST_SUSPECT_VALUES = 4  # among the suspects; one or two round values are a habit or a code
FEWEST_ESTIMATED, FEWEST_DISPUTED = 10, 25  # the same, for a factor that is no known conversion
LEAST_COVERED = 0.85  # of the values, by the two modes
MOST_DRIFT = 0.25  # of the shift, once the other columns are allowed for
STRICT_TOLERANCE = 0.03  # of `resembles`, for a factor that is no known conversion
FIRST_SHARE = 0.1
MOST_SPREADS = 4.0  # a logarithm further than this from its column's median is clipped for the regression
LEAST_LANDING = 0.8  # of the rate at which right values repeat
FACTORS_TRIED = 401
MOST_LANDED = 100
LEAST_EXPLAINED = 0.25  # of a column's variance, for the row to vouch for a factor


@dataclass(frozen=True)
class Candidate:
    place: int  # among the sample's measurements
    factor: float
    start: Floats  # a first guess at each row's chance
    traced: bool
    certain: bool  # otherwise a true second kind of row would look the same

    @property
    def key(self) -> tuple[int, int]:
        return self.place, round(np.log(self.factor) / LEAST_SHIFT)


def find_candidates(batch: Batch, sample: CellSample, rng: np.random.Generator) -> Iterator[Candidate]:
    """The surest first: a trace in which values occur, a second mode of the logarithm, and one of its residual."""
    if not sample.measurements:
        return
    cells = sample.cells[:, : sample.measurements].T
    for place, values in enumerate(cells):
        if factor := traced_factor(values):
            yield Candidate(place, factor, np.full(len(values), FIRST_SHARE), traced=True, certain=True)
    logs = np.transpose([_centred_logs(values, rng) for values in cells])
    records = Matrix(np.column_stack([sample.cells, sample.y])).row_hashes()
    logs[~are_first(records)] = np.nan  # a few records, each copied often, would make a mode
    reach = MOST_SPREADS * abs(zero_filled(logs)).sum(axis=0) / (1 + (~np.isnan(logs)).sum(axis=0))
    clipped = np.clip(logs, -reach, reach)
    # Near zero a logarithm is all noise, so the residuals of a column that changes sign are not searched.
    one_sign = np.flatnonzero(~((cells < 0).any(axis=1) & (cells > 0).any(axis=1)))
    for offsets, places in ((logs, range(len(cells))), (logs - clipped + sample.residuals(clipped), one_sign.tolist())):
        for place in places:
            for bump in find_bumps(offsets[:, place], LEAST_SHIFT):
                if found := _judged(batch, sample, place, logs[:, place], bump):
                    yield found


def _centred_logs(values: Floats, rng: np.random.Generator) -> Floats:
    """Spread over their rounding, so that small whole numbers make no modes of their own. Zero has no unit."""
    sizes = np.where(values == 0, np.nan, abs(values))
    present = np.sort(sizes[~np.isnan(sizes)])
    if not len(present):
        return sizes
    spread = np.minimum(resolution(present) / sizes, 1) * rng.uniform(-0.5, 0.5, len(sizes))
    return np.asarray(np.log(sizes) + np.log1p(spread) - np.log(present[len(present) // 2]))


def _judged(batch: Batch, sample: CellSample, place: int, logs: Floats, bump: Bump) -> Candidate | None:
    """A mistake leaves a shifted copy of the right values, in rows that are otherwise like any."""
    inside, main, values = bump.inside, bump.main, sample.cells[:, place]
    distinct, repeats = np.unique(abs(values[inside]), return_counts=True)
    if (
        len(repeats) < FEWEST_SUSPECT_VALUES
        or repeats.max() > inside.sum() / 2
        or inside.sum() > MOST_SHARE * len(logs)
    ):
        return None
    if (inside | main).sum() < LEAST_COVERED * np.isfinite(logs).sum():
        return None  # any two slices of a broad distribution are alike
    if bump.shift < 0 and distinct[0] < 2.5 * resolution(distinct):
        return None  # 1, 2, 3 and so on count or number something
    if not resembles(logs[inside] - bump.shift, logs[main]) or not spread_alike(logs[inside], logs[main]):
        return None
    residuals = logs - sample.regression(logs[:, None], main.astype(float), np.array([place]))[1][:, 0]
    shift = float(np.median(residuals[inside]) - np.median(residuals[main]))
    if (
        abs(shift) < LEAST_SHIFT
        or abs(shift / bump.shift - 1) > MOST_DRIFT
        or not resembles(residuals[inside] - shift, residuals[main])
    ):
        return None
    # One site or one stretch of time may use another unit. Only a known conversion makes that believable.
    context = Context(batch)
    differences = context.differences(sample.rows[inside], sample.columns[place])
    if len(differences) > 1 or LABEL in differences:
        return None
    is_odd = abs(shift) > np.log(ABSURD_RATIO) or not (
        inside.mean() > MOST_MISTAKEN or context.matters(sample.rows[inside])
    )

    error = float(1.25 * residuals[main].std() / np.sqrt(inside.sum()))  # of a median
    wrong, right = values[inside][:MOST_LANDED], values[main]
    if (conversion := known_factor(shift, error)) and _landing(wrong, right, np.array([conversion])):
        return Candidate(place, conversion, inside.astype(float), traced=False, certain=is_odd)
    reach = MOST_ERRORS * np.hypot(error, TOLERANCE)
    factor = _landing(
        wrong, right, np.exp(shift + np.array(sorted(np.linspace(-reach, reach, FACTORS_TRIED), key=abs)))
    )
    if factor is None or differences or not resembles(logs[inside] - shift, logs[main], STRICT_TOLERANCE):
        return None
    explained = 1 - residuals[main].var() / logs[main].var() > LEAST_EXPLAINED
    is_varied = len(repeats) >= (FEWEST_ESTIMATED if is_odd and explained else FEWEST_DISPUTED)
    return Candidate(place, factor, inside.astype(float), traced=False, certain=False) if is_varied else None


def _landing(wrong: Floats, right: Floats, factors: Floats) -> float | None:
    """The first factor that takes the wrong values to right ones nearly as often as right ones repeat.

    This tells a unit from two groups of shared values, such as regions' rates, that merely differ in size.
    """
    distinct, counts = np.unique(right, return_counts=True)
    restored = wrong / factors[:, None]
    margins = (
        rounding(restored, 0) + np.maximum(resolution(np.unique(wrong)) / factors[:, None], resolution(distinct)) / 2
    )
    rates = (distinct.searchsorted(restored + margins, "right") > distinct.searchsorted(restored - margins)).mean(
        axis=1
    )
    repeating = counts[counts > 1].sum() / len(right)
    (landed,) = (rates >= LEAST_LANDING * repeating).nonzero()
    return float(factors[landed[0]]) if len(landed) else None
