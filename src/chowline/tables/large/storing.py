"""From a spool to a stored table, which is the one that `Table.of` and `Table.save` would make of the same cells."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from chowline.core.phrases import quote
from chowline.tables.column_types import Typed, as_stored, type_column
from chowline.tables.describing import describe
from chowline.tables.large.spool import Spool
from chowline.tables.notation import Notation, notation_of
from chowline.tables.sheet import Sheet
from chowline.tables.table import ROW_GROUP, footer_of
from chowline_schemas.tables import Assumption, DecimalMark, TableInfo


def store(spool: Spool, sheet: Sheet, target: Path) -> TableInfo:
    """`sheet` has what the reader said of the file, and no cells."""
    sheet = replace(sheet, frame=pl.DataFrame(schema=spool.names))
    notation = notation_of(spool, sheet.semicolons) if sheet.commas or sheet.semicolons else Notation(".", {})
    dtypes: dict[str, pl.DataType] = {}
    info = describe(
        spool, spool.rows, sheet, notation, lambda each: dtypes.update({each.name: each.dtype}), partial(_typed, spool)
    )
    schema = pl.DataFrame(schema=dtypes).to_arrow().schema
    texts = [name for name, dtype in dtypes.items() if dtype in (pl.String, pl.Categorical)]
    with pq.ParquetWriter(target, schema, compression="lz4", use_dictionary=texts, write_statistics=False) as writer:
        for part in spool.parts(spool.names):
            cells = pl.DataFrame([as_stored(column, dtypes[column.name]) for column in part])
            writer.write_table(cells.to_arrow().cast(schema), row_group_size=ROW_GROUP)
        writer.add_key_value_metadata(footer_of(info))
    return info


def _typed(spool: Spool, column: pl.Series, decimal: DecimalMark) -> Typed:
    """Where `column` is only a sample, that gives the type, and each part of the whole gives its missing cells."""
    typed, name = type_column(column, decimal), column.name
    if (step := spool.step(name)) == 1:
        return typed
    info, missing, is_alike = typed.info, 0, True
    for part in spool.parts([name]):
        own = type_column(part.to_series(), decimal)
        missing += own.info.missing if own.info.type == info.type else own.column.null_count()
        info.whole &= own.info.whole or own.info.missing == len(part)
        is_alike &= own.column.dtype == typed.column.dtype
    info.missing = missing
    text = f"Column {quote(name)} is too large to hold, so its type was told from one row in {step:,}."
    stored = typed.column if is_alike or column.dtype == pl.List else column
    return Typed(stored, info, [Assumption(column=name, setting="column_types", text=text)])
