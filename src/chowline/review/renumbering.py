"""Whether ids name the same things in two tables, or start afresh in each, as an export's line numbers do."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chowline.review.row_index import RowIndex
from chowline.review.row_keys import IdSample
from chowline.tables.table import Table

SAMPLE_ROWS = 100  # at each end, where two exports overlap, and as many between
SAMPLE_COLUMNS = 32
FEWEST_TELLING = 5  # of a column's cells that would differ if the rows were paired at random
# Ids hold if so many columns' worth of cells stay the same, beyond chance; or this share of a narrow table's.
KEPT_COLUMNS, KEPT_SHARE = 1.5, 1 / 3


def sample_of(table: Table, id_column: str, columns: Sequence[str]) -> IdSample:
    count = table.info.rows
    ends = np.arange(min(count, SAMPLE_ROWS))
    places = np.unique([*ends, *(count - 1 - ends), *np.linspace(0, count - 1, SAMPLE_ROWS, dtype=int)]).tolist()
    ids = zip(places, RowIndex.of(table, [id_column]).own_digests(places), strict=True)
    named = {row: own_id for row, own_id in ids if own_id is not None}
    others = [name for name in columns if name != id_column and named]
    spread = others[:: len(others) // (SAMPLE_COLUMNS + 1) + 1]
    cells = ((name, _bytes(table, _cells(table, name, list(named))).tobytes().hex()) for name in spread)
    return IdSample(ids=tuple(named.values()), cells=tuple(cells))


def is_renumbered(table: Table, id_column: str, sample: IdSample) -> bool:
    """Only if the rows that share ids with the sample are enough to show it."""
    found = RowIndex.of(table, [id_column]).rows(sample.ids)
    shared = {place: int(rows[0]) for place, rows in enumerate(found) if len(rows) == 1}
    names, kept = {column.name for column in table.info.columns}, []
    for name, digits in sample.cells:
        if name not in names or len(shared) < FEWEST_TELLING:
            continue
        cells = _cells(table, name, list(shared.values()))
        then, now = np.frombuffer(bytes.fromhex(digits), np.uint8)[list(shared)], _bytes(table, cells)
        by_chance = (then != np.roll(now, 1)).sum()  # with neighbours, since sorted exports agree without any id
        is_counter = cells.dtype.is_integer() and cells.is_sorted() and cells.is_unique().all()
        if by_chance >= FEWEST_TELLING and not is_counter:
            kept.append(1 - (then != now).sum() / by_chance)
    return bool(sum(kept) < min(KEPT_COLUMNS, KEPT_SHARE * len(kept)))


def _cells(table: Table, name: str, rows: list[int]) -> pl.Series:
    return table.cells.lazy().select(name).collect().to_series().gather(rows)


def _bytes(table: Table, cells: pl.Series) -> NDArray[np.uint8]:
    few = replace(table, cells=cells.to_frame(), info=table.info.model_copy(update={"rows": len(cells)}))
    return RowIndex.of(few, [cells.name]).digests.astype(np.uint8)
