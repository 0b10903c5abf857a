"""A table's rows as part files on disk, from which whole columns can be read."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import polars as pl

from chowline.tables.limits import CELL_BYTES
from chowline.tables.series import as_levels, detached, series_of

BATCHES_IN_MEMORY = 4  # columns are read together up to this part of `memory`, as each read opens every file


class Spool:
    """Parts are added in order, as files in `folder`, and iteration gives each column across them all.

    A column of more than `memory` bytes is given as an even sample of its rows.
    """

    def __init__(self, folder: Path, memory: int) -> None:
        self._folder, self._memory = folder, memory
        self._files: list[Path] = []
        self._bytes: Counter[str] = Counter()
        self._dtypes: dict[str, set[pl.DataType]] = defaultdict(set)  # of the parts in which the column has a value
        self._schema = pl.Schema()
        self.rows = 0
        self.categories: Collection[str] = ()  # columns whose whole numbers are levels

    @property
    def names(self) -> list[str]:
        return self._schema.names()

    @property
    def size(self) -> int:
        return sum(self._bytes[name] for name in self._schema)

    def add(self, part: pl.DataFrame, file: Path | None = None) -> None:
        """`file` is where the part is already stored, if it is. A column that one part lacks is left out of all."""
        if file is None:
            file = self._folder / f"part-{len(self._files)}.parquet"
            write_part(part, file)
        if self._files:
            self.drop(set(self._schema) - set(part.columns))
        else:
            self._schema = part.schema
        self._files.append(file)
        self.rows += len(part)
        for column in part:
            self._bytes[column.name] += max(int(column.estimated_size()), CELL_BYTES * len(column))
            if column.null_count() < len(column):
                self._dtypes[column.name].add(column.dtype)

    def drop(self, names: Collection[str]) -> None:
        self._schema = pl.Schema({name: dtype for name, dtype in self._schema.items() if name not in names})

    def step(self, name: str) -> int:
        """Iteration gives one of every so many of the column's rows."""
        return self._bytes[name] // self._memory + 1

    def parts(self, names: Sequence[str]) -> Iterator[pl.DataFrame]:
        dtypes = {name: self._dtype(name) for name in names}
        for file in self._files:
            part = pl.read_parquet(file, columns=list(names), glob=False)
            yield pl.DataFrame([_as(part[name], dtype) for name, dtype in dtypes.items()])

    def column(self, name: str) -> pl.Series:
        return pl.concat(self.parts([name])).to_series()

    def __iter__(self) -> Iterator[pl.Series]:
        for names in self._batches():
            step = self.step(names[0])
            parts = (detached(part.gather_every(step)) if step > 1 else part for part in self.parts(names))
            for column in pl.concat(parts):
                yield as_levels(column) if column.name in self.categories else column

    def _batches(self) -> Iterator[list[str]]:
        batch: list[str] = []
        size = 0
        for name in self._schema:
            if batch and size + self._bytes[name] > self._memory // BATCHES_IN_MEMORY:
                yield batch
                batch, size = [], 0
            batch.append(name)
            size += self._bytes[name]
        yield batch

    def _dtype(self, name: str) -> pl.DataType:
        """Parts differ where their cells decide it, as when only some have a time of day or a fraction."""
        dtypes = self._dtypes[name] or {self._schema[name]}
        if len(dtypes) > 1 and not any(all(each in kin for each in dtypes) for kin in _KIN):
            return pl.String()
        return pl.concat([pl.DataFrame(schema={name: each}) for each in dtypes], how="vertical_relaxed").dtypes[0]


_KIN = ((pl.Date, pl.Datetime), (pl.Int64, pl.Float64))


def write_part(part: pl.DataFrame, file: Path) -> None:
    part.write_parquet(file, compression="lz4", statistics=False, row_group_size=max(len(part), 1))


def _as(column: pl.Series, dtype: pl.DataType) -> pl.Series:
    if column.dtype == dtype:
        return column
    if column.null_count() == len(column):
        return pl.Series(column.name, dtype=dtype).extend_constant(None, len(column))
    if column.dtype.is_nested():
        return series_of([*column.to_list(), ""])[:-1].alias(column.name)  # beside a text, each cell becomes one
    return column.cast(dtype)
