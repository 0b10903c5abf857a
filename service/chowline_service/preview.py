"""What a job would make of a table's columns, for the console to show before there is a job."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from chowline.core.phrases import quote
from chowline.encoding.encoder import fit_encoder
from chowline.encoding.identifiers import is_identifier
from chowline.encoding.rows.base import Notes
from chowline.encoding.rows.frame import FrameRows
from chowline.tables.table import Table
from chowline_schemas.tables import ColumnType
from chowline_schemas.training import TrainingSpec

CELLS_TRIED = 10_000


@dataclass(frozen=True)
class TypeCheck:
    readable: bool
    text: str = ""  # empty if every cell can be read


def find_ids(path: Path) -> list[str]:
    """The columns that training leaves out as ids, unless their type is stated."""
    table = Table.load(path)
    rows = FrameRows(table.cells, table.info.rows, table.info.decimal)
    columns = enumerate(table.info.columns)
    return [column.name for at, column in columns if column.index or is_identifier(rows, at, column)]


def check_type(path: Path, name: str, kind: ColumnType) -> TypeCheck:
    """Encode cells from all along one column as a job would."""
    table, notes = Table.load(path), Notes(strict=False)
    position = [column.name for column in table.info.columns].index(name)
    cells = table.cells.lazy().select(pl.nth(position)).drop_nulls().collect()
    cells = cells.gather_every(len(cells) // CELLS_TRIED + 1)
    if cells.is_empty():
        return TypeCheck(readable=True)
    rows = FrameRows(cells, len(cells), table.info.decimal)
    _, x = fit_encoder(rows, {name: kind}, TrainingSpec(target=name), notes)
    if name not in notes.strays:
        return TypeCheck(readable=True)
    stray = quote(notes.strays[name])
    if np.isnan(x.dense[:, :1]).all():
        return TypeCheck(readable=False, text=f"No cell can be read as a {kind}; one is {stray}.")
    return TypeCheck(readable=True, text=f"Cells such as {stray} are no {kind}, and will count as missing.")
