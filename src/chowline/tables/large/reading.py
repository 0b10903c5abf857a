"""From a file of any size to a stored table, within a limit on memory."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from chowline.errors import LimitError
from chowline.tables.columnar import parquet_categories, parquet_parts
from chowline.tables.large.delimited import spool_delimited
from chowline.tables.large.spool import Spool
from chowline.tables.large.storing import store
from chowline.tables.limits import UnpackedError, check_shape, check_unpacked
from chowline.tables.reading import COLUMNAR, WORKBOOK, no_rows_error, read_sheet
from chowline.tables.sheet import Sheet
from chowline.tables.table import Table
from chowline.tables.unpacking import unpacked_file
from chowline_schemas.tables import ReadOptions, TableInfo, TableLimits

MOST_PART_BYTES = 2**26
PARTS_IN_MEMORY = 16
MOST_GROWTH = 200  # of a file that is read in parts, so that a small one cannot fill the disk


def store_file(source: Path, target: Path, limits: TableLimits, options: ReadOptions, memory: int) -> TableInfo:
    """Read the file `source`, and save it as a `Table` at `target`, beside which parts are kept meanwhile.

    `memory` is the most bytes that are held unpacked at once.
    """
    with suppress(UnpackedError):  # with room to spare, as reading in parts gives the same table
        return _store_whole(source, target, _within(limits, memory // 2), options)
    limits = _within(limits, max(memory, MOST_GROWTH * source.stat().st_size))
    with TemporaryDirectory(dir=target.parent) as folder:
        plain = unpacked_file(source, Path(folder, "unpacked"), limits)
        if info := store_in_parts(plain, target, Spool(Path(folder), memory), limits, options, memory):
            return info
    try:
        return _store_whole(source, target, _within(limits, memory), options)
    except UnpackedError as error:
        if limits.max_unpacked_bytes <= memory:
            raise
        raise LimitError(f"{error} CSV and Parquet may be larger, as they are read in parts.") from error


def store_in_parts(
    plain: Path, target: Path, spool: Spool, limits: TableLimits, options: ReadOptions, memory: int
) -> TableInfo | None:
    """Store the uncompressed file `plain` by way of `spool`. None for a format that can only be read whole."""
    check_unpacked(plain.stat().st_size, limits)
    part_bytes = min(memory // PARTS_IN_MEMORY, MOST_PART_BYTES)
    with plain.open("rb") as file:
        head = file.read(16)
    sheet: Sheet | None = None
    if not (COLUMNAR.match(head) or head.startswith(WORKBOOK)):
        sheet = spool_delimited(plain, spool, limits, options, part_bytes // 2)  # its cells take more than its text
    elif head.startswith(b"PAR1"):
        sheet = _spool_parquet(plain, spool, limits, part_bytes, memory)
    if sheet is None:
        return None
    check_shape(spool.rows, len(spool.names), limits)
    if not (spool.rows and spool.names):
        raise no_rows_error(sheet)
    return store(spool, sheet, target)


def _spool_parquet(path: Path, spool: Spool, limits: TableLimits, part_bytes: int, memory: int) -> Sheet:
    warnings, index, commas = dict[str, None](), tuple[str, ...](), False
    for part in parquet_parts(path, limits, part_bytes, memory):
        spool.add(part.frame)
        warnings, index = warnings | dict.fromkeys(part.warnings), part.index
        commas = commas or has_commas(part.frame)
    spool.categories = parquet_categories(path)
    return Sheet(pl.DataFrame(), list(warnings), commas=commas, index=index)


def has_commas(part: pl.DataFrame) -> bool:
    return any(each.str.contains(",", literal=True).any() for each in part if each.dtype == pl.String)


def _store_whole(source: Path, target: Path, limits: TableLimits, options: ReadOptions) -> TableInfo:
    table = Table.of(read_sheet(source, limits, options))
    table.save(target)
    return table.info


def _within(limits: TableLimits, size: int) -> TableLimits:
    return limits.model_copy(update={"max_unpacked_bytes": min(limits.max_unpacked_bytes, size)})
