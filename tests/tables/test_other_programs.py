"""What Spark, pandas and Weka mean by the files that they write."""

import subprocess
import sys
from datetime import datetime

import pandas as pd
import pyarrow as pa
import pytest

from chowline import read_table
from chowline.tables.series import sheet_from
from chowline.tables.table import Table
from tests.tables.files import as_parquet, cells_of, written


@pytest.mark.parametrize("as_spark", [True, False])
def test_the_first_and_last_days(as_spark):
    moments = [datetime(9999, 12, 31), datetime(9999, 12, 31, 23, 59, 59), datetime(1, 1, 1), datetime(2024, 5, 6, 7)]
    table = read_table(as_parquet({"until": moments}, use_deprecated_int96_timestamps=as_spark, store_schema=False))
    assert (cells_of(table), table.info.columns[0].type) == ({"until": moments}, "date")


@pytest.mark.parametrize(
    "column",
    [
        *(pd.period_range("1969-11", periods=30, freq=unit) for unit in ("Y", "Q-MAR", "M", "2M", "W", "W-WED", "D")),
        *(pd.period_range("2021-09", periods=30, freq=unit) for unit in ("h", "min", "s", "ms")),
        pd.interval_range(0.0, 30.0),
        pd.interval_range(0.5, 30.5, closed="left"),
        pd.Categorical([10, 30, 20] * 10),
    ],
    ids=lambda column: str(column.dtype),
)
def test_a_pandas_column_is_the_same_from_every_format(column):
    frame = pd.DataFrame({"a": column, "b": range(30)})
    frame["a"] = frame["a"].mask(frame["b"] == 3)
    direct = Table.of(sheet_from(frame))
    for write in (frame.to_parquet, frame.to_feather):
        table = read_table(written(write))
        assert (cells_of(table), table.info.columns) == (cells_of(direct), direct.info.columns)


def test_periods_need_no_pandas():
    data = written(pd.DataFrame({"a": pd.period_range("2021-09", periods=2, freq="M")}).to_parquet)
    program = "import sys, chowline; print(chowline.read_table(sys.stdin.buffer.read()).records([0]))"
    answer = subprocess.run([sys.executable, "-c", program], input=data, capture_output=True, check=True)
    assert answer.stdout.strip() == b"[{'a': '2021-09'}]"


def test_arrows_own_numbered_levels_in_parquet():
    table = read_table(as_parquet({"a": pa.array([1, 2, 3] * 4).dictionary_encode(), "b": [1, 2, 3] * 4}))
    assert [column.type for column in table.info.columns] == ["category", "number"]


@pytest.mark.parametrize(
    ("pattern", "cell", "meant"),
    [
        ('"dd/MM/yyyy"', "01/02/2024", "2024-02-01"),
        ("MM/dd/yyyy % American", "01/02/2024", "2024-01-02"),
        ("'yy-dd-MM'", "24-01-02", "2024-02-01"),
        ("yyyyMMdd", "20240102", "2024-01-02"),
        ("\"dd.MM.yyyy 'at' hh:mm a\"", "'01.02.2024 at 06:30 PM'", "2024-02-01T18:30:00"),
        ("", "2024-01-02T03:04:05", "2024-01-02T03:04:05"),
    ],
)
def test_arff_dates(pattern, cell, meant):
    text = f"@relation r\n@attribute day DATE {pattern}\n@attribute n real\n@data\n{cell},1\n?,2\n{cell},3\n"
    table = read_table(text.encode())
    assert (cells_of(table)["day"], table.info.columns[0].type) == ([meant, None, meant], "date")
    assert not table.info.warnings


@pytest.mark.parametrize("weight", [", {5}", ",{0.5} % light", " {2}"])
def test_a_sparse_arff_row_with_a_weight(weight):
    text = f"@relation r\n@attribute a real\n@attribute b {{x,y}}\n@data\n{{0 3, 1 y}}{weight}\n{{}}{weight}\n"
    assert cells_of(read_table(text.encode())) == {"a": [3, 0], "b": ["y", "x"]}
