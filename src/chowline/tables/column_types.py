"""Telling what each column holds."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
import polars as pl

from chowline.core.matrix import Mask
from chowline.core.phrases import count, quote
from chowline.tables.cells.answers import ANSWER_SEPARATORS, MOST_JUDGED_CELLS, answer_separator
from chowline.tables.cells.calendar import counted_beside, is_figures, read_counted, usual_date
from chowline.tables.cells.column import Cells, column_decimal, is_plain, sample_texts
from chowline.tables.cells.dates import (
    contrary_marks,
    order_doubt,
    read_date,
    shown_day_first,
    shown_orders,
    unclear_date,
    write_date,
)
from chowline.tables.cells.levels import MISSING, TRUTH, level_keys
from chowline.tables.cells.missing import MISSING_WORDS, is_missing
from chowline.tables.cells.numbers import EXACT_WHOLE
from chowline.tables.cells.quantities import parse_quantity
from chowline.tables.cells.vectors import read_vector
from chowline.tables.cells.words import name_words, spaced_length
from chowline.tables.number_columns import VARIED_STRAY_SHARE, NumberColumn, are_codes
from chowline_schemas.tables import Assumption, ColumnInfo, ColumnType, DecimalMark

MOST_DISTINCT = 1000  # more different values than this are not counted
STRAY_SHARE = 0.05  # a column keeps its type with this share of cells that are something else
# Stray cells such as `pending` and `on request` may fill any share of a column, if there are at most this many
# different ones, and the column has more than this many different values for each.
MOST_REMARKS, VALUES_A_REMARK = 10, 5
MANY_TEXTS = 100  # with more different cells than this in its sample, a column of short phrases may be free text

_ISO_DATE = r"^\d{4}-\d\d-\d\d([T ]([01]\d|2[0-3])(:[0-5]\d){1,2}(\.\d+)?(Z|[-+]\d\d:\d\d)?)?$"
_SPELT_CODE = re.compile(r"0\d|\d{16,}$")
_DATE_WORD = re.compile(
    r".*(?:date|datum|timestamp)|dt|ts|day|time|fecha|when|since|due|start|end|born|birth(?:day)?|dob"
    r"|joined|created|updated|modified|opened|closed|started|ended|hired|ordered|shipped|expires"
)


@dataclass(frozen=True)
class Typed:
    column: pl.Series  # as numbers where that loses no spelling that matters; else as it came
    info: ColumnInfo
    assumptions: list[Assumption] = field(default_factory=list)


def type_column(column: pl.Series, decimal: DecimalMark) -> Typed:
    if column.dtype == pl.String:
        column = _as_plain_numbers(column, decimal)
    if _holds_long_codes(column):
        return _levels(column, "category")
    if column.dtype.is_numeric():
        return Typed(column, _number_info(column), _date_doubts(column))
    if column.dtype == pl.Boolean or column.dtype.is_temporal():
        kind: ColumnType = "boolean" if column.dtype == pl.Boolean else "date"
        return Typed(column, _info(column, kind, column.null_count()))
    if column.dtype == pl.List:
        return _lists(column)
    if column.dtype != pl.String:
        return _levels(column, "category")
    texts = sample_texts(column)
    missing = set(filter(is_missing, set(texts)))
    sample = [text for text in texts if text not in missing]
    if not sample:
        sample = [text for text in column.drop_nulls().unique(maintain_order=True).head(300) if not is_missing(text)]
    if decimal == "." and sample and is_plain(column) and not are_codes(sample):
        return Typed(column, _number_info(column.cast(pl.Float64)))
    return (
        _dates(column, sample)
        or _vectors(column, sample)
        or _answers(column, sample)
        or _numbers(column, sample, decimal)
        or _words(column, sample)
    )


def _date_doubts(column: pl.Series) -> list[Assumption]:
    """A spreadsheet's dates become day numbers when they lose their format. Only the name tells them from prices."""
    if not any(map(_DATE_WORD.fullmatch, name_words(column.name))):
        return []
    numbers = column.filter(column.is_finite()).head(100).to_list()
    if (days := usual_date(numbers)) is None:
        return []
    text = (
        f"Column {quote(column.name)} was read as numbers, but {quote(numbers[0])} may stand for {write_date(days)}. "
        "If so, give it the type `date` in `column_types`."
    )
    return [Assumption(column=column.name, setting="column_types", text=text)]


def _holds_long_codes(column: pl.Series) -> bool:
    """Whole numbers that recur and that a double cannot hold. Those that all differ may be times in nanoseconds."""
    return (
        column.dtype.is_integer()
        and max(cast(int, column.max() or 0), -cast(int, column.min() or 0)) >= EXACT_WHOLE
        and column.n_unique() * 2 <= len(column)
    )


def _as_plain_numbers(column: pl.Series, decimal: DecimalMark) -> pl.Series:
    """Stores text as the numbers that `read_number` gives, but keeps `007` and `1.50` where they could be labels."""
    head = column.head(20)
    if _cast_all(head, pl.Float64) is None or column.null_count() == len(column):
        return column
    if _cast_all(head, pl.Int64) is not None and (whole := _cast_all(column, pl.Int64)) is not None:
        return whole if whole.cast(pl.String).equals(column) else column
    numbers = _cast_all(column, pl.Float64)
    if numbers is None or (decimal == "," and column_decimal(column) != "."):
        return column
    if _distinct(numbers) is None and not any(map(_SPELT_CODE.match, sample_texts(column))):
        return numbers
    return numbers if all(repr(float(text)) == text for text in column.unique().drop_nulls().to_list()) else column


def _cast_all(column: pl.Series, dtype: type[pl.DataType]) -> pl.Series | None:
    """None unless every cell can be cast."""
    converted = column.cast(dtype, strict=False)
    return converted if converted.null_count() == column.null_count() else None


def _distinct(column: pl.Series) -> int | None:
    if _starts_varied(column):
        return None
    found = column.n_unique() - (column.null_count() > 0)
    return found if found <= MOST_DISTINCT else None


def _starts_varied(column: pl.Series) -> bool:
    return len(column) > 4 * MOST_DISTINCT and column.head(4 * MOST_DISTINCT).n_unique() > MOST_DISTINCT + 1


def _info(column: pl.Series, kind: ColumnType, missing: int, **more: Any) -> ColumnInfo:
    return ColumnInfo(name=column.name, type=kind, missing=missing, distinct=_distinct(column), **more)


def _number_info(column: pl.Series) -> ColumnInfo:
    if not column.dtype.is_float():
        return _info(column, "number", column.null_count(), whole=True)
    finite = column.is_finite()
    present = column if finite.all() else column.filter(finite)
    whole = all((part == part.floor()).all() for part in (present.head(20), present))
    return _info(present, "number", len(column) - int(finite.sum()), whole=whole)


def _mostly(sample: Sequence[str], read: Callable[[str], object]) -> bool:
    """A quick look that spares reading a whole column as the wrong type. A word such as `pending` counts once."""

    def holds(texts: Sequence[str]) -> bool:
        some = Counter(texts[:: max(1, len(texts) // 30)])
        readable = sum(times for text, times in some.items() if read(text) is not None)
        return readable > 0 and readable * 3 >= some.total() * 2

    return holds(sample) or holds(list(dict.fromkeys(sample)))


def _with_strays(column: pl.Series, info: ColumnInfo, stray: Mask, share: float = STRAY_SHARE) -> Typed | None:
    """The column, if its cells of another type are few, or are a few remarks among many values; they are missing."""
    strays = int(stray.sum())
    if not strays:
        return Typed(column, info)
    if strays > max(1, share * (len(column) - info.missing + strays)) and not _are_remarks(column, stray):
        return None
    row = int(stray.argmax())
    warning = (
        f"Column {quote(column.name)} has {count(strays, 'cell')} that cannot be read as a {info.type}, "
        f"first {quote(column[row])} in row {row:,}; they count as missing."
    )
    return Typed(column, info, [Assumption(column=column.name, setting="column_types", text=warning)])


def _are_remarks(column: pl.Series, stray: Mask) -> bool:
    if column.dtype != pl.String:
        return False
    remarks = column.filter(stray).unique()
    if len(remarks) > MOST_REMARKS or (remarks.str.contains(r"^\s*\d").sum() > 2):
        return False
    return column.n_unique() > VALUES_A_REMARK * len(remarks)


def _numbers(column: pl.Series, sample: list[str], decimal: DecimalMark) -> Typed | None:
    if not _mostly(sample, parse_quantity) or are_codes(sample):
        return None
    numbers = NumberColumn.read(column, decimal)
    info = _number_info(pl.Series(column.name, numbers.values))
    if numbers.are_levels(info.distinct):
        return None
    info.whole = info.whole or (len(exact := numbers.exact()) > 0 and not (exact % 1).any())
    varied = numbers.is_varied(info.distinct)
    if typed := _with_strays(column, info, numbers.stray, VARIED_STRAY_SHARE if varied else STRAY_SHARE):
        for text in numbers.warnings():
            typed.assumptions.append(Assumption(column=column.name, setting="column_types", text=text))
    return typed


def _dates(column: pl.Series, sample: list[str]) -> Typed | None:
    worded = [text for text in sample if not is_figures(text)]
    counts = counted_beside(sample, False) if STRAY_SHARE < len(worded) / max(len(sample), 1) < 1 else ""

    def read(cell: object, day_first: bool = False, counts: str = counts) -> float | None:
        days = read_date(cell, day_first)
        return read_counted(cell, counts, ()) if days is None and counts else days

    if not _mostly(sample, read):
        return None
    iso = column.str.contains(_ISO_DATE) & column.str.head(10).str.to_date("%Y-%m-%d", strict=False).is_not_null()
    rest = (~iso.fill_null(False)).arg_true().to_numpy()
    cells = Cells.of(column.gather(rest))
    day_first = shown_day_first(cells.values)
    counts = counts or counted_beside([*cells.values, *worded], bool(day_first))
    days = [read(cell, bool(day_first), counts) for cell in cells.values]
    stray = np.zeros(len(column), bool)
    stray[rest] = cells.by_row(np.array([day is None for day in days], bool))
    missing = int(cells.counts()[np.isnan(np.array(days, float))].sum())
    typed = _with_strays(column, _info(column, "date", missing), stray)
    if typed and (example := unclear_date(cells.values)):
        text = order_doubt(column.name, example, bool(day_first))
        if day_first is None:
            text += " Set `day_first` if that is wrong."
            typed.assumptions.append(Assumption(column=column.name, setting="day_first", text=text))
        elif len(shown_orders(cells.values)) > 1 and not contrary_marks(cells.values, day_first):
            text += " The column has dates in both orders."
            typed.assumptions.append(Assumption(column=column.name, setting="column_types", text=text))
    return typed


def _answers(column: pl.Series, sample: list[str]) -> Typed | None:
    if not any(separator in text for text in sample for separator in ANSWER_SEPARATORS):
        return None
    return _free_text(column) if answer_separator(column.unique(maintain_order=True).head(MOST_JUDGED_CELLS)) else None


def _vectors(column: pl.Series, sample: list[str]) -> Typed | None:
    if not _mostly(sample, read_vector):
        return None
    return _of_one_length(column, np.array([_vector_length(text) for text in column]))


def _vector_length(text: str | None) -> int:
    """0 for a missing cell, and -1 for one that is no vector."""
    if is_missing(text):
        return 0
    vector = read_vector(text)
    return -1 if vector is None else len(vector)


def _lists(column: pl.Series) -> Typed:
    if typed := _of_one_length(column, column.list.len().fill_null(0).to_numpy()):
        return typed
    return _free_text(as_stored(column, pl.String()))


def as_stored(column: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Part of a column, as `type_column` stores the whole when it gives it that dtype."""
    if column.dtype == pl.List and dtype == pl.String:
        return column.cast(pl.List(pl.String)).list.join(" ")
    return (column.cast(pl.String) if dtype == pl.Categorical else column).cast(dtype)


def _of_one_length(column: pl.Series, lengths: Any) -> Typed | None:
    if not (lengths > 0).any():
        return None
    length = Counter(lengths[lengths > 0].tolist()).most_common(1)[0][0]
    info = ColumnInfo(name=column.name, type="vector", missing=int((lengths != length).sum()), length=length)
    return _with_strays(column, info, (lengths != length) & (lengths != 0))


def _words(column: pl.Series, sample: list[str]) -> Typed:
    times = Counter(sample)
    words = sum(spaced_length(text) * times[text] for text in times) / max(len(sample), 1)
    varied = len(times) > len(sample) / 2
    many = len(times) > MANY_TEXTS
    tags = bool(times) and all(text.startswith('["') or text == "[]" for text in times)
    if tags or (words >= 3 and (varied or many)) or (words >= 1.8 and varied and many):
        return _free_text(column)
    return _levels(column)


def _count_missing(column: pl.Series) -> int:
    pattern = rf"(?i)^\s*({'|'.join(map(re.escape, MISSING_WORDS))})\s*$"
    return int(column.cast(pl.String).str.contains(pattern).fill_null(True).sum())


def _free_text(column: pl.Series) -> Typed:
    return Typed(column, _info(column, "text", _count_missing(column)))


def _levels(column: pl.Series, kind: ColumnType | None = None) -> Typed:
    tally = None if _starts_varied(column) else column.alias("value").value_counts()
    if tally is None or len(tally) > 2 * MOST_DISTINCT:
        return Typed(column, ColumnInfo(name=column.name, type="category", missing=_count_missing(column)))
    values, counts = (each.to_list() for each in tally.sort("count", pl.col("value").cast(pl.String), descending=True))
    spellings = defaultdict(list)
    missing = 0
    for key, value, rows in zip(level_keys(values, counts), values, counts, strict=True):
        if key == MISSING:
            missing += rows
        else:
            spellings[key].append(value)
    levels = set(spellings)
    # `F` alone, or `T` with `N`, is more likely a code than a truth value.
    spelt_out = any(len(level) > 1 for level in levels)
    truth = levels <= TRUTH.keys() and (spelt_out or levels in ({"t", "f"}, {"y", "n"}))
    kind = kind or ("boolean" if truth else "category")
    distinct = len(levels) if len(levels) <= MOST_DISTINCT else None
    typed = Typed(column, ColumnInfo(name=column.name, type=kind, missing=missing, distinct=distinct))
    slips = [f"{quote(slip)} as {quote(usual)}" for usual, *others in spellings.values() for slip in others]
    if slips and kind == "category":
        more = f", and {len(slips) - 3:,} more spellings likewise" if len(slips) > 3 else ""
        text = f"In column {quote(column.name)}, read {', '.join(slips[:3])}{more}."
        typed.assumptions.append(Assumption(column=column.name, text=text))
    return typed
