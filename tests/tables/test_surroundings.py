"""What stands above and below a table is skipped, and no record is."""

import csv
import io

import numpy as np
import pytest

from chowline import InputError, read_table
from tests.tables.files import as_workbook, cells_of

HEADER = ["started", "id", "age", "mood", "remark"]
RECORDS = [
    [f"2024-03-{row % 28 + 1:02}", f"R_{row}", 20 + row, ("good", "bad")[row % 2], f"it was fine on day {'x' * row}"]
    for row in range(30)
]
QUESTIONS = ["Start Date", "Response ID", "How old are you?", "How do you feel, overall?", "Anything else to add?"]


def text_of(rows, separator=","):
    csv.writer(out := io.StringIO(), delimiter=separator).writerows(rows)
    return out.getvalue().encode()


def workbook_of(rows):
    def fill(book):
        sheet = book.add_worksheet()
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)

    return as_workbook(fill)


def assert_is_the_table(table, warning):
    plain = read_table(text_of([HEADER, *RECORDS]))
    assert (cells_of(table), table.info.columns) == (cells_of(plain), plain.info.columns)
    assert warning in table.info.warnings[0]


@pytest.mark.parametrize("write", [text_of, workbook_of])
@pytest.mark.parametrize(
    "further",
    [
        [QUESTIONS],
        [QUESTIONS, [f'{{"ImportId":"QID{at}"}}' for at in range(5)]],
        [["", "", "Open-Ended Response", "Response", "Open-Ended Response"]],
        [["date", "string", "int", "string", "string"]],
        [["#date", "#meta+id", "#indicator+num", "#status", "#description"]],
        [QUESTIONS, ["", "", "years", "", ""]],
    ],
)
def test_further_header_rows(write, further):
    assert_is_the_table(read_table(write([HEADER, *further, *RECORDS])), f"Skipped {len(further)} more header row")


@pytest.mark.parametrize("write", [text_of, workbook_of])
@pytest.mark.parametrize(
    "footer",
    [
        [["End of report"]],
        [[], ["Moods by day"], ["Confidential, do not pass on"], ["Run by:", "A. User"], ["Source: a survey"]],
        [["", "Only finished responses are shown"]],
        [["Count", "", 30], ["Min", "", 20], ["Max", "", 49], ["Median", "", 34.5], ["All ages are in years"]],
    ],
)
def test_footers(write, footer):
    assert_is_the_table(read_table(write([HEADER, *RECORDS, *footer])), "below the table")


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("lines", [1, 70, 500])
@pytest.mark.parametrize(
    "comment", ["# plain words", '#a 5" pipe, "bent', "## key=1;2;3", "# a, b, c, d, e", "% from a logger", "// note"]
)
def test_comments(separator, lines, comment):
    data = f"{comment}\n".encode() * lines + text_of([HEADER, *RECORDS], separator)
    assert_is_the_table(read_table(data), f"Skipped {lines} line")


def test_comments_that_a_spreadsheet_has_saved():
    comments = [["# a, b", "", "", "", ""], ["# c", "", "", "", ""]] * 60
    assert_is_the_table(read_table(text_of([*comments, HEADER, *RECORDS])), "Skipped 120 lines")


@pytest.mark.parametrize("at", [0, 10, 30])
@pytest.mark.parametrize("comment", [["# paused"], ["# a", *"bcdefg"]])
def test_a_comment_among_the_rows(at, comment):
    assert_is_the_table(read_table(text_of([HEADER, *RECORDS[:at], comment, *RECORDS[at:]])), "Skipped 1 comment")


def test_an_error_below_comments_names_the_files_own_line():
    with pytest.raises(InputError, match="Line 74 has 3 cells"):
        read_table(b"# note\n" * 70 + b"a,b\n1,2\n3,4\n5,6,7\n")


@pytest.mark.parametrize(
    ("data", "names", "rows"),
    [
        (b"# made by hand\n# x,y\n1,2\n3,4\n5,7\n", ["# x", "y"], 3),
        (b"##format=4\n#place\tbase\n11\tA\n12\tC\n15\tA\n", ["#place", "base"], 3),
        (b"#,name\n#1,Ann\n#2,Bo\n3,Cy\n", ["#", "name"], 3),
        (b"#,name,mark\n1,Ann,ill\n2,Bo,5\n3,Cy,7\n", ["#", "name", "mark"], 3),
        (b"% fat,kind\n1.5,milk\n30,cream\n82,butter\n", ["% fat", "kind"], 3),
    ],
)
def test_rows_that_start_as_comments_do(data, names, rows):
    table = read_table(data)
    assert (table.frame().columns, table.info.rows) == (names, rows)


@pytest.mark.parametrize(
    "odd",
    [["Zoe", "absent", "absent", "absent"], ["Zoe", "", "", ""], ["Zoe", "<5", "<0.5", "ill"], ["Max", 29, 0, 0]],
    ids=str,
)
def test_an_odd_record_at_either_end_is_kept(odd):
    names = ["".join(letters) for letters in np.random.default_rng(0).choice(list("abcdefgh"), (30, 5))]
    rows = [[name, at, at % 7, at % 5] for at, name in enumerate(names)]
    for records in ([odd, *rows], [*rows, odd]):
        assert read_table(text_of([["name", "first", "second", "third"], *records])).info.rows == 31
