"""A file that is read in parts gives the table that it gives when read whole."""

import gzip
import io
import zipfile
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from polars.testing import assert_frame_equal

from chowline.errors import InputError, LimitError
from chowline.tables.large.reading import store_file
from chowline.tables.large.spool import Spool
from chowline.tables.reading import read_table
from chowline.tables.table import Table
from chowline_schemas.tables import ReadOptions, TableLimits

ROWS = 6000
MEMORY = 250_000  # holds any one column, but no table


def lines(separator=",", last="plain"):
    rng = np.random.default_rng(0)
    header = ["id", "price", "size", "day", "code", "count", "weight", "remark"]
    rows = [
        [
            str(row),
            f"{rng.normal(50, 9):.3f}",
            ("small", "large", "Large ")[row % 7 % 3],
            f"{row % 12 + 1:02}/{row // 500 + 1:02}/2024",
            str(row % 50),
            str(row % 9),
            f"{row % 300} kg",
            last if row % 97 == 0 or row == ROWS - 1 else "none at all",
        ]
        for row in range(ROWS)
    ]
    rows[-5][1], rows[-6][3], rows[-7][4] = "pending", "31/12/2024", "007"  # each decides its column, and comes late
    return [separator.join(row) for row in [header, *rows]]


def text(rows, ending="\n", encoding="utf-8"):
    return (ending.join(rows) + ending).encode(encoding)


def zipped(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("table.csv", content)
    return file.getvalue()


def parquet(**options):
    rng, rows = np.random.default_rng(0), range(ROWS)
    columns = {
        "x": rng.normal(size=ROWS),
        "written": [f"{row},5" for row in rows],
        "kind": pa.array([f"kind {row // 1000}" for row in rows]).dictionary_encode(),
        "coded": pa.array([row // 2000 for row in rows]).dictionary_encode(),
        "at": [datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=row) for row in rows],
        "day": [date(2024, 1, 1 + row % 28) for row in rows],
        "late": [None if row < 5000 else [1.0, row] for row in rows],
        "ragged": [[1.0] * (row % 3 + 1) for row in rows],
        "huge": [Decimal(10**20 if row == 5990 else row) for row in rows],
        "binary": [b"\xff" if row == 5990 else b"a" for row in rows],
        "nested": [{"a": row, "b": row % 2 == 0} for row in rows],
    }
    pq.write_table(pa.table(columns), file := io.BytesIO(), **options)
    return file.getvalue()


PLAIN = lines()
FILES = {
    "plain": text(PLAIN),
    "no last line break": text(PLAIN)[:-1],
    "windows": text(PLAIN, "\r\n", "utf-8-sig"),
    "old mac": text(PLAIN, "\r"),
    "utf-16": text(lines("\t", "größer"), encoding="utf-16"),
    "a late accent": text([*PLAIN, PLAIN[1].replace("plain", "très élevé à côté")], encoding="cp1252"),
    "line breaks in cells": text(lines(last='"one,' + '\n""two"",' * 40 + '"')),
    "inches": text(lines(last='a 5" nail')),
    "semicolons": text(lines(";")).replace(b".", b","),
    "rare separator": text(lines("::")),
    "wrapped": text([f'"{line}"' for line in PLAIN]),
    "titles and totals": text(["# Report", "", *PLAIN, "Total,,,,,23991,,", "Source: sales,,,,,,,"]),
    "units": text([PLAIN[0], ",usd,,,,pcs,,", *PLAIN[1:]]),
    "joined": text(PLAIN[:3000]) + text(PLAIN, encoding="utf-8-sig"),
    "blanks, comments and short rows": text([*PLAIN[:4000], "", "# half", "1,2", *PLAIN[4000:], "3,4,small"]),
    "a spare separator": text([line + "," for line in PLAIN]),
    "no header": text(PLAIN[1:]),
    "gzip": gzip.compress(text(PLAIN)),
    "zip": zipped(text(PLAIN)),
    "parquet": parquet(),
    "parquet in small groups": parquet(row_group_size=50),
}


def stored(folder, content, memory=MEMORY, **limits):
    (source := folder / "upload").write_bytes(content)
    info = store_file(source, folder / "table.parquet", TableLimits(**limits), ReadOptions(), memory)
    table = Table.load(folder / "table.parquet")
    assert table.info == info
    assert {path.name for path in folder.iterdir()} == {"upload", "table.parquet"}
    return table


@pytest.mark.parametrize("name", FILES)
def test_parts_give_the_same_table(tmp_path, monkeypatch, name):
    sizes, add = [], Spool.add
    monkeypatch.setattr(Spool, "add", lambda spool, part: (sizes.append(len(part)), add(spool, part)))
    whole, table = read_table(FILES[name]), stored(tmp_path, FILES[name])
    assert len(sizes) > 5
    assert table.info == whole.info
    assert_frame_equal(table.frame(), whole.frame())


@pytest.mark.parametrize(
    "content",
    [
        text([*PLAIN[:5000], PLAIN[1] + ",spare", *PLAIN[5000:]]),
        text([*PLAIN[:5000], '1,2,"open', *PLAIN[5000:]]),
        gzip.compress(text(PLAIN))[:-500],
        parquet()[:-20],
        b"%PDF-" + bytes(MEMORY),
    ],
    ids=["a long row", "an open quote", "cut gzip", "cut parquet", "pdf"],
)
def test_bad_input_gets_the_same_error(tmp_path, content):
    with pytest.raises(InputError) as whole:
        read_table(content)
    with pytest.raises(InputError) as in_parts:
        stored(tmp_path, content)
    assert str(in_parts.value)[:45] == str(whole.value)[:45]


def test_a_late_change_of_encoding_is_refused(tmp_path):
    with pytest.raises(InputError, match="not utf-8"):
        stored(tmp_path, text(lines(last="é")).replace(b"none", "größe".encode()) + b"1,2,gr\xf6\xdfe\n")


def test_a_column_too_large_to_hold_is_typed_from_a_sample(tmp_path):
    rng = np.random.default_rng(0)
    notes = [None if row % 10 == 0 else " ".join(map("w{}".format, rng.integers(999, size=30))) for row in range(ROWS)]
    frame = pl.DataFrame({"note": notes, "vector": rng.normal(size=(ROWS, 16)).tolist(), "x": range(ROWS)})
    frame.write_parquet(file := io.BytesIO())
    table = stored(tmp_path, file.getvalue())
    assert table.info.columns == read_table(file.getvalue()).info.columns
    assert [each.column for each in table.info.assumptions] == ["note", "vector"]
    assert_frame_equal(table.frame(), frame)


def test_limits_hold(tmp_path):
    with pytest.raises(LimitError, match="5,999 rows"):
        stored(tmp_path, FILES["plain"], max_rows=ROWS - 1)
    with pytest.raises(LimitError, match="300,000 bytes"):
        stored(tmp_path, FILES["gzip"], max_unpacked_bytes=300_000)
    with pytest.raises(LimitError, match="unpacks"):
        stored(tmp_path, gzip.compress(b"a,b\n" + b"1,2\n" * 10**6))
    with pytest.raises(LimitError, match="CSV and Parquet may be larger"):
        stored(tmp_path, b'{"a": 1}\n' * 10**5)
