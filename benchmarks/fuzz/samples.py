"""Small, sound files that between them reach each part of the readers."""

import gzip
import io
import json
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from itertools import combinations_with_replacement
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter

NAMES = ["amount", "town", "joined", "note"]
ROWS = [
    ["1200.5", "Köln", "2024-01-31", "asked about it twice"],
    ["-3", "Oslo", "01/02/2024", "[1 2]"],
    ["", "Köln", "3 May 2023 14:58", "'=1+1"],
    ["7.125", "köln", "n/a", "yes"],
]


def delimited() -> list[bytes]:
    head, *lines = (",".join(row) + "\n" for row in [NAMES, *ROWS])
    body = "".join(lines)
    plain = head + body
    texts = [
        *(plain.replace(",", mark) for mark in (",", "\t", " | ", "::")),
        *(plain.replace("\n", ending) for ending in ("\r\n", "\r", ",\n")),
        body,
        "sep=;\n" + plain.replace(",", ";").replace(".", ","),
        f"Members\n\nSpending,,Person,\n{head}EUR,,,\n{body}{head}1204.625,Total,,\nSource: the shop\n",
        f"```csv\n# exported today\n{plain}```\n",
        "".join(f'"{line}"\n' for line in plain.splitlines()),
        'a, b\n"$1,234.50", "two\nlines"\n($5), "say ""hi"""\n',
        'a b c\n1 2 "x y"\n3 4 z\n5 6 z\n',
        "red,s\nblue,m\nred,s\nblue,m\n",
        "date,code,weight\n45292,007,12 kg\n45300,12345678901234567890,7 kg\n",
        "weight\n1,5\n2,25\n",
    ]
    encoded = [plain.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")]
    return [*map(str.encode, texts), *encoded, "a,b\n東京,1\n".encode("cp932"), gzip.compress(plain.encode(), mtime=0)]


def documents() -> list[bytes]:
    records = [dict(zip(NAMES, row, strict=True)) for row in ROWS[:2]]
    values = [
        records,
        {"results": records, "other": [1]},
        {"schema": {"primaryKey": ["a"], "pandas_version": "1"}, "data": [{"a": 0, "b": 1.5}]},
        [{"a": 1, "b": {"c": [1, 2]}}, {"a": "x", "b": None}],
        {"columns": ["a", "b"], "data": [[1, 2.5], [12345678901234567890, "x"]]},
        {"columns": ["a"], "rows": [[True], [None]]},
        {"a": {"0": 1, "1": 2}, "b": {"0": [1], "1": [2]}},
        {"a": [1, 2.5], "b": [["x"], []]},
        [["a", "b"], [1, 2]],
    ]
    long_enough_for_simdjson = b'{"data": [[1, 2], [3, 4]]}' + b" " * 2100
    return [*(json.dumps(value).encode() for value in values), b'{"a": 1}\n{"a": NaN}\n', long_enough_for_simdjson]


def arff() -> list[bytes]:
    head = (
        "% Plants\n@relation r\n@attribute size REAL\n@attribute 'n' {1,2,3}\n"
        "@attribute kind {'wild rose', fern}\n@data\n"
    )
    bodies = [
        "5.1,3,'wild rose'\n4.9, ?, fern % doubtful\n6.3,2,\"fe\\trn\",{2}\n",
        "{0 5.1, 1 3}\n{0 4.9,1 ?,2 'fern'}\n{}\n",
        "5.1 3 fern\n4.9\t1\t'wild rose'\n",
    ]
    return [(head + body).encode() for body in bodies]


def dates() -> list[bytes]:
    """Columns of two cells, one on each line."""
    cells = [
        *("2024-01-31T10:00:00Z", "2023-W18-1", "2023Q1", "May-23", "14:58", "14h58", "25.03.55", "2023年5月3日"),
        *("01May2023:14:58:00", "Mon Oct 16 14:58:00 UTC 2023", "3/25/55 6:30 p.m. +05:30", "3. März 2023"),
        *("01-MAY-23 02.58.00.000000 PM", "20230501_145800", "20231016", "45292", "1700000000000"),
    ]
    return ["\n".join(pair).encode() for pair in combinations_with_replacement(cells, 2)]


def quantities() -> list[bytes]:
    """Columns with a cell on each line."""
    columns = [
        "558.5K|1.260M|950|7.5k|2 million|(3k)",
        "1,200 sq ft|90 m²|1 acre|1200-1260|<500 sqft|800 sq. ft. (carpet)",
        "$20/hr|$21 per hour|USD 22|$50-70k/yr|Rs. 5 lakh|5 €",
        "5'7\"|6'|5 ft 10 in|175 cm|1.8m|1h 30m",
        "0.05|6.3%|0.07|>9,5|90+|1.6 Turbo|0000|20 °C|68°F",
        "Go;Java|C++;Go|Java;C;Go|C|Go;C++|SQL;C|Java;SQL|C;SQL;Go",
        "2024-01-31|45292|31.01.2024|1/31/2024|20240131|45300",
    ]
    return [each.replace("|", "\n").encode() for each in columns]


def workbooks() -> list[bytes]:
    with xlsxwriter.Workbook(out := io.BytesIO(), {"default_date_format": "yyyy-mm-dd"}) as book:
        book.set_properties({"created": datetime(2024, 1, 1)})
        book.add_worksheet("Notes").write(0, 0, "Exported on Monday")
        sheet = book.add_worksheet("Data")
        sheet.write_row(1, 1, ["region", "n", "day", "paid"])
        sheet.merge_range(2, 1, 4, 1, "north")
        for row in (2, 3, 4):
            sheet.write_row(row, 2, [row / 2, date(2024, 1, row), row > 2])
    others = [path.read_bytes() for path in sorted(Path(__file__).with_name("workbooks").iterdir())]
    return [out.getvalue()] * len(others) + others  # half of all inputs are xlsx


def columnar() -> list[bytes]:
    numbers, words = pa.array([1, None, 3, 1]), pa.array(["a", "a longer text than a view holds", None, "a"])
    arrays = [
        *(numbers.cast(kind) for kind in (pa.int8(), pa.uint64(), pa.float32(), pa.bool_(), pa.duration("ms"))),
        *(numbers.cast(kind) for kind in (pa.timestamp("us", "Europe/Paris"), pa.time64("ns"))),
        *(words.cast(kind) for kind in (pa.string(), pa.large_binary(), pa.string_view())),
        words.dictionary_encode(),
        pa.array([date(2024, 1, 31), None] * 2),
        pa.array([Decimal("1.250"), None] * 2),
        pa.array([bytes(16), None] * 2, pa.uuid()),
        pa.array(['{"n": 1}', None] * 2, pa.json_()),
        pa.array([[1.0, 2.0], None] * 2),
        pa.array([[1.0, 2.0]] * 4, pa.list_(pa.float32(), 2)),
        pa.array([["x"], []] * 2),
        pa.array([[("n", 1)], None] * 2, pa.map_(pa.string(), pa.int8())),
        pa.StructArray.from_arrays([numbers, words], ["p", "q"]),
    ]
    only_in_arrow = [
        pa.array([(1, 2, 3), None] * 2, pa.month_day_nano_interval()),
        pa.ListViewArray.from_arrays([0, 1, 0, 2], [2, 1, 0, 2], numbers),
        pa.RunEndEncodedArray.from_arrays([2, 4], ["a", "b"]),
        pa.UnionArray.from_sparse(pa.array([0, 1, 0, 1], pa.int8()), [numbers, words]),
    ]
    return [
        *(_parquet(array) for array in arrays),
        _parquet(words, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY", row_group_size=2),
        *(_arrow(array, pa.ipc.new_stream) for array in arrays + only_in_arrow),
        *(_arrow(array, pa.ipc.new_file, "zstd") for array in (numbers, words)),
    ]


def _parquet(array: pa.Array, **options: object) -> bytes:
    pq.write_table(pa.table({"c": array}), out := io.BytesIO(), **options)
    return out.getvalue()


def _arrow(array: pa.Array, new: Callable[..., Any], compression: str | None = None) -> bytes:
    table = pa.table({"c": array})
    with new(out := io.BytesIO(), table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
        writer.write_table(table)
    return out.getvalue()
