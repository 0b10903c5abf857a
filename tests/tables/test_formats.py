"""Every way of saving a table gives the same table."""

import gzip
import io
import json
import tarfile
import unicodedata
import zipfile
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from chowline import InputError, TrainingSpec, read_table
from chowline.encoding.encoder import fit_encoder
from chowline.encoding.rows.base import Notes
from chowline.encoding.rows.frame import FrameRows
from chowline.encoding.rows.inputs import from_body
from chowline.tables.sheet import as_typed
from tests.tables.files import written

NAMES = ["amount", "visits", "town", "member", "joined", "note", "plan"]
TYPES = ["number", "number", "category", "boolean", "date", "text", "category"]
ROWS = [
    [
        None if row == 7 else round(1200.5 * (row - 3) + 0.25, 2),
        row * 3,
        ["Köln", "São Paulo", "Oslo"][row % 3],
        row % 2 == 0,
        date(2024, 1, 1) + timedelta(days=row * 5),
        f"asked about order {row}, twice; then left",
        "basic" if row % 4 else "pro",
    ]
    for row in range(24)
]
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
FRAME = pl.DataFrame(RECORDS)


def csv(separator=",", amount=str, day=str, quote_all=False):
    def cell(value):
        text = "" if value is None else amount(value) if isinstance(value, float) else str(value)
        text = day(value) if isinstance(value, date) else text
        return f'"{text}"' if quote_all or separator.strip(" ") in text else text

    return "".join(separator.join(map(cell, row)) + "\n" for row in [NAMES, *ROWS])


def workbook(top=(), notes=False):
    def write(buffer):
        with xlsxwriter.Workbook(buffer, {"default_date_format": "yyyy-mm-dd"}) as book:
            if notes:
                book.add_worksheet("Read me").write(0, 0, "Exported on Monday")
            sheet = book.add_worksheet("Data")
            for number, row in enumerate([*top, NAMES, *ROWS]):
                sheet.write_row(number, 1 if top else 0, row)

    return written(write)


def zipped(buffer):
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("table.csv", csv())


def tarred(buffer):
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        member = tarfile.TarInfo("table.csv")
        member.size = len(csv().encode())
        archive.addfile(member, io.BytesIO(csv().encode()))


def german(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


CLEAN = csv()
HEAD, BODY = CLEAN.split("\n", 1)
FILES = {
    "tabs": csv("\t"),
    "bars": csv("|"),
    "semicolons": csv(";"),
    "double colons": csv("::"),
    "tildes": csv("~"),
    "each line in quotes": "".join('"{}"\n'.format(line.replace('"', '""')) for line in CLEAN.splitlines()),
    "accents stored apart": unicodedata.normalize("NFD", CLEAN),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "currency codes": csv(amount="USD {}".format),
    "decimal commas": csv(";", amount=lambda value: str(value).replace(".", ",")),
    "thousands points": csv(";", amount=german),
    "thousands commas": csv(amount="{:,}".format),
    "currency": csv(amount=lambda value: f"${value:,}" if value > 0 else f"(${-value:,})"),
    "units": csv(amount="{} kg".format),
    "exponents": csv(amount="{:.12E}".format),
    "day first": csv(day=lambda day: day.strftime("%d/%m/%Y")),
    "month first": csv(day=lambda day: f"{day.month}/{day.day}/{day.year}"),
    "month names": csv(day=lambda day: day.strftime("%d %b %Y")),
    "all quoted": csv(quote_all=True),
    "spaces after commas": csv(", "),
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "old mac lines": CLEAN.replace("\n", "\r"),
    "blank lines": "\n" + HEAD + "\n\n   \n" + BODY + "\n,,,,,,\n",
    "title": "Members, by town\n\n" + CLEAN,
    "padded title": "Members,,,,,,\n,,,,,,\n" + CLEAN,
    "comments": "# Exported: today\n# Source: shop, web, post\n" + CLEAN,
    "group names": "Spending,,Person,,,,\n" + CLEAN,
    "units row": HEAD + "\nEUR,-,,,,,\n" + BODY,
    "totals row": CLEAN + f",{FRAME['visits'].sum()},Total,,,,\n",
    "totals and averages": CLEAN + f",{FRAME['visits'].sum()},Sum,,,,\n,{FRAME['visits'].mean()},Average,,,,\n",
    "dashes for units": HEAD + "\n-,-,,,,,\n" + BODY,
    "markdown": "".join(
        f"| {line} |\n" for line in csv(" | ").replace("\n", "\n" + " | ".join([":--"] * 7) + "\n", 1).splitlines()
    ),
    "two files joined": "\ufeff" + CLEAN + "\ufeff" + HEAD + "\n",
    "notes below": CLEAN + "\nSource: the shop\n(24 rows)\n",
    "repeated header": CLEAN + HEAD + "\n",
    "separator line": "sep=;\n" + csv(";"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator on data only": HEAD + "\n" + BODY.replace("\n", ",\n"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": csv("\t").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": written(zipped),
    "parquet": written(FRAME.write_parquet),
    "arrow file": written(FRAME.write_ipc),
    "arrow stream": written(FRAME.write_ipc_stream),
    "xlsx": workbook(),
    "xlsx with a title and a notes sheet": workbook(top=[["Members"], []], notes=True),
    "json records": json.dumps(RECORDS, default=str, indent=2),
    "json with NaN": json.dumps(RECORDS, default=str).replace("null", "NaN"),
    "json under a key": json.dumps({"count": 24, "results": RECORDS}, default=str),
    "json rows": json.dumps({"rows": RECORDS}, default=str),
    "json split": json.dumps({"columns": NAMES, "data": ROWS}, default=str),
    "json from a database": json.dumps({"columns": NAMES, "rows": ROWS}, default=str),
    "json columns": json.dumps(FRAME.to_dict(as_series=False), default=str),
    "json as pandas writes it": json.dumps({name: dict(enumerate(FRAME[name])) for name in NAMES}, default=str),
    "json by row number": json.dumps(dict(enumerate(RECORDS)), default=str),
    "json by row name": json.dumps({f"r{row}": record for row, record in enumerate(RECORDS)}, default=str),
    "json lists": json.dumps([NAMES, *ROWS], default=str),
    "json lines": "".join(json.dumps(record, default=str) + "\n\n" for record in RECORDS),
}


def content(name):
    return FILES[name] if isinstance(FILES[name], bytes) else FILES[name].encode()


def encoded(table):
    rows = FrameRows(table.cells, table.info.rows, table.info.decimal)
    types = {column.name: column.type for column in table.info.columns}
    return fit_encoder(rows, types, TrainingSpec(target=""), Notes(strict=True))


def assert_same(x, expected):
    np.testing.assert_array_equal(x.dense, expected.dense)
    np.testing.assert_array_equal(x.sparse.toarray(), expected.sparse.toarray())


def test_the_clean_file_is_read_right():
    table = read_table(CLEAN.encode())
    assert [(column.name, column.type) for column in table.info.columns] == list(zip(NAMES, TYPES, strict=True))
    assert [column.missing for column in table.info.columns] == [1, 0, 0, 0, 0, 0, 0]
    assert table.info.warnings == []
    encoder, x = encoded(table)
    first = dict(zip(encoder.layout.labels, x.dense[0], strict=False))
    assert first["amount"] == -3601.25
    assert (first["town=Köln"], first["town=Oslo"], first["member"], first["plan=pro"]) == (1, 0, 1, 1)
    assert (first["joined"], first["joined (weekday)"]) == (19723, 0)


@pytest.mark.parametrize("name", FILES)
def test_upload(name):
    table = read_table(content(name))
    encoder, x = encoded(table)
    clean_encoder, expected = encoded(read_table(CLEAN.encode()))
    assert [column.type for column in table.info.columns] == TYPES
    assert list(map(as_typed, encoder.layout.labels)) == list(clean_encoder.layout.labels)
    assert_same(x, expected)


@pytest.mark.parametrize("name", FILES)
def test_predict(name):
    # A unit is accepted only if training had it.
    encoder, expected = encoded(
        read_table(content(name) if name in ("units", "currency", "currency codes") else CLEAN.encode())
    )
    assert_same(*encoder.encode(from_body(content(name)), Notes(strict=True)), expected)


@pytest.mark.parametrize(
    ("name", "warning"),
    [
        ("title", "1 line above the header"),
        ("totals row", "totals"),
        ("totals and averages", "`Average`"),
        ("units row", "units"),
        ("dashes for units", "dashes"),
        ("repeated header", "1 repeat"),
        ("windows-1252", "Windows-1252"),
        ("xlsx with a title and a notes sheet", "`Data`"),
    ],
)
def test_what_was_skipped_or_assumed_is_said(name, warning):
    assert any(warning in said for said in read_table(content(name)).info.warnings)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b" \n\n", "empty"),
        (b"a,b\n", "no data rows"),
        (b"[]", "no data rows"),
        (b"customers.csv", "@FILE"),
        (written(tarred), "not a table"),
        (b"a,b\n1,2\n3,4,5\n6,7\n8,9\n", "Line 3 has 3 cells"),
        (b"a,b\nx,p,q\ny,r,s\nz,t,u\n", "Line 2 has 3 cells"),
        (b'a,b\n1,2\n3,"open\n5,6\n', "quotation mark on line 3"),
        (b'[{"a": 1},\n{"a": }]', "line 2, column 7"),
        (b'{"a": 1}\n{"a": 2}\n{"a": 3,}\n', "line 3"),
        (b'[{"a": 1},\n]', "no comma before a closing bracket"),
        (b'{"a": 1}\n{"a": 2, }\n', "no comma before a closing bracket"),
        (b'// people\n[{"a": 1}]', "cannot have comments"),
        (b"{'a': 1, 'b': 2}\n{'a': 3, 'b': 4}\n", "needs double quotes"),
        (b'[{"a": 1}, 5]', "Row 1 is not a JSON object"),
        (b'{"columns": ["a", "b"], "data": [[1, 2], [3]]}', "Row 1 has 1 cell"),
        (b'[{"a": %s}]' % (b"[" * 1000 + b"]" * 1000), "nested too deeply"),
        (b"%PDF-1.7\n", "not a table"),
        (b"<!DOCTYPE html><p>Sign in</p>", "not a table"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
        (FILES["parquet"][:-20], "Parquet file is damaged"),
        (FILES["arrow file"][:-20], "Arrow file is damaged"),
        (FILES["gzip"][:-20], "damaged"),
        (FILES["xlsx"][:-200], "damaged"),
        (FILES["xlsx"][:-6] + b"\xff\xff\xff\x7f\0\0", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_names_the_cause(data, message):
    with pytest.raises(InputError, match=message):
        read_table(data)


@pytest.mark.parametrize(
    ("data", "columns"),
    [
        (b'size,n\n5" pipe,1\n6" pipe,2\nbolt,3\n', {"size": ['5" pipe', '6" pipe', "bolt"], "n": [1, 2, 3]}),
        (b'said\tn\n"Hi" she said\t1\nno\t2\n', {"said": ['"Hi" she said', "no"], "n": [1, 2]}),
        (b'a,b\n"two\nlines",1\nx,2\n', {"a": ["two\nlines", "x"], "b": [1, 2]}),
        (b'"two\nlines",b\nx,1\n', {"two\nlines": ["x"], "b": [1]}),
        (b"a,a,,a_2\n1,2,3,4\n", {"a": [1], "a_3": [2], "unnamed_3": [3], "a_2": [4]}),
        (b",a\nx,p\ny,q\n", {"unnamed_1": ["x", "y"], "a": ["p", "q"]}),
        (b"*,^a$\n1,2\n", {"[*]": [1], "[^a$]": [2]}),
        (b"0,1,2\n5,3,8\n", {"0": [5], "1": [3], "2": [8]}),
        (b"country,2020\nPeru,3\nChad,4\n", {"country": ["Peru", "Chad"], "2020": [3, 4]}),
        (b"5.1,x\n4.9,x\n", {"column_1": [5.1, 4.9], "column_2": ["x", "x"]}),
        (b"weight\n1,5\n2,25\n", {"weight": ["1,5", "2,25"]}),
        (b"text\nhi, you\nok\n", {"text": ["hi, you", "ok"]}),
        (b'"town, state, land"\n"Austin, TX, US"\n', {"town, state, land": ["Austin, TX, US"]}),
        (b"a\nabc\n1\n2\n3\n", {"a": ["abc", "1", "2", "3"]}),
        (b"400,402,404\n1,5,2\n", {"400": [1], "402": [5], "404": [2]}),
        (b"# of rooms,b\n1,2\n", {"# of rooms": [1], "b": [2]}),
        (b"kind,n\npartial,1\npartial,2\ntotal,9\n", {"kind": ["partial", "partial", "total"], "n": [1, 2, 9]}),
        (b"kind,n\nlow,1\nhigh,5\naverage,4\n", {"kind": ["low", "high", "average"], "n": [1, 5, 4]}),
        (b"kind,n\nlow,0\nhigh,0\ntotal,0\n", {"kind": ["low", "high", "total"], "n": [0, 0, 0]}),
        (b"kind,n\nmean,1\nkind,5\nmean,3\n", {"kind": ["mean", "kind", "mean"], "n": [1, 5, 3]}),
        (b"a,b\n-,-\n+,+\n", {"a": ["-", "+"], "b": ["-", "+"]}),
        (b"[[5, 3], [8, 1]]", {"column_1": [5, 8], "column_2": [3, 1]}),
        (b'[{"a": {"b": 1}}, {"c": 2}]', {"a.b": [1, None], "c": [None, 2]}),
    ],
)
def test_odd_but_clear_files(data, columns):
    assert read_table(data).frame().to_dict(as_series=False) == columns


def test_json_lists_that_are_left_out_are_named():
    (warning,) = read_table(b'{"train": [{"a": 1}, {"a": 2}], "test": [{"a": 3}], "count": 3}').info.warnings
    assert warning == "Read the records under `train`, and left out `test`."


def test_a_short_row_is_pointed_out():
    assert "line 3" in read_table(b"a,b,c\n1,2,\n3,4\n5,6,7\n").info.warnings[0]
    assert read_table(b"a,b,c\n1,2,\n3,4,\n5,6,7\n").info.warnings == []


@pytest.mark.parametrize("cell", ["007", "12abc", "1.5x", "1,234", "1e", "9" * 30])
def test_the_first_rows_do_not_decide_how_a_later_cell_is_kept(cell):
    lines = [f"{row}\t{row / 7}" for row in range(1, 200)]
    assert read_table("\n".join(["n\tx", *lines, f"{cell}\t1"]).encode()).records([199])[0]["n"] == cell
    if not cell.isdigit():
        assert read_table("\n".join(["n\tx", *lines, f"1\t{cell}"]).encode()).records([199])[0]["x"] == cell


def test_text_far_down_a_column_of_measurements():
    lines = [f"{row / 7},{row}" for row in range(1, 1000)] + ["n/a,007"]
    table = read_table(("x,code\n" + "\n".join(lines)).encode())
    assert (table.info.columns[0].type, table.info.columns[0].missing) == ("number", 1)
    assert table.records([999, 0]) == [{"x": "n/a", "code": "007"}, {"x": str(1 / 7), "code": "1"}]
