"""A typed table, and its stored form: Parquet with the description in the footer."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from chowline.errors import InputError
from chowline.tables.describing import describe
from chowline.tables.notation import find_notation
from chowline.tables.series import detached
from chowline.tables.sheet import Sheet
from chowline_schemas.tables import Assumption, TableInfo
from chowline_schemas.training import TrainingSpec

FORMAT_VERSION = 1
ROW_GROUP = 65_536
CELLS_AT_ONCE = 100_000
PART_CELLS = 8_000_000


@dataclass(frozen=True)
class Table:
    """A table whose columns have been typed, as `read_table` gives it.

    Attributes:
        cells: Each column as the user wrote it, or as numbers where that loses nothing. Lazy after `load`.
        info: The number of rows, each column's type, and the warnings from reading.
    """

    cells: pl.DataFrame | pl.LazyFrame
    info: TableInfo

    @classmethod
    def of(cls, sheet: Sheet) -> "Table":
        cells: list[pl.Series] = []
        info = describe(sheet.frame, len(sheet.frame), sheet, find_notation(sheet), cells.append)
        return cls(pl.DataFrame(cells), info)

    def save(self, path: Path | str) -> None:
        self.frame().write_parquet(
            path, compression="lz4", statistics=False, row_group_size=ROW_GROUP, metadata=footer_of(self.info)
        )

    @classmethod
    def load(cls, source: Path | str | bytes) -> "Table":
        """Open a saved table. Cells are read when they are asked for, so a path must stay in place."""
        about = json.loads(pl.read_parquet_metadata(source)["chowline"])
        if about["format"] > FORMAT_VERSION:
            raise InputError(f"The dataset has format {about['format']}, which needs a newer Chowline.")
        return cls(pl.scan_parquet(source, glob=False), TableInfo.model_validate(about["info"]))

    def frame(self) -> pl.DataFrame:
        return self.cells if isinstance(self.cells, pl.DataFrame) else self.cells.collect()

    def parts(self) -> Iterator[tuple[int, pl.DataFrame]]:
        """Some rows at a time, with the number of the first."""
        rows = max(PART_CELLS // sum(each.length or 1 for each in self.info.columns), 1)
        rows = rows // ROW_GROUP * ROW_GROUP or rows
        for first in range(0, self.info.rows, rows):
            yield first, self.cells.lazy().slice(first, rows).collect()

    def sample(self, most: int) -> pl.DataFrame:
        """Up to that many rows, in order, and the same ones each time."""
        if self.info.rows <= most:
            return self.frame()
        rows = np.sort(np.random.default_rng(0).choice(self.info.rows, most, replace=False))
        picked = (part[rows[(rows >= first) & (rows < first + len(part))] - first] for first, part in self.parts())
        return pl.concat(map(detached, picked))

    def records(self, rows: Sequence[int]) -> list[dict[str, Any]]:
        """The cells of some rows, in the order asked for, as JSON data."""
        return list(self.iter_records(rows))

    def iter_records(self, rows: Sequence[int]) -> Iterator[dict[str, Any]]:
        """As `records`, a few at a time, since a cell takes far more memory as an object than in its column."""
        place = " place"  # no column's name starts with a space
        picked = (
            self.cells.lazy()
            .head(max(rows, default=0) + 1)
            .with_row_index(place)
            .filter(pl.col(place).is_in(list(rows)))
            .collect()
        )
        ordered = picked[picked[place].search_sorted(pl.Series(rows, dtype=pl.UInt32))].drop(place)
        for record in ordered.iter_rows(named=True, buffer_size=max(CELLS_AT_ONCE // ordered.width, 1)):
            yield {name: _json_data(cell) for name, cell in record.items()}


def footer_of(info: TableInfo) -> dict[str, str]:
    return {"chowline": json.dumps({"format": FORMAT_VERSION, "info": info.model_dump()})}


def standing_warnings(info: TableInfo, spec: TrainingSpec) -> list[str]:
    """The table's warnings, without those that the spec settles or that concern a column which it does not use."""

    def is_settled(each: Assumption) -> bool:
        if each.column in (*spec.ignore, spec.id_column):
            return True
        if each.setting is None:  # merged levels, which a target reports as its classes
            return each.column == spec.target
        return (
            each.column in spec.column_types
            if each.setting == "column_types"
            else getattr(spec, each.setting) is not None
        )

    settled = {each.text for each in info.assumptions if is_settled(each)}
    return [warning for warning in info.warnings if warning not in settled]


def _json_data(cell: Any) -> Any:
    if isinstance(cell, list):
        return [_json_data(item) for item in cell]
    if isinstance(cell, float) and not math.isfinite(cell):
        return None
    return cell.isoformat() if hasattr(cell, "isoformat") else cell
