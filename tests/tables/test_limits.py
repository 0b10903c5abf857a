import gzip
import io
import subprocess
import sys
import zlib

import polars as pl
import pytest
import xlsxwriter

from chowline import LimitError, read_table
from chowline.encoding.rows.inputs import from_body
from chowline_schemas.tables import TableLimits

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
