"""The cleaned table, uploaded again, is the same table."""

import csv
import io

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chowline import TrainingSpec, read_table, train
from chowline.reporting.cleaned_table import cleaned_table
from chowline.tables.editing import with_cells
from chowline.tables.export import write_csv
from tests.tables.files import Column, as_csv, cells_of, written

ROWS = range(60)


def cleaned(data, **settings):
    """The table and its model, and the same after an export in each format."""
    spec = TrainingSpec(target="y", hypothesis="linear", filter=False, **settings)
    table = read_table(data)
    first = train(table, spec)
    frame = cleaned_table(table, first.report, spec)
    for exported in (written(lambda file: write_csv(frame, file)), written(frame.write_parquet)):
        again = read_table(exported)
        yield table, first.model, again, train(again, TrainingSpec(target="y", hypothesis="linear", filter=False)).model


@pytest.mark.parametrize(
    "labels", [("+ve", "-ve"), ("=>50K", "@home"), ("'+a", "+a"), ("007", "07"), ("-1", "+1"), ("aa", "AA")], ids=str
)
def test_cells_types_and_classes(labels):
    columns = {
        "-x": [f"{row * 1000.5:,.1f} €".translate(str.maketrans(",.", ".,")) for row in ROWS],
        "day": [f"{row % 28 + 1:02}.03.2024" for row in ROWS],
        "note": [f"- item {row} was late, 'very' late" for row in ROWS],
        "code": [f"{row % 3:03}" for row in ROWS],
        "count": [None if row == 5 else row for row in ROWS],
        "vector": [f"[{row}, -1]" for row in ROWS],
        "y": labels * 30,
    }
    for table, model, again, retrained in cleaned(written(pl.DataFrame(columns).write_parquet)):
        assert cells_of(again) == cells_of(table)
        assert again.info.columns == table.info.columns
        assert retrained.summary.classes == model.summary.classes
        assert len(model.summary.classes) == 2


@pytest.mark.parametrize(
    ("data", "settings"),
    [
        (as_csv({"x": [f"{row + 1},125" for row in ROWS], "y": ["a", "b"] * 30}, ";"), {}),
        (as_csv({"x": [f"{row + 1}.125" for row in ROWS], "y": ["a", "b"] * 30}, ";"), {"decimal": ","}),
    ],
    ids=["semicolons", "the job's decimal"],
)
def test_numbers_that_only_the_file_or_the_job_explained(data, settings):
    for _, model, _, retrained in cleaned(data, **settings):
        assert retrained.summary.coefficients == pytest.approx(model.summary.coefficients)


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.lists(st.text("'=+-@ a1\t", min_size=1, max_size=4).map("{}z".format), min_size=1, max_size=6))
def test_text_comes_back_and_is_no_formula(cells):
    data = written(lambda file: write_csv(pl.DataFrame({"n": range(len(cells)), "text": cells}), file))
    assert cells_of(read_table(data, header=True))["text"] == cells
    assert not [row for row in csv.reader(io.StringIO(data.decode())) if row[1].lstrip()[0] in "=+-@"]


@pytest.mark.parametrize(
    ("cells", "decimal", "text"),
    [
        (["1,5", "2,25"], ".", "412,125"),
        (["1.200,50 €", "3,10 €"], ".", "412,125 €"),
        (["$1,200.50", "$3.10"], ",", "$412.125"),
        (["12,5 m2", "7,5 m2"], ".", "412,125 m2"),
        ([400, 500], ",", "412,125"),
        ([400, 500], ".", 412.125),
    ],
)
def test_a_correction_is_written_in_its_columns_notation(cells, decimal, text):
    column = with_cells(pl.Series("a", cells * 2), {0: 412.125}, "number", decimal)
    assert column[0] == text
    if cells != [400, 500]:
        assert Column(column.to_list()).values[0] == 412.125


def test_a_label_is_written_as_its_class_is():
    assert with_cells(pl.Series(["Spam", "Spam", "ham"]), {2: "spam "}, "category", ".").to_list() == ["Spam"] * 3
    assert with_cells(pl.Series([True, False]), {0: "false", 1: None}, "boolean", ".").to_list() == [False, None]
