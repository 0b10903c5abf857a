"""Properties that hold for any table."""

import contextlib
import csv
import io
import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chowline import InputError, read_table
from chowline.encoding.rows.base import Notes
from chowline.encoding.rows.frame import FrameRows
from chowline.tables.export import write_csv
from chowline.tables.table import Table

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
doubles = st.floats(allow_nan=False, allow_infinity=False)
texts = st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]) | st.sampled_from('\n\t,;"'), max_size=12)


def numbers(table):
    rows = FrameRows(table.cells, table.info.rows, table.info.decimal)
    return rows.numbers(np.array([0]), ["a"], [""], Notes(strict=True))[:, 0].tolist()


@seeded
@given(st.lists(doubles, min_size=1, max_size=30), st.sampled_from(["{!r}", "{:.17e}", "json"]))
def test_doubles_survive_exactly(tmp_path_factory, values, form):
    lines = "a,b\n" + "".join(f"{form.format(value)},x\n" for value in values)
    data = json.dumps([{"a": value} for value in values]) if form == "json" else lines
    path = tmp_path_factory.getbasetemp() / "doubles.parquet"
    read_table(data.encode()).save(path)
    assert numbers(Table.load(path)) == values


def test_many_doubles_survive_exactly():
    rng = np.random.default_rng(0)
    values = (rng.normal(size=5000) * 10.0 ** rng.integers(-30, 30, 5000)).tolist()
    assert numbers(read_table(("a,b\n" + "".join(f"{value!r},x\n" for value in values)).encode())) == values


@seeded
@given(st.lists(texts, min_size=1, max_size=8), st.sampled_from(",;\t"), st.sampled_from(["utf-8", "utf-16"]))
def test_text_survives_as_written(cells, separator, encoding):
    cells = [f"w{cell}" for cell in cells]
    csv.writer(out := io.StringIO(), delimiter=separator).writerows([("n", "text"), *enumerate(cells)])
    assert read_table(out.getvalue().encode(encoding)).frame()["text"].to_list() == cells


@settings(seeded, max_examples=300)
@given(st.binary(max_size=40) | st.text('ab1.,;"\n\r\t {}[]:-', max_size=40).map(str.encode))
def test_any_bytes_give_a_table_or_a_message(data):
    with contextlib.suppress(InputError):
        table = read_table(data)
        assert table.frame().shape == (table.info.rows, len(table.info.columns))


@settings(seeded, max_examples=150)
@given(
    st.lists(
        st.dictionaries(
            st.sampled_from("ab"),
            st.recursive(
                st.none() | st.booleans() | st.integers() | st.floats() | texts,
                lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("cd"), inner),
                max_leaves=3,
            ),
            min_size=1,
        ),
        min_size=1,
        max_size=4,
    )
)
def test_any_records_can_be_stored_and_shown(tmp_path_factory, records):
    path = tmp_path_factory.getbasetemp() / "records.parquet"
    table = read_table(json.dumps([record | {"n": 1} for record in records]).encode())
    table.save(path)
    loaded = Table.load(path.read_bytes())
    assert loaded.info == table.info
    assert len(json.loads(json.dumps(loaded.records(range(len(records))), allow_nan=False))) == len(records)
    write_csv(loaded.frame(), io.BytesIO())


def test_a_dataset_from_a_later_version_is_refused(tmp_path):
    pl.DataFrame({"a": [1]}).write_parquet(tmp_path / "t", metadata={"chowline": '{"format": 99}'})
    with pytest.raises(InputError, match="newer Chowline"):
        Table.load(tmp_path / "t")


def test_exported_text_cannot_run_as_a_formula():
    cells = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", " =A1", "\tx", "-1,5", "a=b"]
    write_csv(pl.DataFrame({"=name": cells, "x": -0.1 - 0.2, "in": [["=A1", "b"]] * 8}), out := io.BytesIO())
    header, *rows = csv.reader(io.StringIO(out.getvalue().decode()))
    assert header == ["'=name", "x", "in"]
    assert [row[0] for row in rows] == [*(f"'{cell}" for cell in cells[:6]), "-1,5", "a=b"]
    assert rows[0][1:] == ["-0.30000000000000004", "'=A1, b"]
