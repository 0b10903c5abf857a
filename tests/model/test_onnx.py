import numpy as np
import onnx
import onnxruntime
import polars as pl
import pytest

from chowline import InputError
from chowline.onnx.export import to_onnx

RNG = np.random.default_rng(0)
A, B = RNG.normal(size=(2, 300)).round(3)
COLOUR, TOWN = RNG.choice(["Red", "green", "blue", ""], 300), RNG.integers(0, 90, 300)
TABLE = pl.DataFrame(
    {
        "a": A * 1000,
        "predictions": pl.Series(B).scatter(range(0, 300, 10), None),
        "colour": COLOUR,
        "member": RNG.choice(["yes", "no", ""], 300),
        "town": [f"town-{number}" for number in TOWN],
    }
)
SIGNAL = A + B * B + (COLOUR == "Red") + 2 * (TOWN < 20)
TARGETS = {"two": np.where(SIGNAL > 1.5, "hi", "lo"), "many": np.digitize(SIGNAL, [0.8, 2.2]) * 10, "value": SIGNAL}
ODD_ROWS = pl.DataFrame(
    [(1e300, np.inf, "RED", "TRUE", "nowhere"), (None, 0.0, "purple", "0", ""), (0.0, None, "n/a", "", "town-3")],
    schema=TABLE.schema,
    orient="row",
)


def assert_reproduced(model, rows):
    exported = to_onnx(model)
    onnx.checker.check_model(exported, full_check=True)
    session = onnxruntime.InferenceSession(exported)
    feed = {given.name: rows[given.name].to_numpy()[:, None] for given in session.get_inputs()}
    predictions, *probabilities = session.run(None, feed)
    expected = model.predict(rows)
    if expected.classes is None:
        np.testing.assert_allclose(predictions, expected.predictions, rtol=1e-4, atol=1e-4)
    else:
        assert predictions.tolist() == expected.predictions.tolist()
        np.testing.assert_allclose(probabilities[0], expected.probabilities, atol=1e-4)
    assert len(set(expected.predictions)) > 1


@pytest.mark.parametrize(
    ("hypothesis", "target", "left_out"),
    [
        ("linear", "two", []),
        ("linear", "value", ["a", "predictions", "colour", "member"]),
        ("polynomial", "many", []),
        ("intersection", "two", ["town"]),
        ("trees", "many", []),
        ("trees", "value", ["town"]),
        ("network", "two", []),
        ("auto", "value", ["town"]),
    ],
)
def test_onnxruntime_predicts_what_the_model_does(train_on, hypothesis, target, left_out):
    model = train_on(TABLE.with_columns(y=TARGETS[target]), hypothesis=hypothesis, ignore=left_out).model
    assert hypothesis in (model.summary.hypothesis, "auto")
    assert_reproduced(model, pl.concat([TABLE, ODD_ROWS]))


def test_a_number_that_names_a_shop(train_on):
    shops = pl.DataFrame({"shop": RNG.integers(60, size=900) * 1.0, "a": RNG.normal(size=900)})
    model = train_on(shops.with_columns(y=RNG.normal(size=60)[shops["shop"].cast(int)]), hypothesis="trees").model
    assert "LabelEncoder" in str(onnx.load_from_string(to_onnx(model)).graph.node)
    assert_reproduced(model, pl.concat([shops, pl.DataFrame({"shop": [30.5, 99, None], "a": [0.0] * 3})]))


def test_wide_counts(train_on):
    counts = pl.DataFrame(RNG.poisson(0.05, (300, 260)).astype(float)).with_columns(a=A)
    assert_reproduced(train_on(counts.with_columns(y=A + counts[:, :20].sum_horizontal() > 1)).model, counts)


def test_a_stated_distribution(train_on):
    rows = pl.DataFrame({"a": A, "b": B})
    settings = {"distribution": "gaussian", "hypothesis": "polynomial"}
    assert_reproduced(train_on(rows.with_columns(y=A * B > 0), **settings).model, rows)


def test_other_column_types_are_refused_by_name(shop_model):
    with pytest.raises(InputError, match="`joined` is a date column"):
        to_onnx(shop_model)
