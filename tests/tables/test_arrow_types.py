"""Every Arrow type is used, or its column is left out by name."""

import decimal
import io
import json
import uuid

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chowline import InputError, TrainingSpec, read_table, train
from chowline.tables.export import write_csv
from chowline.tables.table import Table
from tests.tables.files import as_parquet, cells_of, written

ROWS = 12
COUNTS = [None, *(row % 4 for row in range(1, ROWS))]
Y = np.arange(ROWS) * 0.5


def of(write, kind):
    return pa.array([None if count is None else write(count) for count in COUNTS], kind)


def extension(kind, storage):
    return pa.ExtensionArray.from_storage(kind, storage)


UNITS = ("s", "ms", "us", "ns")
LEAVES = [
    pa.nulls(ROWS),
    of(bool, pa.bool_()),
    *(of(int, getattr(pa, f"{sign}int{bits}")()) for sign in ("", "u") for bits in (8, 16, 32, 64)),
    of(lambda count: 2**64 - 1 - count, pa.uint64()),
    *(of(lambda count: count / 4, pa.float64()).cast(kind) for kind in (pa.float16(), pa.float32(), pa.float64())),
    *(
        of(lambda count: decimal.Decimal(count * 100), kind)
        for kind in (
            pa.decimal32(7, 2),
            pa.decimal64(12, 0),
            pa.decimal128(38, 10),
            pa.decimal128(5, -2),
            pa.decimal256(60, 3),
        )
    ),
    *(of("w{}".format, kind) for kind in (pa.string(), pa.large_string(), pa.string_view())),
    *(
        of(lambda count, start=start: bytes([start + count, 65]), kind)
        for kind in (pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(2))
        for start in (65, 250)
    ),
    of(int, pa.date32()),
    of(lambda count: count * 10**8, pa.date32()),
    of(lambda count: count * 86_400_000, pa.date64()),
    *(of(int, kind) for kind in (pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns"))),
    *(of(lambda count: count * 10**9 + 1, pa.timestamp(unit, zone)) for unit in UNITS for zone in (None, "+05:45")),
    of(lambda count: count * 2**61, pa.timestamp("us", "Europe/Paris")),
    *(of(lambda count: count * 2**50, pa.duration(unit)) for unit in UNITS),
    of(lambda count: (count, 2, 3), pa.month_day_nano_interval()),
    of(lambda count: uuid.UUID(int=count).bytes, pa.uuid()),
    of(lambda count: json.dumps({"n": count}), pa.json_()),
    extension(pa.bool8(), of(int, pa.int8())),
    extension(pa.opaque(pa.binary(), "geometry", "gis"), of(lambda count: bytes([255, count]), pa.binary())),
    extension(pa.fixed_shape_tensor(pa.float32(), [2, 2]), of(lambda count: [count] * 4, pa.list_(pa.float32(), 4))),
    of(lambda count: {}, pa.struct([])),
]
STARTS = pa.array(range(ROWS + 1), pa.int32())
ABSENT = pa.array([row == 3 for row in range(ROWS)])
WRAPPERS = [
    lambda inner: pa.ListArray.from_arrays(STARTS, inner, mask=ABSENT),
    lambda inner: pa.LargeListArray.from_arrays([row // 3 * 3 for row in range(ROWS + 1)], inner),
    lambda inner: pa.FixedSizeListArray.from_arrays(inner, 1),
    lambda inner: pa.ListViewArray.from_arrays([0] * ROWS, [row % 3 for row in range(ROWS)], inner),
    lambda inner: pa.StructArray.from_arrays([inner, pa.array(Y)], ["p", "q"], mask=ABSENT),
    lambda inner: pa.StructArray.from_arrays([inner, inner], ["p", "p"]),
    lambda inner: pa.MapArray.from_arrays(STARTS, pa.array(["j", "k"] * (ROWS // 2)), inner),
    lambda inner: pa.DictionaryArray.from_arrays(of(int, pa.int8()), inner),
    lambda inner: pa.RunEndEncodedArray.from_arrays(STARTS[1:], inner),
    lambda inner: pa.UnionArray.from_sparse(pa.array([0, 1] * (ROWS // 2), pa.int8()), [inner, pa.array(Y)]),
    lambda inner: pa.UnionArray.from_dense(pa.array([0] * ROWS, pa.int8()), STARTS[:-1], [inner]),
]


def files_of(table):
    """In each format that pyarrow can both write and read back."""

    def arrow(file):
        with pa.ipc.new_stream(file, table.schema) as writer:
            writer.write_table(table)

    for write, read in [
        (arrow, lambda data: pa.ipc.open_stream(data).read_all()),
        (lambda file: pq.write_table(table, file), lambda data: pq.ParquetFile(pa.BufferReader(data)).read()),
    ]:
        try:
            read(data := written(write)).validate(full=True)
        except (pa.ArrowException, OSError):
            continue
        yield data


def assert_trains_or_names(columns, path):
    for data in files_of(pa.table({**columns, "x": Y * 2 % 5, "y": Y})):
        read_table(data).save(path)
        table = Table.load(path)
        json.dumps(table.records(range(ROWS)))
        write_csv(table.frame(), io.BytesIO())
        model = train(table, TrainingSpec(target="y", hypothesis="linear", loss="squared", filter=False)).model
        assert np.isfinite(model.predict(data).predictions).all()
        accounted = " ".join([*(f"`{column.name}" for column in model.summary.columns), *model.summary.warnings])
        assert [name for name in columns if f"`{name}" not in accounted] == []


def test_each_simple_type(tmp_path):
    assert_trains_or_names({f"c{at:02}": leaf for at, leaf in enumerate(LEAVES)}, tmp_path / "table")
    assert_trains_or_names(
        {f"c{at:02}": leaf for at, leaf in enumerate(LEAVES) if len(list(files_of(pa.table({"c": leaf})))) == 2},
        tmp_path / "table",
    )


@st.composite
def arrays(draw):
    array = LEAVES[draw(st.integers(0, len(LEAVES) - 1))]
    for wrap in draw(st.lists(st.sampled_from(WRAPPERS), max_size=3)):
        try:
            array = wrap(array)
        except pa.ArrowException:  # not every type can hold every other
            break
    return array


@settings(derandomize=True, deadline=None, database=None, max_examples=25)
@given(st.lists(arrays(), min_size=1, max_size=4))
def test_any_schema(tmp_path_factory, columns):
    assert_trains_or_names(
        {f"c{at}": each for at, each in enumerate(columns)}, tmp_path_factory.getbasetemp() / "table"
    )


def test_any_damage_to_a_footer_gives_a_table_or_a_message():
    data = as_parquet({"c": pa.array([["a"], None])}, store_schema=False)
    refused = 0
    for at in range(len(data) - 8 - int.from_bytes(data[-8:-4], "little"), len(data) - 8):
        try:
            read_table(data[:at] + bytes(1) + data[at + 1 :])
        except InputError:
            refused += 1
    assert refused


def test_a_missing_cells_view_is_not_followed():
    views = np.array([[10**6, 0, 10**6, 10**6], [1, ord("a"), 0, 0]], "<i4")
    array = pa.Array.from_buffers(pa.string_view(), 2, [pa.py_buffer(b"\2"), pa.py_buffer(views.tobytes())])
    assert cells_of(read_table(next(files_of(pa.table({"c": array}))))) == {"c": [None, "a"]}


def test_text_in_parquet_is_typed_by_its_content_unless_it_is_stated_to_be_levels():
    days = pa.array(["2024-01-31", None, "2024-02-01"])
    columns = {"plain": days, "nested": pa.StructArray.from_arrays([days], ["day"]), "levels": days.dictionary_encode()}
    assert [column.type for column in read_table(as_parquet(columns)).info.columns] == ["date", "date", "category"]


@pytest.mark.parametrize(
    ("array", "cells"),
    [
        (pa.array([uuid.UUID(int=5).bytes], pa.uuid()), {"c": ["00000000-0000-0000-0000-000000000005"]}),
        (pa.array(['{"n": 1}'], pa.json_()), {"c": ['{"n": 1}']}),
        (pa.array([[("n", 1)]], pa.map_(pa.string(), pa.int8())), {"c": ['[["n", 1]]']}),
        (pa.FixedShapeTensorArray.from_numpy_ndarray(np.array([[[1.0, 2], [3, 4]]])), {"c": [[1, 2, 3, 4]]}),
        (pa.array([b"\xff\x00"]), {}),
    ],
    ids=["UUID", "JSON", "map", "tensor", "binary"],
)
def test_what_becomes_of_a_type(array, cells):
    table = read_table(as_parquet({"c": array, "n": [1]}))
    assert cells_of(table) == cells | {"n": [1]}
    assert ["`c`" in warning for warning in table.info.warnings] == [True] * (not cells)
