"""A table's repeated rows, gathered by record and by label."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.detection.batch import Batch
from chowline.detection.rows.columns import Column
from chowline.detection.rows.sample import Values, row_surprisal, with_labels


@dataclass(frozen=True)
class Entries:
    """An entry is a record with one of its labels. Only repeated records are here, each one's commonest entry first."""

    row: Ints  # the first that has it
    copies: Ints
    record: Ints  # counted from 0

    @classmethod
    def of(cls, records: Ints, y: Floats) -> "Entries":
        rows = repeated(records)
        _, firsts, copies = np.unique(with_labels(records[rows], y[rows]), return_index=True, return_counts=True)
        record = np.unique(records[rows[firsts]], return_inverse=True)[1]
        order = np.lexsort((firsts, -copies, record))
        return cls(rows[firsts[order]], copies[order], record[order])

    def of_records(self, kept: Mask) -> "Entries":
        entries = kept[self.record]
        return Entries(self.row[entries], self.copies[entries], (np.cumsum(kept) - 1)[self.record[entries]])

    @property
    def leading(self) -> Ints:
        """Each record's commonest entry."""
        return np.flatnonzero(np.diff(self.record, prepend=-1))

    @property
    def sizes(self) -> Floats:
        """Each record's rows."""
        return np.bincount(self.record, self.copies).astype(float)


def rarities(batch: Batch, columns: list[Column], rows: Ints, firsts: Ints, sizes: Floats) -> tuple[Floats, Floats]:
    """The surprisal of each repeated record, given by its first row and its size, and of each of `rows`."""
    x = batch.x[np.append(rows, firsts)]
    table, is_sample = Values.of(columns, x), np.arange(len(x)) < len(rows)
    # A record's own copies must not make its values seem common.
    own = np.append(np.zeros(len(rows)), (sizes - 1) * len(rows) / len(batch))
    rarity = row_surprisal(table, x, is_sample, own)
    return rarity[~is_sample], rarity[is_sample]


def repeated(keys: Ints) -> Ints:
    """The places of the keys that occur more than once."""
    ordered = np.sort(keys)
    return np.flatnonzero(places_in(ordered[1:][ordered[1:] == ordered[:-1]], keys) >= 0)


def places_in(ordered: Ints, keys: Ints) -> Ints:
    """Where each key is in a sorted array, or -1."""
    if not len(ordered):
        return np.full(len(keys), -1)
    places = np.minimum(np.searchsorted(ordered, keys), len(ordered) - 1)
    return np.where(ordered[places] == keys, places, -1)
