import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from chowline import InputError
from chowline.encoding.rows.array import ArrayRows
from chowline.encoding.rows.inputs import WORTH_A_BUFFER, from_body

ROW = {
    "age": 80,
    "spend": 12.5,
    "plan": "pro",
    "branch": "007",
    "member": "yes",
    "joined": "2021-03-04",
    "note": "fine quick delivery",
    "taste": [0.5, -1, 0],
}


def ask(model, **body):
    return json.loads(model.predict(from_body(json.dumps(body).encode())).to_json())


@pytest.fixture(scope="module")
def numeric(train_on):
    x = np.random.default_rng(0).integers(0, 50, (60, 3))
    columns = {"a": x[:, 0], "b": x[:, 1], "c": x[:, 2] % 3, "y": x @ [1, 2, 0] + 0.5}
    return train_on(columns, column_types={"c": "category"}, filter=False, loss="squared").model


@pytest.fixture(params=[0, WORTH_A_BUFFER], ids=["short", "long"])
def padding(request):
    """Long bodies take another parser."""
    return b" " * request.param


def test_the_answer(shop_model):
    answer = ask(shop_model, rows=[ROW, ROW | {"age": 18, "plan": "basic"}])
    assert (answer["predictions"], answer["classes"], answer["warnings"]) == (
        ["stays", "leaves"],
        ["leaves", "stays"],
        [],
    )
    np.testing.assert_allclose(np.sum(answer["probabilities"], axis=1), 1)


def test_every_container_gives_the_same_answer(shop_model, shop):
    features = shop.drop("y")[:30]
    expected = shop_model.predict(features).probabilities
    for rows in (
        features.to_dicts(),
        features.rows(),
        features.to_dict(as_series=False),
        pd.DataFrame(features.to_dicts()),
        features.write_csv().encode(),
        features.select(reversed(features.columns)).write_ndjson().encode(),
    ):
        np.testing.assert_array_equal(shop_model.predict(rows).probabilities, expected)
    np.testing.assert_allclose(shop_model.predict(features.to_dicts()[:1]).probabilities, expected[:1], atol=1e-6)


@pytest.mark.parametrize(
    "change",
    [
        {"age": "80"},
        {"age": 80.0},
        {"spend": "12,5"},
        {"plan": " PRO"},
        {"branch": 7},
        {"member": True},
        {"member": 1},
        {"joined": "4 March 2021"},
        {"note": "Fine, quick delivery!"},
        {"taste": "[0.5, -1, 0]"},
    ],
    ids=str,
)
def test_other_spellings_of_a_cell(shop_model, change):
    assert ask(shop_model, rows=[ROW | change]) == ask(shop_model, rows=[ROW])


def test_gaps_in_every_column(shop_model):
    empty = ask(shop_model, rows=[dict.fromkeys(ROW)])
    assert ask(shop_model, rows=[dict.fromkeys(ROW, "n/a") | {"note": ""}]) == empty
    assert 0 < empty["probabilities"][0][0] < 1


def test_column_names_in_another_case(shop_model):
    assert ask(shop_model, rows=[{name.upper() + " ": cell for name, cell in ROW.items()}]) == ask(
        shop_model, rows=[ROW]
    )


@pytest.mark.parametrize(("change", "warning"), [({"colour": "red"}, "`colour`"), ({"plan": "gold"}, "`gold`")])
def test_an_extra_column_or_an_unseen_level_is_a_warning(shop_model, change, warning):
    answer = ask(shop_model, rows=[ROW | change])
    assert answer["predictions"] == ["stays"]
    assert [warning in said for said in answer["warnings"]] == [True]


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("age", "abc"),
        ("age", [1]),
        ("plan", ["pro"]),
        ("member", "maybe"),
        ("joined", 5),
        ("taste", [1]),
    ],
)
def test_a_cell_of_the_wrong_type_is_named(shop_model, column, cell):
    with pytest.raises(InputError, match=f"Row 1, column `{column}`"):
        ask(shop_model, rows=[ROW, ROW | {column: cell}])


def test_a_missing_column_is_named(shop_model):
    without = {name: cell for name, cell in ROW.items() if name != "age"}
    with pytest.raises(InputError, match="Row 1 has no column `age`"):
        ask(shop_model, rows=[ROW, without])
    with pytest.raises(InputError, match=r"Row 0 has no column `age`.*Did you mean `agee`"):
        ask(shop_model, rows=[without | {"agee": 1}])


@pytest.mark.parametrize(
    "body",
    [
        b'{"columns": ["a", "b", "c"], "data": [[1, 2, 0], [3, 4, 2]]}',
        b' {"data": [[2.0, 1.0, 0.0], [4.0, 3.0, 2.0]], "columns": ["b", "a", "c"]}',
        b'{"data": [[1, 2, 0], [3, 4, 2]]}',
        b'{"data": [["1", 2, "0.0"], [3, 4e0, "2"]]}',
        b'{"rows": [{"a": 1, "b": 2, "c": 0}, {"c": 2, "b": 4, "a": 3}]}',
        b'[{"a": 1, "b": 2, "c": 0}, {"c": 2, "b": 4, "a": 3}]',
        b"a,b,c\n1,2,0\n3,4,2\n",
    ],
)
def test_the_same_integers_in_any_body(numeric, body, padding):
    prediction = numeric.predict(from_body(body + padding))
    assert prediction.predictions.tolist() == numeric.predict(np.array([[1, 2, 0], [3, 4, 2]])).predictions.tolist()
    np.testing.assert_allclose(prediction.predictions, [5.5, 11.5], atol=0.01)
    assert prediction.warnings == []


def test_a_plain_matrix_goes_straight_to_an_array():
    pytest.importorskip("simdjson")
    rows = from_body(b'{"columns": ["a[0]", "b"], "data": [[0.1, 2], [1e-320, -4]]}' + b" " * WORTH_A_BUFFER)
    assert isinstance(rows, ArrayRows)
    assert rows.array.tolist() == [[0.1, 2], [1e-320, -4]]


def test_null_nan_and_infinity_are_missing(numeric, padding):
    bodies = [b'{"data": [[%s, 2, 0]]}' % gap for gap in (b"null", b"NaN", b"1e999", b"9" * 400, b'"n/a"')]
    assert len({numeric.predict(from_body(body + padding)).to_json() for body in bodies}) == 1


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b'{"data": [[1, 2, 0, 5], [3, 4]]}', "Row 1 has 2 cells"),
        (b'{"data": [[1, [2], 0]]}', "Row 0, column `b`"),
        (b'{"data": [[1, [2, 3], []]]}', "Row 0, column `b`"),
        (b'{"data": [[1, 2]]}', "the model needs 3"),
        (b'{"data": [1, 2, 0]}', "Row 0 is not a list"),
        (b'{"data": 5}', "`data` must be a list"),
        (b'{"data": []}', "no rows"),
        (b'{"rows": []}', "no rows"),
        (b'{"rows": [{"a": 1}, 2]}', "Row 1 is not an object"),
        (b'{"columns": "abc", "data": [[1, 2, 0]]}', "list of column names"),
        (b'{"columns": ["a", "b"], "data": [[1, 2, 0]]}', "Row 0 has 3 cells"),
        (b'{"columns": ["a", "a", "c"], "data": [[1, 2, 0]]}', "`a` is given twice"),
        (b'{"rows": [{"a": 1,', "not valid at line 1"),
        pytest.param(b'{"data": [[1, 2, %s]]}' % (b"[" * 1000 + b"]" * 1000), "nested too deeply", id="deep"),
        (b"{}", "no data rows"),
        (b"a,b,c\n1,2,0\nabc,4,2\n", "Row 1, column `a`: `abc` is not a number"),
    ],
)
def test_a_bad_body_names_the_cause(numeric, body, message, padding):
    with pytest.raises(InputError, match=message):
        numeric.predict(from_body(body + padding))


def test_serving_a_linear_model_imports_nothing_slow(shop_model, tmp_path):
    shop_model.save(tmp_path / "model")
    program = f"""
import sys, chowline
assert "numpy" not in sys.modules
print(chowline.load_model(sys.argv[1]).predict([{ROW}]).predictions[0])
print([name for name in ("sklearn", "xgboost", "scipy.stats", "pandas") if name in sys.modules])
"""
    printed = subprocess.run(
        [sys.executable, "-c", program, tmp_path / "model"], capture_output=True, check=True
    ).stdout
    assert printed.split() == [b"stays", b"[]"]


def test_a_batch_scored_in_blocks_gives_the_same_answers(shop, shop_model, monkeypatch):
    whole = shop_model.predict(shop).probabilities
    monkeypatch.setattr("chowline.core.matrix.MOST_BLOCK_ROWS", 7)
    np.testing.assert_allclose(shop_model.predict(shop).probabilities, whole, rtol=1e-12)
