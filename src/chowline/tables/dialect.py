"""How a text file separates its cells."""

import csv
import importlib.util
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile, islice, takewhile
from typing import Any

from chowline.errors import InputError
from chowline.tables.cells.numbers import read_number
from chowline.tables.header import HEAD_ROWS, is_number, names_numbers

SEPARATORS = {"\t": "a tab", ";": "a semicolon", ",": "a comma", "|": "a bar"}
SPACE = " "  # any run of spaces and tabs
NO_SEPARATOR = "\x1f"  # for a file of one column
HEAD_BYTES = 2**20  # how much of a file is looked at

_RARE_SEPARATORS = ("::", "~", "^")
_SEPARATOR_LINE = re.compile(rb'"?sep=([\t;,|])"?[\t;,|]*\r?\n')
_COMMENTS = re.compile(rb"(?:\s*+\x22?(?:#|%|//|!|; )[^\n]*+\n)++")
_SPACED_MARK = re.compile(rb"\s*\x22?(#+|%+|//|!|;)\s")
_ONE_COLUMN_OF_DECIMALS = re.compile(rb"[^,;\t|\n]+(?=.*,)(\n-?(\d+(,\d+)?)?\r?)+", re.DOTALL)


def _own_csv_module() -> Any:
    """The limit on a cell's length is global to the module, so this is a copy that the host program does not share."""
    spec: Any = importlib.util.find_spec("_csv")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(2**31 - 1)
    return module


_csv = _own_csv_module()


class QuoteError(InputError):
    """A quoted cell is not closed."""


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None = '"'
    lines_above: int = 0  # cut off before the text: comments, or a long file's earlier parts
    rare_separator: str = ""  # such as `::`, which `prepared` replaces with `NO_SEPARATOR`
    is_wrapped: bool = False  # a spreadsheet that showed each line in one cell has saved it in quotes

    def prepared(self, data: bytes) -> bytes:
        """Lines of the file, as text that has `separator` between its cells."""
        if self.is_wrapped:
            return "\n".join("".join(row) for _, row in Dialect(NO_SEPARATOR).rows(data)).encode()
        return data.replace(self.rare_separator.encode(), NO_SEPARATOR.encode()) if self.rare_separator else data

    def rows(self, data: bytes, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Each row, with the number of the line on which it starts."""
        lines: Iterator[str] = io.TextIOWrapper(io.BytesIO(data), "utf-8", "replace", newline="")
        if self.separator == SPACE:
            lines = (line.replace("\t", SPACE).strip() + "\n" for line in lines)
        reader = _csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )
        line = self.lines_above + 1
        try:
            for row in reader:
                yield line, row
                line = self.lines_above + reader.line_num + 1
        except _csv.Error as error:
            raise QuoteError(
                f"A quotation mark on line {line:,} is not closed at the end of its cell. "
                'Put the whole cell in quotes, and write "" for a quotation mark inside it.'
            ) from error


def find_dialect(data: bytes) -> tuple[bytes, Dialect]:
    """The text that is to be parsed, and how. Comments above it are cut off first, so as not to sway the guess."""
    if (found := _COMMENTS.match(data)) and data[found.end() : found.end() + HEAD_BYTES].strip():
        lines = found[0].splitlines(keepends=True)
        comments = lines[: len(lines) - _rows_among(lines, data[found.end() : found.end() + HEAD_BYTES])]
        data, dialect = _dialect_below_comments(data[sum(map(len, comments)) :])
        return data, replace(dialect, lines_above=len(comments))
    return _dialect_below_comments(data)


def _rows_among(marked: list[bytes], below: bytes) -> int:
    """How many of the last lines that start as comments do are the table's own, such as `# x,y` or `#ff0000,red`."""
    separator = _common_separator(below)
    if not (rows := _first_rows(below, separator)) or (names_numbers(rows) and not any(map(is_number, rows[0]))):
        return 0
    widths = {len(row) for row in rows[:2]}

    def is_row(at: int) -> bool:
        is_prose = at > 1 and _SPACED_MARK.match(marked[-at])
        return not is_prose and all(len(row) in widths for row in _first_rows(marked[-at], separator))

    return len(list(takewhile(is_row, range(1, len(marked) + 1))))


def _dialect_below_comments(data: bytes) -> tuple[bytes, Dialect]:
    if stated := _SEPARATOR_LINE.match(data):
        return b"\n" + data[stated.end() :], Dialect(stated[1].decode())
    head = data[:HEAD_BYTES]
    separator = _common_separator(head)
    first_line = _first_rows(head.lstrip().partition(b"\n")[0], separator)
    inner = None if any(len(row) > 1 for row in first_line) else _inner_separator(head)
    dialect = Dialect(separator)
    if inner and inner in _RARE_SEPARATORS:
        dialect = Dialect(NO_SEPARATOR, rare_separator=inner)
    elif inner and separator == NO_SEPARATOR:
        dialect = Dialect(inner, is_wrapped=True)
    return dialect.prepared(data), dialect


def _inner_separator(head: bytes) -> str | None:
    """Where the first line seems to be one cell: a mark that cuts every line into three or more."""
    lines = [row[0] for row in _first_rows(head, NO_SEPARATOR)]
    for mark in (*SEPARATORS, *_RARE_SEPARATORS) if len(lines) > 1 else ():
        marks = lines[0].count(mark)
        is_value = f"{mark} " in lines[0] or lines[0].startswith(("[", "{")) or _is_number_or_missing(lines[0])
        if marks > 1 and not is_value and all(line.count(mark) >= marks for line in lines):
            return mark
    return None


def _common_separator(head: bytes) -> str:
    """The mark that cuts most of the first rows into the same number of cells; of equals, the most cells."""
    if _ONE_COLUMN_OF_DECIMALS.fullmatch(head[:2000].rpartition(b"\n")[0]):
        return NO_SEPARATOR

    def fit(separator: str) -> tuple[float, int]:
        widths = list(map(len, _first_rows(head, separator)))
        common = Counter(width for width in widths if width > 1).most_common(1)
        below_titles = list(dropwhile(lambda width: width == 1, widths))
        if not common or (widths[0] == 1 and below_titles.count(1) > len(below_titles) / 4):
            return 0, 0
        width, agreeing = common[0]
        return (agreeing + (widths[0] == width) / 2) / len(widths), width  # the header counts for more

    fits = {mark: fit(mark) for mark in SEPARATORS if mark.encode() in head}
    best = max((mark for mark in fits if fits[mark][1]), key=fits.__getitem__, default=NO_SEPARATOR)
    return SPACE if b" " in head and _is_spaced(head, best) else best


def _first_rows(head: bytes, separator: str) -> list[list[str]]:
    return [row for _, row in islice(Dialect(separator).rows(head), HEAD_ROWS) if "".join(row).strip()]


def _is_spaced(head: bytes, rival: str) -> bool:
    """Spaces also occur within cells, so they separate only rows that all agree, and that `rival` does not explain."""
    others = [row for row in _first_rows(head, rival) if not row[0].startswith("#")]
    if not others:
        return False
    # Some old files have numbers in aligned columns, and then a tab before a name.
    if len(others[0]) > 1 and not (rival == "\t" and _is_several_numbers(others[-1][0])):
        return False
    rows = [row for row in _first_rows(head, SPACE) if not row[0].startswith("#")]
    widths = Counter(map(len, rows[1:]))
    width, agreeing = widths.most_common(1)[0] if widths else (0, 0)
    if width < 2 or agreeing < 0.9 * widths.total():
        return False
    last_rows = [row for row in rows[-5:][1:] if len(row) == width]
    numbers = sum(all(_is_number_or_missing(row[at]) for row in last_rows) for at in range(width))
    if len(rows[0]) == width:
        # Two words may be one column, such as `full name`, unless one of them is a number or a recurring label.
        ends_in_labels = len({row[-1] for row in rows}) * 4 < len(rows)
        return width > 2 or numbers > 0 or ends_in_labels
    # R leaves out the name of its rows' names. A title may also stand above the header.
    return len(rows[0]) > 1 and numbers > 1 and not _is_number_or_missing(others[-1][0])


def _is_several_numbers(cell: str) -> bool:
    words = cell.split()
    return len(words) > 2 and not _is_number_or_missing(cell) and all(map(_is_number_or_missing, words))


def _is_number_or_missing(cell: str) -> bool:
    return read_number(cell) is not None
