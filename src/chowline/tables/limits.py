"""Refusals of tables that are too large."""

from chowline.errors import LimitError
from chowline_schemas.tables import TableLimits

CELL_BYTES = 8  # what a cell takes in memory, however short it is in the file
SHEET_CELL_BYTES = 32  # the spreadsheet library takes this for each cell around a sheet's values, empty or not
SPARE_ROWS = 1000  # blank rows and totals are read, but do not count against the limit


class UnpackedError(LimitError):
    """The table takes more memory than the limit, though it might be read in parts."""


def most_rows(columns: int, limits: TableLimits) -> int:
    return min(limits.max_rows, limits.max_unpacked_bytes // (CELL_BYTES * max(columns, 1)))


def check_shape(rows: int, columns: int, limits: TableLimits) -> None:
    """`rows` and `columns` are those seen so far."""
    if columns > limits.max_columns:
        raise LimitError(f"The table has {columns:,} columns or more; the limit is {limits.max_columns:,} columns.")
    if rows > limits.max_rows:
        raise LimitError(f"The table has {rows:,} rows or more; the limit is {limits.max_rows:,} rows.")
    check_unpacked(rows * columns * CELL_BYTES, limits)


def check_unpacked(size: int, limits: TableLimits) -> None:
    if size > limits.max_unpacked_bytes:
        raise UnpackedError(
            f"The table unpacks to {size:,} bytes or more; the limit is {limits.max_unpacked_bytes:,} bytes."
        )
