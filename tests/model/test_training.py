"""Tables that break similar products, and what training makes of them."""

import json

import numpy as np
import polars as pl
import pytest

from chowline import InputError, LimitError, TrainingSpec, read_table
from chowline.training import check_training

RNG = np.random.default_rng(1)
X, Z = RNG.normal(size=(2, 200)).round(4)


def labelled(low, high):
    return {"x": X, "z": Z, "y": [high if value > 0 else low for value in X]}


def said(trained, words):
    return any(words in warning for warning in trained.model.summary.warnings)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        ("no", "yes", '["no","yes"]'),
        ("007", "010", '["007","010"]'),
        ("2", "10", "[2,10]"),
        ("0.0", "1.0", "[0.0,1.0]"),
        ("1.10", "1.20", '["1.10","1.20"]'),
        ("FALSE", "TRUE", '["FALSE","TRUE"]'),
        ("+", "-", '["+","-"]'),
        ("EU", "NA", '["EU","NA"]'),
        ("None", "Severe", '["None","Severe"]'),
    ],
)
def test_labels_come_back_as_written(train_on, low, high, expected):
    answer = train_on(labelled(low, high), task="classification").model.predict([[-2, 0], [2, 0]]).to_json().decode()
    assert f'"predictions":{expected},"classes":{expected}' in answer


@pytest.mark.parametrize("gap", [None, " ", "n/a", "-"])
def test_a_row_with_no_label_is_reported(train_on, gap):
    columns = labelled("1", "2")
    columns["y"][5] = gap
    trained = train_on(columns)
    row = trained.report.filter(row=5).row(0, named=True)
    assert (row["flagged"], row["kind"], row["reason"], row["label"]) == (True, "no_label", "has no label", None)
    assert trained.model.summary.classes == [1, 2]
    assert trained.model.summary.reasons["no_label"] == 1


def test_spellings_of_a_label_are_one_class(train_on):
    columns = labelled("ham", "Spam")
    first, second = np.flatnonzero(X > 0)[:2]
    columns["y"][first], columns["y"][second] = "spam.", "spam "
    trained = train_on(columns)
    assert trained.model.summary.classes == ["Spam", "ham"]
    assert said(trained, "are one class, `Spam`")


def test_a_class_with_two_rows_is_kept(train_on):
    columns = labelled("a", "b")
    columns["y"][:2] = ["rare", "rare"]
    trained = train_on(columns)
    assert trained.model.summary.classes == ["a", "b", "rare"]
    assert said(trained, "too small to audit")


def test_a_constant_target_gives_a_constant_model(train_on):
    trained = train_on({"x": X, "y": [2.5] * 200})
    np.testing.assert_allclose(trained.model.predict([[0], [9]]).predictions, 2.5)
    assert said(trained, "2.5 in every row")
    json.dumps(trained.model.summary.model_dump(), allow_nan=False)


def test_mostly_zero_targets_are_not_flagged_wholesale(train_on):
    y = np.where(RNG.random(200) < 0.6, 0, RNG.gamma(4, 25, 200).round(2))
    report = train_on({"x": X, "y": y}).report
    assert report.filter(pl.col("label") > 0)["flagged"].mean() < 0.2


def test_a_clean_table_has_almost_nothing_flagged(shop_model):
    assert shop_model.summary.flagged <= 8
    assert shop_model.summary.warnings == []


def test_constant_doubled_and_empty_columns(train_on):
    trained = train_on(labelled("a", "b") | {"one": [1] * 200, "word": ["w"] * 200, "again": X, "none": [None] * 200})
    rows = [{"x": x, "z": 0, "one": 1, "word": "w", "again": x} for x in (-1, 1)]
    assert trained.model.predict(rows).predictions.tolist() == ["a", "b"]
    assert said(trained, "no values: `none`")


def test_more_columns_than_rows(train_on):
    wide = RNG.normal(size=(30, 60)) + np.repeat([[-1], [1]], 15, axis=0)
    model = train_on({f"c{at}": column for at, column in enumerate(wide.T)} | {"y": ["a"] * 15 + ["b"] * 15}).model
    assert model.predict(np.repeat([[-1], [1]], 60, axis=1)).predictions.tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "cells", "left_out"),
    [
        ("id", range(200), True),
        ("PassengerId", RNG.permutation(10_000)[:200], True),
        ("Unnamed: 0", range(200), True),
        ("order_no", range(1000, 1200), True),
        ("email", [f"person{at}@example.com" for at in range(200)], True),
        ("year", range(1800, 2000), False),
        ("x0", range(200), False),
        ("paid", RNG.permutation(10_000)[:200], False),
        ("price_index", RNG.permutation(10_000)[:200], False),
        ("store_id", [1, 2, 3, 4] * 50, False),
    ],
)
def test_only_ids_are_left_out(train_on, name, cells, left_out):
    trained = train_on(labelled("a", "b") | {name: cells}, filter=False)
    assert (name not in [column.name for column in trained.model.summary.columns]) == left_out
    assert said(trained, f"`{name}` looks like an id") == left_out


def test_the_only_column_is_never_an_id(train_on):
    model = train_on({"id": range(50), "y": np.arange(50) * 0.5 + X[:50] / 100}, filter=False).model
    assert model.summary.coefficients["id"] == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    ("y", "copy"),
    [
        (np.where(X > 0, "b", "a"), (X > 0) * 1),
        (np.array(["a", "b", "c", "a"] * 50), ["p", "q", "r", "p"] * 50),
        (X + Z, (X + Z) * 1000 + 5),
    ],
)
def test_a_copy_of_the_target_is_pointed_out(train_on, y, copy):
    trained = train_on({"z": Z, "copy": copy, "y": y}, filter=False)
    assert [warning.split("`")[1] for warning in trained.model.summary.warnings] == ["copy"]


@pytest.mark.parametrize(
    ("y", "settings", "task"),
    [
        ([0, 1] * 100, {}, "classification"),
        ([1, 2, 3, 4] * 50, {}, "classification"),
        ([1, 2, 3, 4] * 50, {"loss": "squared"}, "regression"),
        ([1.5, 2.5, 3.5, 4.5] * 50, {}, "regression"),
        (list(range(40)) * 5, {}, "regression"),
    ],
)
def test_the_task(train_on, y, settings, task):
    assert train_on({"x": X, "y": y}, filter=False, **settings).model.summary.task == task


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": "Chrun"}, "`Chrun`, which is not a column. Did you mean `churn`?"),
        ({"target": "same"}, "only one class"),
        ({"target": "none"}, "has a value in 0 rows"),
        ({"target": "name"}, "Nearly every row has its own value"),
        ({"task": "regression"}, "Regression needs numbers"),
        ({"loss": "huber"}, "`huber`"),
        ({"ignore": ["agee"]}, "Did you mean `age`"),
        ({"ignore": ["churn"]}, "cannot also be ignored"),
        ({"ignore": ["age", "same", "name"]}, "No column is left"),
        ({"id_column": "nope"}, "`id_column` names `nope`"),
        ({"column_types": {"nope": "text"}}, "`column_types` names `nope`"),
        ({"distribution": "gaussian"}, "number columns only"),
        ({"decisions": [{"row": 60, "action": "drop"}]}, "rows are 0 to 59"),
    ],
)
def test_a_hopeless_spec_is_refused_from_the_description_alone(settings, message):
    lines = [f"{at},{'yn'[at % 2]},a,,n{at}" for at in range(60)]
    info = read_table("\n".join(["age,churn,same,none,name", *lines]).encode()).info
    check_training(info, TrainingSpec(target="churn"))
    with pytest.raises(InputError, match=message):
        check_training(info, TrainingSpec(**{"target": "churn"} | settings))


def test_too_large_a_basis_is_refused_at_once():
    frame = pl.DataFrame(RNG.normal(size=(20, 300))).with_columns(y=pl.int_range(20) % 2)
    with pytest.raises(LimitError):
        check_training(
            read_table(frame.write_csv().encode()).info, TrainingSpec(target="y", hypothesis="polynomial", degree=6)
        )


def test_overrides_work_on_a_stored_table(train_on):
    columns = {"code": ["1.10", "1.1"] * 100, "zip": ["010", "020", "030", "040"] * 50, "y": ["a", "b"] * 100}
    model = train_on(columns, column_types={"code": "category", "zip": "number"}).model
    assert list(model.summary.coefficients) == ["zip", "code=1.10"]
    with pytest.raises(InputError, match="No cell of `code` can be read as a date"):
        train_on(columns, column_types={"code": "date"})


def test_settings_decide_what_the_file_does_not_show(train_on):
    months = [1, 2, 3, 5, 8] * 4
    days = [float((np.datetime64(f"2024-{month:02}-01") - np.datetime64("2024-01-01")).astype(int)) for month in months]
    dated = train_on(
        {"on": [f"01/{month}/2024" for month in months], "y": days}, day_first=True, loss="squared", filter=False
    )
    assert dated.model.summary.coefficients["on"] == pytest.approx(1, abs=1e-3)
    assert not said(dated, "two ways")
    for decimal, slope in [(",", 1), (".", 0.001)]:
        trained = train_on(
            {"x": [f"{n},500" for n in months], "y": months}, decimal=decimal, loss="squared", filter=False
        )
        assert trained.model.summary.coefficients["x"] == pytest.approx(slope, rel=1e-3)


def test_the_unfiltered_fit_has_the_textbook_coefficients(train_on):
    colour = np.array(["blue", "green", "red", "red"] * 50)
    y = 3 * X + 2 * (colour == "green") - (colour == "red") + Z
    summary = train_on({"x": X * 1000, "colour": colour, "y": y}, filter=False, loss="squared").model.summary
    expected = np.linalg.lstsq(np.column_stack([X * 1000, colour == "green", colour == "red", np.ones(200)]), y)[0]
    assert list(summary.coefficients) == ["x", "colour=green", "colour=red"]
    np.testing.assert_allclose([*summary.coefficients.values(), summary.intercept], expected, rtol=1e-4, atol=1e-6)


def test_insights(shop_model):
    insights, summary = shop_model.insights, shop_model.summary
    assert next(iter(insights.importance)) == "age"
    assert set(list(insights.importance)[:3]) == {"age", "plan", "note"}
    assert (sum(insights.suspicion.trusted), sum(insights.suspicion.flagged)) == (
        400 - summary.flagged,
        summary.flagged,
    )
    assert sorted(point.row for point in insights.picture.points) == list(range(400))
    assert np.std([(point.x, point.y) for point in insights.picture.points], axis=0).min() > 0.1
