"""A sensor that sticks: one plausible value in row after row of a column that otherwise never rests."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from chowline.core.matrix import Ints, Mask
from chowline.core.phrases import figure
from chowline.detection.batch import Batch
from chowline.detection.cells.claims import Claim, Claims, Located
from chowline.detection.cells.wording import cell_reasons
from chowline.rules.columns import Breach, blanks

STUCK_RUN = 20  # rows
SHORT_RUN = 5  # rows
MOST_RESTING = 0.01  # of the other rows, those in runs that are short or longer; with more, runs are the column's habit
MOST_STUCK = 0.4
MOST_COLUMNS = 200


class StuckValues(Claims):
    @staticmethod
    def search(batch: Batch, rng: np.random.Generator) -> Iterator[Claim]:
        cells = batch.x.dense[:, : min(len(batch.number_names), MOST_COLUMNS)]
        repeats = cells[1:] == cells[:-1]
        counts = repeats.sum(axis=0)
        is_restless = [rows < STUCK_RUN - 1 or _is_restless(own) for rows, own in zip(counts, repeats.T, strict=True)]
        columns = np.flatnonzero(is_restless)
        for column in columns[(counts[columns] >= STUCK_RUN - 1) & (len(columns) > 1)].tolist():
            if (_run_lengths(repeats[:, column]) >= STUCK_RUN).any():
                yield from _claims(batch, columns, column)


def _claims(batch: Batch, restless: Ints, column: int) -> Iterator[Claim]:
    values = batch.x.dense[:, column]
    locate = partial(_located, restless, column, (float(np.nanmin(values)), float(np.nanmax(values)), 0))
    if len(stuck_at := np.unique(values[locate(batch).breach.rows])):
        yield Claim(
            "stuck_value",
            "",
            batch.encoder.name_of(column),
            0.0,  # a site that reports one fixed value looks the same
            lambda subject, _: f"{subject} may be stuck",
            f"It stays the same for {STUCK_RUN} rows or more while other columns go on changing. Elsewhere it "
            f"hardly ever does so for {SHORT_RUN}.",
            locate=locate,
            detail=f", where it stays at {figure(stuck_at.item()) if len(stuck_at) == 1 else 'one value at a time'}",
            kept="Kept, since the value could be true. Repair the finding to make those cells blank.",
        )


def _located(restless: Ints, column: int, rests: tuple[float, ...], batch: Batch) -> Located:
    """A reading can honestly rest at `rests`. Where most columns repeat together, the rows are of one thing."""
    cells, values, name = batch.x.dense[:, restless], batch.x.dense[:, column], batch.encoder.name_of(column)
    repeats = (values[1:] == values[:-1]) & (2 * (cells[1:] == cells[:-1]).sum(axis=1) <= len(restless))
    rows = np.flatnonzero((_run_lengths(repeats) >= STUCK_RUN) & ~np.isin(values, rests))
    breach = Breach(rows, (name,), (blanks(batch.rows, name, rows),))
    return Located(breach, cell_reasons(breach, batch.rows, ", as in many rows around it"))


def _run_lengths(repeats: Mask) -> Ints:
    """For each row, the length of its run. `repeats` marks the rows that the next one equals."""
    runs = np.append(0, np.cumsum(~repeats))
    return np.asarray(np.bincount(runs)[runs])


def _is_restless(repeats: Mask) -> bool:
    lengths = _run_lengths(repeats)
    is_stuck = lengths >= STUCK_RUN
    return bool(is_stuck.mean() < MOST_STUCK and np.mean(lengths[~is_stuck] >= SHORT_RUN) < MOST_RESTING)
