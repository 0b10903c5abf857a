import math
from datetime import UTC, datetime

import polars as pl
import pytest

from chowline import read_table
from chowline.tables.cells.dates import EPOCH, read_date
from chowline.tables.cells.numbers import read_number
from chowline.tables.series import frame_from
from chowline.tables.sheet import Sheet
from chowline.tables.table import Table

COUNTS = [str(number) for number in range(100)]


@pytest.mark.parametrize(
    ("cells", "kind", "missing"),
    [
        (["0", "1", "1"], "number", 0),
        ([*COUNTS, "n/a", "?", "#DIV/0!", "inf", "-", "NaN", None], "number", 7),
        ([*COUNTS, "a dozen"], "number", 1),
        (["1", "2", "3"] * 20 + ["more"], "category", 0),
        ([*map(str, range(2012, 2020))] * 20 + ["sale", "emi"] * 8, "number", 16),
        (["2019", "2020", "2021"] * 20 + ["never"] * 5, "category", 0),
        (["007", "012", "300"], "category", 0),
        (["36 months", "60 months"], "number", 0),
        (["R$ 5,50", "R$ 7,00"], "number", 0),
        (["₩5000", "₩700"], "number", 0),
        (["rs6265", "rs4680"], "category", 0),
        (["1H23", "2H23"], "category", 0),
        (["1 kg", "500 g", "2 kg", "100 g"], "number", 0),
        (["1.2k", "3k", "7k", "500"], "number", 0),
        (["1" * 20, "2" * 20], "category", 0),
        (pl.Series([0, 1, 2, 10**7], dtype=pl.Int32).cast(pl.Date), "date", 1),
        (["1.2.3", "1.2.4"], "category", 0),
        (["Yes", "no", "YES", ""], "boolean", 1),
        (["", "n/a"], "category", 2),
        (["none", "unknown"], "category", 0),
        (["F", "M"], "category", 0),
        (["F", "F"], "category", 0),
        (["red", "blue", "NA", "?"], "category", 2),
        (["EU", "APAC", "NA"], "category", 0),
        (["2024-01-31", "2024-02-01T10:00:00Z", "n/a"], "date", 1),
        (["[1, 2.5]", "[3 4]", ""], "vector", 1),
        ([[1.0, 2.0], None], "vector", 1),
        ([["red", "big"], ["blue"]], "text", 0),
        ([f"parcel {number} came late" for number in range(30)], "text", 0),
        (["配達がとても遅かった", "とても良い商品です", "壊れていました"], "text", 0),
        (["Some college, no degree", "High school or less"] * 20, "category", 0),
    ],
)
def test_type_and_missing_cells(cells, kind, missing):
    (column,) = Table.of(Sheet(frame_from(pl.DataFrame({"a": cells})))).info.columns
    assert (column.type, column.missing) == (kind, missing)


def test_a_stray_cell_is_named():
    (warning,) = read_table("\n".join(["a", *COUNTS, "a dozen"]).encode()).info.warnings
    assert "`a dozen` in row 100" in warning


@pytest.mark.parametrize(
    ("text", "decimal", "value"),
    [
        ("1,234.5", ",", 1234.5),
        ("1.234,5", ".", 1234.5),
        ("1 234,5", ".", 1234.5),
        ("1'234.5", ".", 1234.5),
        ("12,34,567", ".", 1234567),
        ("1.234", ".", 1.234),
        ("1.234", ",", 1234),
        ("0,234", ".", 0.234),
        ("(12)", ".", -12),
        ("12-", ".", -12),
        ("−1.5E3", ".", -1500),
        ("１２", ".", 12),
        ("–5", ".", -5),
        ("1.200,-", ",", 1200),
        ("\u200e-12", ".", -12),
        ("١٫٥", ".", 1.5),
        ("1,2,3", ".", None),
        ("--5", ".", None),
        ("12 kg", ".", None),
        ("1_000", ".", None),
    ],
)
def test_numbers_as_written(text, decimal, value):
    assert read_number(text, decimal) == value


def test_numbers_too_large_for_a_double_are_missing():
    assert math.isnan(read_number(10**400))
    assert math.isnan(read_number("1e999"))


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-31T18:30:00Z",
        "2024-02-01 00:00:00+05:30",
        "2024-01-31 13:30:00-0500",
        "2024/1/31 18:30",
        "1/31/24 6:30 PM",
        "Wed, 31 Jan 2024 18:30:00 GMT",
        "January 31st, 2024 18:30",
    ],
)
def test_one_moment_as_written(text):
    expected = (datetime(2024, 1, 31, 18, 30, tzinfo=UTC) - EPOCH).total_seconds() / 86400
    assert read_date(text, day_first=False) == expected


@pytest.mark.parametrize(
    ("data", "decimal", "warning"),
    [
        (b"a,b\n1.234,x\n2.345,y\n", ".", None),
        (b'a,b\n"1,234",0.5\n"2,345",1.5\n', ".", None),
        (b'a,b\n"1,234",x\n"2,345",y\n', ".", "`1,234` in column `a` can be read two ways, and was read as 1234."),
        (b'a,b\n"1,200 sq ft",x\n900 sq ft,y\n', ".", "`1,200` in column `a` can be read two ways"),
        (b'a,b\n"1,200 sq ft",0.5\n900 sq ft,1.5\n', ".", None),
        (b"a;b\n1,234;x\n2,345;y\n", ",", "read as 1.234."),
        (b"a;b\n1,234;0,5\n2,345;1,5\n", ",", None),
        (b"a;b\n1.234;x\n2.345;y\n", ".", "read as 1.234."),
        (b"a;b\n1.234;0,5\n2.345;1,5\n", ",", "read as 1234."),
        (b"a,b\n01/02/2024,x\n03/04/2024,y\n", ".", "`01/02/2024` in column `a` can be read two ways"),
        (b"a,b\n01/02/2024,x\n13/04/2024,y\n", ".", None),
    ],
)
def test_nothing_unclear_is_guessed_silently(data, decimal, warning):
    info = read_table(data).info
    assert info.decimal == decimal
    assert [warning in said for said in info.warnings] == [True] if warning else not info.warnings
