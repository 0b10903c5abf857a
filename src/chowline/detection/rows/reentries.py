"""Records that were entered again under another id or time.

A record can come back with a new id or time. Dates and whole numbers that differ in nearly every row are left out of
the comparison; where there are several, only dates, counters and columns named as ids are. Rows that then repeat, label
included, are noted if independent columns would give under 1% as many such records, and few other rows agree in all
cells but one.
"""

from dataclasses import dataclass, field

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask, Matrix, are_first, evenly
from chowline.core.phrases import count, quote_some
from chowline.detection.batch import Batch
from chowline.detection.evidence import Evidence
from chowline.detection.rows.columns import Column, plain_columns
from chowline.detection.rows.records import places_in, rarities, repeated
from chowline.detection.rows.sample import with_labels
from chowline.encoding.identifiers import MOSTLY_UNIQUE, is_named_as_id

BY_CHANCE = 0.01  # of the records named, if the columns were independent
MOST_REPEATS = 0.55  # of the rows; with more, they are visits of the same subjects
MOST_VARIED_COLUMNS = 32
DEPENDENCE = 10  # how many times likelier than any two rows are two that agree elsewhere to share a cell
MOST_EXPLAINED = 0.2  # of the repeats, by rows that agree in all cells but one


@dataclass(frozen=True)
class Reentries:
    stamps: tuple[str, ...] = ()  # the columns in which each entry gets a value of its own
    records: Ints = field(default_factory=lambda: np.zeros(0, np.uint64))  # hashes of the other cells, in order

    @classmethod
    def fit(cls, batch: Batch, rows: Ints) -> "Reentries":
        """Chance is measured among `rows`, and repeats are sought in the whole batch."""
        x, columns = batch.x[rows], plain_columns(batch)
        stamps = _stamps(columns, x[are_first(x.row_hashes())])
        if not stamps:
            return cls()
        keys = _keys(batch, stamps, batch.x, batch.y)
        again = repeated(keys)
        records, firsts, sizes = np.unique(keys[again], return_index=True, return_counts=True)
        if not len(records) or len(again) - len(records) > MOST_REPEATS * len(batch):
            return cls()

        others = [each for each in columns if each.name not in stamps]
        rarity, _ = rarities(batch, others, rows, again[firsts], sizes.astype(float))
        order = np.argsort(-rarity)
        # Rows as rare as this, or rarer, would make at most so many pairs by chance.
        pairs = len(batch) ** 2 / 2 * np.exp(-rarity[order])
        rare = order[: np.flatnonzero(np.append(True, pairs <= BY_CHANCE * np.arange(1, len(order) + 1)))[-1]]
        if not len(rare) or _explained(batch, rows, stamps, others) > MOST_EXPLAINED * len(rare):
            return cls()
        return cls(stamps, np.sort(records[rare]))

    def score(self, batch: Batch, named: Mask) -> list[Evidence]:
        """Leaves out the rows that are already `named` as copies."""
        if not len(self.records):
            return []
        keys = _keys(batch, self.stamps, batch.x, batch.y)
        rows = np.flatnonzero((places_in(self.records, keys) >= 0) & ~are_first(keys) & ~named)
        stamps = quote_some(self.stamps)
        evidence = Evidence(
            kind="copies",
            key="reentered",
            columns=self.stamps,
            treatment="noted",
            rows=rows,
            suspicion=np.zeros(len(rows)),
            text=f"{count(len(rows), 'row')} repeat{'s' * (len(rows) == 1)} an earlier row in everything but {stamps}.",
            action="Kept, so each record counts as often as it was entered.",
            support=f"They are copies of {count(len(np.unique(keys[rows])), 'record')}. "
            "Such varied rows would hardly repeat by chance, and few others are nearly as alike.",
            reasons=f"Repeats an earlier row, but for {stamps}",
        )
        return [evidence] if len(rows) else []


def _stamps(columns: list[Column], x: Matrix) -> tuple[str, ...]:
    """Dates and whole numbers that differ in nearly every row. Amounts can too, so of several, each must look it."""
    clear, possible = [], []
    for column in (each for each in columns if each.kind != "level"):
        values = column.values(x)
        values = np.unique(values[~np.isnan(values)])
        if len(values) >= MOSTLY_UNIQUE * len(x) and (column.kind == "date" or not (values % 1).any()):
            possible.append(column.name)
            if column.kind == "date" or is_named_as_id(column.name) or (np.diff(values) == 1).sum() > len(x) / 2:
                clear.append(column.name)
    return tuple(possible if len(possible) == 1 else clear)


def _keys(batch: Batch, without: tuple[str, ...], x: Matrix, y: Floats) -> Ints:
    """A hash of each row's label and other cells."""
    kept, split = np.ones(x.width, bool), x.dense.shape[1]
    kept[np.concatenate([batch.encoder.places_of(name) for name in without])] = False
    many = None if x.sparse is None else x.sparse[:, np.flatnonzero(kept[split:])]
    return with_labels(Matrix(x.dense[:, kept[:split]], many).row_hashes(), y)


def _explained(batch: Batch, rows: Ints, stamps: tuple[str, ...], others: list[Column]) -> float:
    """How many repeats honest likeness would give. Unlike copies, it comes with rows that differ in one more cell."""
    x, y = batch.x[rows], batch.y[rows]
    records = len(np.unique(_keys(batch, stamps, x, y)))
    varied = [(y, _keys(batch, stamps, x, np.zeros(len(y))))]
    for at in evenly(len(others), MOST_VARIED_COLUMNS):
        varied.append((others[at].values(x), _keys(batch, (*stamps, others[at].name), x, y)))
    most = 0.0
    for values, keys in varied:
        shared = np.square(np.unique(values, return_counts=True)[1] / len(y)).sum()
        most = max(most, (records - len(np.unique(keys))) * min(1, DEPENDENCE * shared))
    return most * (len(batch) / len(rows)) ** 2
