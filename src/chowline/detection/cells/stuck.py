"""A sensor that sticks: one plausible value in row after row of a column that otherwise never rests."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.core.phrases import count, figure, quote
from chowline.detection.batch import Batch
from chowline.detection.cells.wording import column_name, histogram
from chowline.detection.evidence import Evidence, Repair

FEWEST_ROWS = 20  # of a stuck run
SHORT_RUN = 5  # rows
MOST_RESTING = 0.01  # of the other rows, those in runs that are short or longer; with more, runs are the column's habit
MOST_STUCK = 0.4
MOST_COLUMNS = 200
SUSPICION = 0.45  # a site that reports one fixed value looks the same, so none is flagged


@dataclass(frozen=True)
class StuckValues:
    columns: Ints  # the number columns that change from row to row
    least: Floats  # and the ends of each, at which a reading can honestly rest
    most: Floats

    @classmethod
    def fit(cls, batch: Batch, rng: np.random.Generator) -> "StuckValues":
        cells = batch.x.dense[:, : min(len(batch.number_names), MOST_COLUMNS)]
        columns = np.flatnonzero([_is_restless(values) for values in cells.T])
        return cls(columns, np.fmin.reduce(cells)[columns], np.fmax.reduce(cells)[columns])

    def score(self, batch: Batch) -> list[Evidence]:
        if len(batch) < FEWEST_ROWS or len(self.columns) < 2:
            return []
        cells = batch.x.dense[:, self.columns]
        repeats = cells[1:] == cells[:-1]
        # Where most columns repeat together, the rows are copies, or belong to one thing.
        repeats &= 2 * repeats.sum(axis=1, keepdims=True) <= len(self.columns)
        found = []
        for at in np.flatnonzero(repeats.sum(axis=0) >= FEWEST_ROWS - 1).tolist():
            values = cells[:, at]
            is_inner = (values > self.least[at]) & (values < self.most[at]) & (values != 0)
            if len(rows := np.flatnonzero((_run_lengths(repeats[:, at]) >= FEWEST_ROWS) & is_inner)):
                found.append(_evidence(column_name(batch, self.columns.item(at)), values, rows))
        return found


def _run_lengths(repeats: Mask) -> Ints:
    """For each row, the length of its run. `repeats` marks the rows that the next one equals."""
    runs = np.append(0, np.cumsum(~repeats))
    return np.asarray(np.bincount(runs)[runs])


def _is_restless(values: Floats) -> bool:
    lengths = _run_lengths(values[1:] == values[:-1])
    is_stuck = lengths >= FEWEST_ROWS
    return bool(is_stuck.mean() < MOST_STUCK and np.mean(lengths[~is_stuck] >= SHORT_RUN) < MOST_RESTING)


def _evidence(name: str, values: Floats, rows: Ints) -> Evidence:
    stuck_at = np.unique(values[rows])
    value = figure(stuck_at.item()) if len(stuck_at) == 1 else "one value at a time"
    return Evidence(
        kind="stuck_value",
        key="",
        columns=(name,),
        treatment="disputed",
        rows=rows,
        suspicion=np.full(len(rows), SUSPICION),
        text=f"{quote(name)} may be stuck in {count(len(rows), 'row')}, where it stays at {value}.",
        action="Kept, since the value could be true. Repair the finding to make those cells blank.",
        support=f"It stays the same for {FEWEST_ROWS} rows or more while other columns go on changing. Elsewhere it "
        f"hardly ever does so for {SHORT_RUN}.",
        reasons=[f"{quote(name)} is {figure(each)}, as in many rows around it" for each in values[rows].tolist()],
        repairs=(Repair(name, np.full(len(rows), np.nan)),),
        plot=histogram(name, values, rows, "stuck"),
    )
