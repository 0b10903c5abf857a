"""The class that a threshold, recall and average precision are about."""

import json

import numpy as np
import onnxruntime
import polars as pl
import pytest
from sklearn.metrics import average_precision_score

from chowline import InputError, RobustClassifier, load_model
from chowline.onnx.export import to_onnx
from tests.model.test_model_file import saved


def payments(rows, seed, labels=("fraud", "ok"), cuts=(-2.5,)):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, rows))
    return pl.DataFrame({"a": a, "b": b, "y": np.array(labels)[np.digitize(2 * a + rng.normal(size=rows), cuts)]})


@pytest.fixture(scope="module")
def unchosen(train_on):
    return train_on(payments(500, 0)).model


def exported(model, rows):
    session = onnxruntime.InferenceSession(to_onnx(model))
    feed = {each.name: rows[each.name].to_numpy()[:, None] for each in session.get_inputs()}
    return session.run(["predictions"], feed)[0], session.get_modelmeta().custom_metadata_map


def test_recall_and_average_precision_are_about_the_chosen_class(unchosen):
    new, model = payments(800, 1), unchosen.with_threshold(None, "Fraud")
    found, is_fraud = model.evaluate(new), (new["y"] == "fraud").to_numpy()
    assert (model.summary.positive_class, found.positive_class) == ("fraud", "fraud")
    expected = average_precision_score(is_fraud, model.predict(new).probabilities[:, 0])
    assert found.metrics["average_precision"] == pytest.approx(expected)
    threshold = max(point.threshold for point in found.precision_recall if point.recall >= 0.9)
    predicted = model.with_threshold(threshold, "fraud").predict(new).predictions
    assert 0.9 <= (predicted[is_fraud] == "fraud").mean() < 0.93


@pytest.mark.parametrize("before", [None, "fraud"])
def test_a_threshold_with_no_class_is_about_the_second(unchosen, before):
    model = unchosen.with_threshold(None, before).with_threshold(0.9)
    answer = model.predict(payments(200, 1))
    assert ((answer.predictions == "ok") == (answer.probabilities[:, 1] >= 0.9)).all()
    assert model.summary.metrics.held_out.positive_class == "ok"


def test_a_comparison_is_about_one_class(unchosen):
    test = unchosen.with_threshold(None, "fraud").compare(unchosen, payments(300, 1))
    assert (test.other.positive_class, test.other.metrics) == ("fraud", test.this.metrics)


def test_choosing_later_gives_the_figures_of_choosing_at_training(unchosen, train_on):
    early = train_on(payments(500, 0), positive_class="fraud").model.summary.metrics.held_out
    metrics = unchosen.with_threshold(0.2, "fraud").summary.metrics
    late = metrics.held_out
    assert late.metrics == pytest.approx(early.metrics)
    assert (late.positive_class, late.precision_recall) == ("fraud", early.precision_recall)
    assert late.calibration[-1].predicted == pytest.approx(early.calibration[-1].predicted, abs=0.02)
    assert metrics.trusted_rows.robust.keys() == late.metrics.keys() - {"average_precision"}


@pytest.mark.parametrize(("labels", "cuts"), [(("fraud", "ok"), (-2.5,)), (("fraud", "held", "ok"), (-2.5, 0))])
def test_the_class_is_saved_and_exported_by_its_label(train_on, labels, cuts):
    new, plain = payments(300, 1, labels, cuts), train_on(payments(500, 0, labels, cuts)).model
    model = load_model(saved(plain.with_threshold(0.1, "fraud")))
    answer = model.predict(new)
    others = np.array(labels[1:])[answer.probabilities[:, 1:].argmax(axis=1)]
    assert (answer.predictions == np.where(answer.probabilities[:, 0] >= 0.1, "fraud", others)).all()
    assert (answer.predictions != plain.predict(new).predictions).any()
    predictions, about = exported(model, new)
    assert (predictions == answer.predictions).all()
    assert (json.loads(about["positive_class"]), json.loads(about["threshold"])) == ("fraud", 0.1)


@pytest.mark.parametrize(("labels", "given"), [((0, 1), "0"), ((False, True), "false"), ((False, True), 0)])
def test_an_estimator_takes_the_class_in_any_spelling(labels, given):
    table = payments(200, 0, labels)
    fitted = RobustClassifier(hypothesis="linear", filter=False, positive_class=given).fit(table.drop("y"), table["y"])
    assert repr(fitted.summary_.positive_class) == repr(fitted.summary_.metrics.held_out.positive_class)
    assert repr(fitted.summary_.positive_class) == repr(labels[0])


def test_a_class_that_the_target_lacks_is_refused(unchosen, train_on):
    with pytest.raises(InputError, match="`positive_class` is `scam`, but the classes are `fraud`, `ok`"):
        unchosen.with_threshold(0.2, "scam")
    with pytest.raises(InputError, match="is for classification"):
        train_on(payments(50, 0).drop("y"), target="a", positive_class="fraud")
