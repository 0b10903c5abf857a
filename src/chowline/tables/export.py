"""CSV that a spreadsheet can open safely."""

from pathlib import Path
from typing import IO

import polars as pl

from chowline.tables.sheet import column_names

_FORMULA = r"^'*(\s*[=+\-@]|[\t\r])"  # text that already has apostrophes gets one more, so that reading can undo it
_NUMBER = r"^\s*[-+]?[$€£]?[\d.,' ]*([eE][-+]?\d+)?\s*%?$"  # `-1,5` starts like a formula, but can call nothing


def _defused(text: pl.Series) -> pl.Series:
    risky = (text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)).fill_null(False)
    return ("'" + text).zip_with(risky, text) if risky.any() else text


def restored(text: pl.Series) -> pl.Series:
    """A file's cells without the apostrophe that `write_csv` and other careful programs put before a formula."""
    if not (marked := text.str.starts_with("'").fill_null(False)).any():
        return text
    return text.str.slice(1).zip_with(marked & text.str.contains(_FORMULA).fill_null(False), text)


def _as_text(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.List):
        if column.dtype.inner == pl.Struct:
            return "[" + column.list.eval(pl.element().struct.json_encode()).list.join(", ") + "]"
        joined = column.cast(pl.List(pl.String)).list.join(", ", ignore_nulls=True)
        if not column.dtype.inner.is_numeric():
            return _defused(joined)
        return "[" + column.list.eval(pl.element().cast(pl.String).fill_null("null")).list.join(", ") + "]"
    return _defused(column.cast(pl.String)) if column.dtype in (pl.String, pl.Categorical, pl.Enum) else column


def write_csv(frame: pl.DataFrame, target: Path | str | IO[bytes], header: bool = True) -> None:
    """Write at full precision. Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    names = column_names(_defused(pl.Series(frame.columns, dtype=pl.String)))
    cells = pl.DataFrame([_as_text(column).alias(name) for name, column in zip(names, frame, strict=True)])
    cells.write_csv(target, include_header=header)
