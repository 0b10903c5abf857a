import gzip
import io
import lzma
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter

from chowline import LimitError, read_table
from chowline.encoding.rows.inputs import from_body
from chowline_schemas.tables import TableLimits
from tests.tables.files import as_parquet, as_workbook, written

WORKBOOKS = Path(__file__).with_name("workbooks")
FRAME = pl.DataFrame({"a": range(3000), "b": 1, "c": "x"})
WRITERS = ["write_csv", "write_parquet", "write_ipc", "write_ipc_stream", "write_json", "write_ndjson", "write_excel"]


@pytest.mark.parametrize("writer", WRITERS)
def test_each_limit_in_each_format(writer):
    getattr(FRAME, writer)(buffer := io.BytesIO())
    data = buffer.getvalue()
    assert read_table(data, TableLimits(max_rows=3000, max_columns=3)).info.rows == 3000
    for limit, message in [
        ({"max_rows": 2999}, "limit is 2,999 rows"),
        ({"max_rows": 10}, "limit is 10 rows"),
        ({"max_columns": 2}, "limit is 2 columns"),
        ({"max_unpacked_bytes": 1000}, "limit is 1,000 bytes"),
    ]:
        with pytest.raises(LimitError, match=message):
            read_table(data, TableLimits(**limit))


@pytest.mark.parametrize(
    "body", [b'{"data": [[1], [2], [3]]}', b'{"rows": [{"a": 1}, {"a": 2}, {"a": 3}]}', b"a\n1\n2\n3"]
)
def test_the_size_of_a_batch(body):
    with pytest.raises(LimitError, match="limit is 2 rows"):
        from_body(body, TableLimits(max_rows=2))


def test_small_files_that_unpack_to_too_much_are_refused_in_little_memory(tmp_path):
    packer = zlib.compressobj(1, wbits=31)
    member = packer.compress(b"0,0\n" * 2**22) + packer.flush()
    (tmp_path / "long.gz").write_bytes(gzip.compress(b"a,b\n") + member * 256)
    (tmp_path / "wide.csv").write_text(",".join(f"c{at}" for at in range(5000)) + "\n1" * 2_000_000)
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "a")
        sheet.write("XFD1000000", 1)
    (tmp_path / "repeated.parquet").write_bytes(SMALL_FILES["repeated text"]())
    program = """
import re, sys, pathlib, pytest
from chowline import LimitError, read_table
from chowline_schemas.tables import TableLimits
for path in pathlib.Path(sys.argv[1]).iterdir():
    with pytest.raises(LimitError):
        read_table(path, TableLimits(max_unpacked_bytes=2**26))
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1] if sys.platform == "linux" else 0)
"""
    peak_kilobytes = subprocess.run([sys.executable, "-c", program, tmp_path], capture_output=True, check=True).stdout
    assert int(peak_kilobytes) < 500_000


def repeated(kind):
    """10,000 rows that share one value of 100 kB."""
    return pa.DictionaryArray.from_arrays(np.zeros(10_000, np.int32), pa.array(["x" * 100_000], kind))


def arrow_file(array, compression=None):
    def write(file):
        table = pa.table({"a": array})
        with pa.ipc.new_file(file, table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
            writer.write_table(table)

    return written(write)


def ods(rows, text=""):
    cell = f'<table:table-cell table:number-columns-repeated="999" office:value="1">{text}</table:table-cell>'
    row = f'<table:table-row table:number-rows-repeated="{rows}">{cell}</table:table-row>'
    return zipped({"mimetype": "", "content.xml": f'<table:table table:name="s">{row}</table:table>'})


def zipped(members):
    def write(file):
        with zipfile.ZipFile(file, "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return written(write)


def merged_text(book):
    sheet = book.add_worksheet()
    sheet.write_column(0, 1, ["n", *range(1000)])
    sheet.write(0, 0, "text")
    sheet.merge_range(1, 0, 1000, 0, "x" * 30_000)


SMALL_FILES = {
    "repeated text": lambda: as_parquet({"a": repeated(pa.string())}, store_schema=False),
    "repeated text in lists": lambda: as_parquet(
        {"a": pa.ListArray.from_arrays([0, 10_000], repeated(pa.string()))}, store_schema=False
    ),
    "shared prefixes": lambda: as_parquet(
        {"a": ["x" * 10_000] * 3000}, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"
    ),
    "one long list": lambda: as_parquet({"a": pa.ListArray.from_arrays([0, 3 * 10**6], np.zeros(3 * 10**6, np.int8))}),
    "Arrow dictionary": lambda: arrow_file(repeated(pa.string())),
    "Arrow runs": lambda: arrow_file(pa.RunEndEncodedArray.from_arrays([10_000], ["x" * 100_000])),
    "Arrow views": lambda: written(pl.Series("a", ["x" * 100_000]).gather([0] * 10_000).to_frame().write_ipc),
    "Arrow compressed": lambda: arrow_file(pa.array(["x" * 2**25]), "zstd"),
    "shared text": lambda: as_workbook(lambda book: book.add_worksheet().write_column(0, 0, ["x" * 30_000] * 1000)),
    "merged text": lambda: as_workbook(merged_text),
    "cells with no place": lambda: zipped(
        {
            "[Content_Types].xml": "",
            "xl/any": f'<row>{"<c/>" * 1000}<c><v>1</v></c></row><row r="1000000"><c><v>1</v></c></row>',
        }
    ),
    "sparse ARFF": lambda: b"@relation r\n@attribute a {%s}\n@data\n" % (b"x" * 100_000) + b"{}\n" * 10_000,
    "ods repeats": lambda: ods(50_000),
    "ods spaces": lambda: ods(1, '<text:s text:c="1000000"/>'),
    "xls far corner": (WORKBOOKS / "far.xls").read_bytes,
    "xlsb shared text": (WORKBOOKS / "repeated.xlsb").read_bytes,
    "JSON of empty lists": lambda: b'{"data": [%s[]]}' % (b"[]," * 10**6),
    "xz": lambda: lzma.compress(b"x" * 2**25, preset=0),
}


@pytest.mark.parametrize("name", SMALL_FILES)
def test_limits_count_what_bytes_become(name):
    data = SMALL_FILES[name]()
    assert len(data) < 2**22
    with pytest.raises(LimitError, match="limit is 16,777,216 bytes"):
        from_body(data, TableLimits(max_unpacked_bytes=2**24))


def test_a_compressed_files_rows_are_counted_as_it_unpacks():
    cut_off = gzip.compress(b"a,b\n" + b"0,0\n" * 2**22, 1)[:-20]  # reading to the end would call it damaged
    with pytest.raises(LimitError, match="limit is 1,000 rows"):
        read_table(cut_off, TableLimits(max_rows=1000))
