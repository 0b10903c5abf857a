"""The cheap screen for bad sources: levels and stretches in which a ridge regression's errors pile up."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask, Matrix
from chowline.detection.batch import Batch
from chowline.detection.rows.columns import Column
from chowline.detection.rows.ridge import fit_line
from chowline.detection.rows.sample import RowSample

SMALLEST_SOURCE = 15
MOST_NUMBERED_SOURCES = 200
UNEVEN = 0.6
STRETCHES = 50
SIGMAS = 4.0
LEAST_RATIO = 1.1  # of a suspect's mean loss to the others'
INERT = 0.01  # the most of the residual variance that a column may explain in its other rows
CLEAR_RATIO = 1.5
MANY_PEERS = 3
# By how many standard deviations a suspect's mean may differ from the other rows' in any other column:
SAME_KIND = 0.1  # beyond chance, if its rows are to count as drawn at random
SIMILAR_KIND = 1.0  # at the most, since a model of the other rows cannot speak for another species


@dataclass(frozen=True)
class SuspectSources:
    """Groups of the sample's rows that one column, or the order of the rows, tells apart from the rest."""

    column: Column | None
    values: Floats  # the column's, or the rows' positions
    groups: list[Mask]
    is_stretch: bool
    peers: int  # how many other levels or stretches show that the column otherwise predicts nothing
    at_random: bool  # whether the groups' other cells are like everyone's
    sigmas: float


def find_suspects(batch: Batch, sample: RowSample, rng: np.random.Generator) -> list[SuspectSources]:
    """The most striking first."""
    line = fit_line(sample, rng)
    x, residuals = line.x, line.residuals
    losses = np.square(residuals).sum(axis=1)
    if not losses.std():
        return []
    sources = batch.encoder.layout.sources
    owners = sources[line.features.origins(sample.x)]
    found, partitions = [], list(_partitions(sample))
    levels = sum(parts.max() + 1 for column, _, parts, _ in partitions if column and column.kind == "level")
    for column, values, parts, is_stretch in partitions:
        is_number = column is not None and column.kind == "number"
        bar = SIGMAS + 1 if is_number or is_stretch else min(SIGMAS, np.sqrt(2 * np.log(10 * (levels + 1))))
        lossy, sigmas = (_lossy_stretch if is_stretch else _lossy_levels)(parts, losses, bar)
        if not len(lossy) or (is_number and not _could_be_names(parts, lossy)):
            continue
        own = owners == (-1 if column is None else sources[column.start])
        rest = (parts >= 0) & ~np.isin(parts, lossy)
        # With the column's own term put back, the residuals show what it predicts.
        if _explained(parts[rest], (residuals + x.times(line.ridge.weights * own[:, None]))[rest]) > INERT:
            continue
        groups = [np.isin(parts, lossy)] if is_stretch else [parts == level for level in lossy]
        peers = int((np.bincount(parts[rest]) >= SMALLEST_SOURCE).sum())
        gaps = [_largest_gap(x, ~own, group) for group in groups]
        at_random = all(gap < SAME_KIND + SIGMAS / np.sqrt(each.sum()) for gap, each in zip(gaps, groups, strict=True))
        stands_out = peers >= MANY_PEERS and losses[np.any(groups, axis=0)].mean() > CLEAR_RATIO * losses[rest].mean()
        if max(gaps) < SIMILAR_KIND and (at_random or (stands_out and not is_number)):
            found.append(SuspectSources(column, values, groups, is_stretch, peers, at_random, sigmas))
    return sorted(found, key=lambda suspects: (not suspects.at_random, -suspects.sigmas))


def _partitions(sample: RowSample) -> Iterator[tuple[Column | None, Floats, Ints, bool]]:
    """Each way to part the rows: the column, its values, each row's part or -1, and whether the parts are in order."""
    stretches = min(STRETCHES, len(sample) // SMALLEST_SOURCE)
    table = sample.values
    firsts = np.searchsorted(table.column, np.arange(len(sample.columns) + 1))
    for at, column in enumerate(sample.columns):
        distinct = table.value[firsts[at] : firsts[at + 1]]
        if column.kind == "number" and (len(distinct) > MOST_NUMBERED_SOURCES or (distinct % 1 > 0).any()):
            continue
        places = table.of_cells[at] - firsts[at]
        values = distinct[places]
        if column.kind == "date":
            sizes = np.bincount(places)
            places = ((np.cumsum(sizes) - sizes) * stretches // len(sample))[places]
        yield column, values, np.where(np.isnan(values), -1, places), column.kind == "date"
    yield None, sample.rows.astype(float), np.arange(len(sample)) * stretches // len(sample), True


def _could_be_names(parts: Ints, lossy: Ints) -> bool:
    """Numbers that name sources share the rows fairly evenly. A count thins out, and has its effects at its ends."""
    sizes = np.bincount(parts + 1)[1:]
    return bool(sizes.std() < UNEVEN * sizes.mean() and lossy.min() > 0 and lossy.max() < parts.max())


def _lossy_levels(parts: Ints, losses: Floats, bar: float) -> tuple[Ints, float]:
    sizes, sums = np.bincount(parts + 1)[1:], np.bincount(parts + 1, losses)[1:]
    if np.count_nonzero(sizes) < 2:
        return np.arange(0), 0.0
    means = sums / np.maximum(sizes, 1)
    order = np.argsort(means, kind="stable")
    usual = means[order[np.searchsorted(np.cumsum(sizes[order]), 0.4 * sizes.sum())]]
    sigmas = (means - usual) * np.sqrt(sizes) / losses.std()
    lossy = (sigmas > bar) & (means > LEAST_RATIO * usual) & (sizes >= SMALLEST_SOURCE)
    return np.flatnonzero(lossy), float(sigmas.max())


def _lossy_stretch(parts: Ints, losses: Floats, bar: float) -> tuple[Ints, float]:
    """A scan of every run of parts that holds at most half of the rows."""
    sizes, sums = (np.append(0, np.cumsum(np.bincount(parts + 1, each)[1:])) for each in (None, losses))
    rows, loss = sizes - sizes[:, None], sums - sums[:, None]
    first, last = np.nonzero((rows >= SMALLEST_SOURCE) & (rows <= sizes[-1] / 2))
    if not len(first):
        return np.arange(0), 0.0
    rows, loss = rows[first, last], loss[first, last]
    inside, outside = loss / rows, (sums[-1] - loss) / (sizes[-1] - rows)
    sigmas = (inside - outside) / np.sqrt(1 / rows + 1 / (sizes[-1] - rows)) / losses.std()
    best = sigmas.argmax()
    if sigmas[best] < bar or inside[best] < LEAST_RATIO * outside[best]:
        return np.arange(0), 0.0
    return np.arange(first[best], last[best]), float(sigmas[best])


def _explained(parts: Ints, residuals: Floats) -> float:
    """The share of the variance that lies between parts, less the most that chance would give."""
    centred, sizes = residuals - residuals.mean(axis=0), np.bincount(parts)
    between = sum((np.bincount(parts, each) ** 2 / np.maximum(sizes, 1)).sum() for each in centred.T)
    freedom = np.count_nonzero(sizes) - 1
    return float(between / (np.square(centred).sum() or 1) - (freedom + SIGMAS * np.sqrt(2 * freedom)) / len(parts))


def _largest_gap(x: Matrix, columns: Mask, group: Mask) -> float:
    contrast = np.where(group, 1 / group.sum(), -1 / (~group).sum())
    gaps = abs(contrast @ x.dense)[columns[: x.dense.shape[1]]]
    return float(gaps.max(initial=0))
