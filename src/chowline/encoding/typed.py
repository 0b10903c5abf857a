"""Rows as a typed frame: numbers as floats, dates as dates, and each level in one spelling."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from chowline.core.matrix import Floats
from chowline.encoding.category import Category
from chowline.encoding.cleaned_rows import CleanedRows
from chowline.tables.cells.column import Cells
from chowline.tables.cells.levels import MISSING, level_keys, read_boolean
from chowline.tables.series import frame_of, series_of

MILLISECONDS_A_DAY = 86_400_000


def typed_frame(rows: CleanedRows, names: Sequence[str], known: Mapping[str, Category]) -> pl.DataFrame:
    """Every row and column, under these `names`. `known` levels keep their spelling; other columns stay as given."""
    readers = {position: rows.readers[name] for name, position in rows.positions.items()}
    columns = []
    for position in range(rows.width):
        reader = readers.get(position)
        if reader is not None and reader.type == "number":
            columns.append(pl.Series(rows.measures(reader.name), nan_to_null=True))
        elif reader is not None and reader.type == "date":
            columns.append(_dates(rows.measures(reader.name)))
        else:
            cells = rows.cells(position)
            if reader is not None and reader.type == "boolean" and reader.name not in known:
                values = pl.Series(np.array(list(map(read_boolean, cells.values)), float), nan_to_null=True) > 0
            elif reader is not None and reader.type in ("category", "boolean"):
                values = pl.Series(_spellings(cells, known.get(reader.name)), dtype=pl.String)
            else:
                values = series_of([each.tolist() if isinstance(each, np.ndarray) else each for each in cells.values])
            columns.append(values if cells.index is None else values.gather(cells.index))
    return frame_of(list(names), columns)


def _dates(days: Floats) -> pl.Series:
    moments = pl.Series(np.rint(days * MILLISECONDS_A_DAY), nan_to_null=True).cast(pl.Int64).cast(pl.Datetime("ms"))
    if not (present := days[~np.isnan(days)]).size or not (present % 1).any():
        return moments.dt.date()
    return moments.dt.time() if present.min() >= 0 and present.max() < 1 else moments


def _spellings(cells: Cells, known: Category | None) -> list[str | None]:
    """A level that is not `known` takes its commonest spelling among these cells."""
    counts = cells.counts().tolist()
    keys = level_keys(cells.values, counts)
    written: dict[str, Counter[str]] = defaultdict(Counter)
    for key, cell, rows in zip(keys, cells.values, counts, strict=True):
        written[key][cell.strip() if isinstance(cell, str) else key] += rows
    spellings = [None if key == MISSING else written[key].most_common(1)[0][0] for key in keys]
    for at, cell in enumerate(cells.values if known else ()):
        if known is not None and 0 <= (level := known.level_of(cell)) < len(known.keys):
            spellings[at] = None if known.keys[level] == MISSING else known.spellings[level]
    return spellings
