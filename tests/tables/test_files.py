"""Files whose encoding, header, sheet or format could be mistaken."""

import bz2
import io
import lzma
import pickle
import subprocess
import sys
import unicodedata
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from chowline import InputError, TrainingSpec, read_table
from chowline.tables.table import standing_warnings
from chowline_schemas.tables import TableLimits
from tests.tables.files import as_csv, as_workbook, cells_of, trained, written

PLANTS = {"size": [5.1, 4.9, 6.3], "leaves": [3, None, 7], "kind": ["wild rose", "fern", "fern"]}
ARFF = """% Three plants
@RELATION plants
@attribute size REAL
@attribute 'leaves' integer
@attribute kind {'wild rose', fern}

@data
"""


@pytest.mark.parametrize(
    "text",
    [
        'size leaves kind\n5.1 3 "wild rose"\n4.9 NA fern\n6.3 7 fern\n',
        '  size  leaves   kind\r\n   5.1       3   "wild rose" \r\n   4.9       ?   fern\r\n   6.3       7   fern\r\n',
        '"size" "leaves" "kind"\n"1" 5.1 3 "wild rose"\n"2" 4.9 NA "fern"\n"3" 6.3 7 "fern"\n',
        ARFF + "5.1,3,'wild rose'\n% a comment\n4.9, ?, fern\n6.3,7,\"fern\",{2}\n",
        ARFF + "{0 5.1, 1 3}\n{0 4.9,1 ?,2 fern}\n{0 6.3, 1 7, 2 'fern'}\n",
        ARFF + "5.1 3 'wild rose'\n4.9,<null>,fern % doubtful\n6.3 7 fern\n",
    ],
    ids=["spaces", "aligned", "R", "ARFF", "sparse ARFF", "untidy ARFF"],
)
def test_formats_in_which_tables_are_shared(text):
    table = read_table(text.encode())
    cells = cells_of(table)
    assert (cells["size"], cells["kind"]) == (PLANTS["size"], PLANTS["kind"])
    assert [(column.type, column.missing) for column in table.info.columns[-3:]] == [
        ("number", 0),
        ("number", 1),
        ("category", 0),
    ]


def test_aligned_numbers_with_a_tab_before_a_name():
    table = read_table(
        b'18.0   8   307.0\t"red hatchback"\n15.5   6   350.5\t"blue van"\n16.0   4   97.0\t"grey van"\n'
    )
    assert table.frame().row(0) == (18.0, 8, 307.0, "red hatchback")


@pytest.mark.parametrize(
    "text", ["full name\nAda Byron\nAlan Turing\n", "note\nvery good\nnot bad\n", "n\n1 234\n2 500\n"]
)
def test_spaces_within_one_column(text):
    assert read_table(text.encode()).frame().width == 1


def test_arff_text_and_numbered_levels():
    text = "@relation r\n@attribute t string\n@attribute c {1,2,3}\n@data\n'it\\'s, 5%',1\n'two\\nlines',3\n"
    table = read_table(text.encode())
    assert cells_of(table) == {"t": ["it's, 5%", "two\nlines"], "c": ["1", "3"]}
    assert table.info.columns[1].type == "category"


@pytest.mark.parametrize("pack", [bz2.compress, lzma.compress, lambda data: pa.compress(data, "zstd", asbytes=True)])
def test_compressed_files(pack):
    assert cells_of(read_table(pack(as_csv(PLANTS)))) == PLANTS


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (written(pd.DataFrame(PLANTS).to_stata), "Stata"),
        (written(lambda file: pd.DataFrame(PLANTS).to_stata(file, version=118)), "Stata"),
        (written(pd.DataFrame(PLANTS).to_orc), "ORC"),
        (written(lambda file: np.save(file, np.eye(3))), "NumPy"),
        (pickle.dumps(PLANTS), "pickle"),
        (b"+1 1:0.7 3:1\n-1 2:0.5 3:-1\n", "LIBSVM"),
        (b"$FL2@(#) SPSS DATA FILE" + bytes(100), "SPSS"),
        (b"SQLite format 3\0" + bytes(100), "SQLite"),
        (ARFF.encode() + b"5.1,3\n", "Line 8 has 2 cells"),
        (b"a b c\n" + b"1 2 3\n" * 20 + b"4 5\n", "Line 22 has 2 cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_refused_by_name(data, name):
    with pytest.raises(InputError, match=name):
        read_table(data)


RNG = np.random.default_rng(0)
COLOURS, SIZES, ANSWERS = (RNG.choice(each, 60).tolist() for each in (["red", "blue"], ["s", "m", "l"], ["yes", "no"]))


@pytest.mark.parametrize(
    "columns",
    [
        [COLOURS, SIZES, ANSWERS],
        [[f"parcel {row} came very late" for row in range(60)], ANSWERS],
        [[f"2024-02-{row % 28 + 1:02}" for row in range(60)], COLOURS],
        [[f"AB-{row}" for row in range(60)], SIZES, ANSWERS],
    ],
    ids=["categories", "text", "dates", "codes"],
)
def test_a_file_of_words_with_or_without_a_header(columns):
    names = ["first", "second", "third"][: len(columns)]
    data = as_csv(dict(zip(names, columns, strict=True)))
    table = read_table(data)
    assert (list(cells_of(table)), table.info.warnings) == (names, [])
    table = read_table(data.partition(b"\n")[2])
    assert list(cells_of(table).values()) == columns
    assert "no header" in table.info.warnings[0]


def test_a_header_that_may_be_data_is_pointed_out():
    table = read_table(as_csv({"name": [f"{a}{b}" for a in "abcdef" for b in "uvwxyz"], "spam": ["spam", "ham"] * 18}))
    assert (list(cells_of(table)), "set `header` to false" in table.info.warnings[0]) == (["name", "spam"], True)


@pytest.mark.parametrize("data", [b"q1,q2\na1,b2\nc3,d4\n", b"shop,10,5,20\nnorth,1,2,3\nsouth,4,7,6\n"])
def test_names_that_only_look_like_their_cells(data):
    info = read_table(data).info
    assert (info.rows, info.warnings) == (2, [])


def rows_sheet(rows):
    return as_workbook(
        lambda book: [sheet.write_row(at, 0, row) for sheet in [book.add_worksheet()] for at, row in enumerate(rows)]
    )


@pytest.mark.parametrize(
    "data",
    [b"7,x\n8,x\n9,y\n", b'[["7", "x"], [8, "x"], [9, "y"]]', rows_sheet([(7, "x"), (8, "x"), (9, "y")])],
    ids=["csv", "json", "xlsx"],
)
def test_the_user_can_say_whether_there_is_a_header(data):
    assert cells_of(read_table(data, header=True)) == {"7": [8, 9], "x": ["x", "y"]}
    table = read_table(data, header=False)
    assert (cells_of(table), table.info.warnings) == ({"column_1": [7, 8, 9], "column_2": ["x", "x", "y"]}, [])


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("shift_jis", ["東京", "大阪", "とても良い"]),
        ("cp1250", ["Łódź", "Kraków", "Gdańsk"]),
        ("cp1250", ["Plzeň", "České Budějovice", "Třebíč"]),
        ("cp1251", ["Москва", "Казань", "Омск"]),
        ("gbk", ["北京", "上海", "广州"]),
        ("euc_kr", ["서울", "부산", "대구"]),
        ("cp1252", ["España", "niño", "Málaga"]),
        ("cp1252", ["£5", "12 °C", "3 m²"]),
    ],
)
def test_encodings(encoding, words):
    data = as_csv({"town": words * 20, "n": range(60)}).decode().encode(encoding)
    guessed, stated = read_table(data), read_table(data, encoding=encoding)
    assert cells_of(guessed)["town"] == cells_of(stated)["town"] == words * 20
    assert ("`encoding`" in guessed.info.warnings[0], stated.info.warnings) == (True, [])


@pytest.mark.parametrize(
    ("encoding", "message"), [("klingon", "not an encoding"), ("zlib", "not an encoding"), ("utf-8", "at byte 5")]
)
def test_a_wrong_encoding_is_refused(encoding, message):
    with pytest.raises(InputError, match=message):
        read_table("a,b\nKöln,1\n".encode("cp1252"), encoding=encoding)


@pytest.mark.parametrize(("top", "left"), [(0, 0), (3, 2)])
def test_merged_cells_give_each_row_its_value(top, left):
    def fill(book):
        sheet = book.add_worksheet()
        sheet.merge_range(top, left, top, left + 2, "Sales by region")
        sheet.write_row(top + 1, left, ["region", "a", "b"])
        for row in range(40):
            sheet.write_row(top + 2 + row, left + 1, [row, row])
        sheet.merge_range(top + 2, left, top + 21, left, "north")
        sheet.merge_range(top + 22, left, top + 41, left, "south")
        sheet.merge_range(top + 2, left + 1, top + 3, left + 2, "")
        sheet.write(top + 2, left + 1, 99)
        sheet.merge_range(top + 42, left, top + 42, left + 2, "Source: the shop")

    numbers = [99, 99, *range(2, 40)]
    expected = {"region": ["north"] * 20 + ["south"] * 20, "a": numbers, "b": numbers}
    assert cells_of(read_table(as_workbook(fill))) == expected


def test_the_user_can_name_the_sheet():
    def fill(book):
        book.add_worksheet("Orders").write_column(0, 0, ["n", 5, 8])
        book.add_worksheet("Postcodes").write_column(0, 0, ["code", *range(100, 200)])
        (hidden := book.add_worksheet("Old")).write_column(0, 0, ["n", 4])
        hidden.hide()

    data = as_workbook(fill)
    info = read_table(data).info
    assert (info.rows, info.sheets, "`Orders`" in info.warnings[0]) == (100, ["Orders", "Postcodes"], True)
    for name, cells in [("Orders", [5, 8]), ("orders ", [5, 8]), ("Old", [4])]:
        assert cells_of(read_table(data, sheet=name)) == {"n": cells}
    with pytest.raises(InputError, match="no sheet `Sales`; it has `Orders`, `Postcodes`"):
        read_table(data, sheet="Sales")


def with_dimension(data, dimension):
    def write(file):
        with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w") as new:
            for name in old.namelist():
                new.writestr(name, old.read(name).replace(b'ref="A1:B11"', dimension))

    return written(write)


@pytest.mark.parametrize("far", ["XFD1048576", "A1048576", "stated"])
def test_formatting_far_out_is_no_data(far):
    def fill(book):
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["a", *range(10)])
        sheet.write_column(0, 1, ["b", *range(10)])
        if far != "stated":
            sheet.write_blank(far, None, book.add_format({"bold": True}))

    assert read_table(with_dimension(as_workbook(fill), b'ref="A1:XFD1048576"')).frame().shape == (10, 2)


WORKBOOKS = Path(__file__).with_name("workbooks")


@pytest.mark.parametrize("name", ["regions.xls", "regions.xlsb", "regions.ods"])
def test_other_workbooks(name):
    """In the xls and ods files, `north` is one merged cell."""
    table = read_table(WORKBOOKS / name, TableLimits(max_unpacked_bytes=2**20))
    assert cells_of(table) == {"region": ["north", "north", "south"], "n": [1.5, 3, 4.5]}


def test_a_workbook_that_makes_the_library_panic(monkeypatch):
    monkeypatch.setenv("RUST_BACKTRACE", "1")
    with pytest.raises(InputError, match="damaged"):
        read_table(WORKBOOKS / "damaged.xlsb", TableLimits(max_unpacked_bytes=2**24))


def test_an_ods_file_that_stops_within_a_row():
    def write(file):
        with zipfile.ZipFile(WORKBOOKS / "regions.ods") as old, zipfile.ZipFile(file, "w") as new:
            for name in old.namelist():
                new.writestr(name, old.read(name).partition(b"south")[0])

    with pytest.raises(InputError, match="damaged"):
        read_table(written(write))


@pytest.mark.parametrize(
    "respell",
    [lambda text: unicodedata.normalize("NFD", text), lambda text: text.replace(" ", "\xa0")],
    ids=["accents stored apart", "no-break spaces"],
)
def test_spellings_that_look_alike_give_the_same_model(respell):
    columns = {
        "town": RNG.choice(["Köln", "Kyiv", "São Paulo"], 60).tolist(),
        "note": [f"très bien {ANSWERS[row]} {row}" for row in range(60)],
        "gewählte Art": RNG.choice(["kühl genug", "kurz", "kx"], 60).tolist(),
    }
    clean = as_csv(columns)
    other = respell(clean.decode()).encode()
    first, second = (trained(data, target="gewählte Art").model for data in (clean, other))
    assert second.summary.classes == list(map(respell, first.summary.classes))
    for model, data in [(first, other), (second, clean), (second, other)]:
        np.testing.assert_allclose(model.predict(data).probabilities, first.predict(clean).probabilities, atol=1e-6)


HALF = pd.DataFrame({"x": RNG.normal(size=30), "z": RNG.normal(size=30), "y": RNG.normal(size=30)})
BOTH = pd.concat([HALF, HALF * 2])


@pytest.mark.parametrize(
    "data",
    [
        written(BOTH.to_parquet),
        written(BOTH.rename_axis("line").to_parquet),
        written(pd.concat([HALF, HALF * 2], keys=["old", "new"]).to_parquet),
        written(BOTH.to_feather),
        BOTH.to_csv().encode(),
        BOTH.set_axis(range(100, 40, -1)).rename_axis("line").to_json(orient="table").encode(),
    ],
    ids=["after concat", "named", "two levels", "Arrow", "CSV", "JSON"],
)
def test_an_index_is_no_feature(data):
    assert [column.name for column in trained(data).model.summary.columns] == ["x", "z"]


def test_a_setting_settles_its_warning():
    info = read_table(b'n,day\n"1,234",01/02/2024\n"2,345",03/04/2024\n').info
    for settings, left in [({}, 2), ({"decimal": "."}, 1), ({"day_first": True, "ignore": ["n"]}, 0)]:
        assert len(standing_warnings(info, TrainingSpec(target="y", **settings))) == left


def test_the_hosts_csv_limit_is_left_alone():
    program = """
import csv, chowline
limit = csv.field_size_limit()
assert chowline.read_table(b'a, b\\n1, "%s"\\n' % (b"x" * 200_000)).frame()["b"][0] == "x" * 200_000
assert csv.field_size_limit() == limit == 131_072
"""
    subprocess.run([sys.executable, "-c", program], check=True)
