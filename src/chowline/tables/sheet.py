"""What each format's reader hands over."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

import polars as pl

UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


@dataclass(frozen=True)
class Sheet:
    """Named columns of cells, not yet typed."""

    frame: pl.DataFrame
    warnings: list[str] = field(default_factory=list)
    semicolons: bool = False  # whether they separate the cells, as in countries with a decimal comma
    commas: bool = True  # false if no cell can hold one, which spares a search of them all
    index: tuple[str, ...] = ()  # the columns that were a data frame's index
    sheets: tuple[str, ...] = ()  # the names of a workbook's visible sheets


def numbered_names(width: int) -> list[str]:
    """For a table with no header."""
    return [f"column_{position + 1}" for position in range(width)]


def as_typed(name: str) -> str:
    """A name as a user would type it: with plain spaces, and each accent joined to its letter."""
    return unicodedata.normalize("NFC", name).replace("\xa0", " ").replace("\u202f", " ")


def column_names(header: Iterable[object]) -> list[str]:
    """A name for each column: trimmed, never empty and never repeated."""
    written = [("" if cell is None else str(cell)).encode(errors="replace").decode().strip() for cell in header]
    # Polars would take `*` and `^…$` for patterns.
    written = [f"[{name}]" if name == "*" or (name[:1], name[-1:]) == ("^", "$") else name for name in written]
    names: dict[str, None] = {}
    reserved = set(written)
    for position, name in enumerate(written):
        unique = name
        number = position + 1
        while not unique or unique in names or (unique != name and unique in reserved):
            unique, number = f"{name or 'unnamed'}_{number}", number + 1
        names[unique] = None
    return list(names)
