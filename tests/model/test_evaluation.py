import numpy as np
import onnxruntime
import polars as pl
import pytest
from sklearn import metrics

from chowline import InputError, load_model
from chowline.onnx.export import to_onnx
from chowline.reporting.metrics import Outcomes, evaluate, figures
from chowline.reporting.paired_test import paired_test
from tests.model.test_model_file import saved


def drawn(rows, seed, classes=2):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, rows)).round(1)
    value = 10 + 2 * a + b + rng.normal(size=rows)
    return pl.DataFrame({"a": a, "b": b, "y": np.digitize(value, [11, 9][: classes - 1]) if classes else value})


@pytest.fixture(scope="module")
def two(train_on):
    return train_on(drawn(400, 0)).model


@pytest.mark.parametrize("classes", [2, 3])
def test_class_metrics_match_scikit_learn(train_on, classes):
    model, new = train_on(drawn(400, 0, classes)).model, drawn(500, 1, classes)
    found, answer, y = model.evaluate(new), model.predict(new), new["y"].to_numpy()
    ranked, truth = (answer.probabilities[:, 1], y) if classes == 2 else (answer.probabilities, np.eye(3)[y])
    assert found.metrics == pytest.approx(
        {
            "error": 1 - metrics.accuracy_score(y, answer.predictions),
            "balanced_error": 1 - metrics.balanced_accuracy_score(y, answer.predictions),
            "log_loss": metrics.log_loss(y, answer.probabilities),
            "auc": metrics.roc_auc_score(truth, ranked),
            "average_precision": metrics.average_precision_score(truth, ranked),
        }
    )
    precision, recall, _, rows = metrics.precision_recall_fscore_support(y, answer.predictions)
    assert np.allclose([(c.precision, c.recall, c.rows) for c in found.by_class], np.c_[precision, recall, rows])
    assert found.confusion == metrics.confusion_matrix(y, answer.predictions).tolist()
    assert sum(point.rows for point in found.calibration) == found.rows == 500
    assert max(abs(point.predicted - point.observed) for point in found.calibration) < 0.2
    assert found.warnings == []
    assert model.summary.metrics.held_out.metrics == pytest.approx(found.metrics, abs=0.1)


def test_value_metrics_match_scikit_learn(train_on):
    model, new = train_on(drawn(400, 0, 0)).model, drawn(500, 1, 0)
    predicted, y = model.predict(new).predictions, new["y"].to_numpy()
    assert model.evaluate(new).metrics == pytest.approx(
        {
            "rmse": metrics.root_mean_squared_error(y, predicted),
            "mae": metrics.mean_absolute_error(y, predicted),
            "r2": metrics.r2_score(y, predicted),
            "total_ratio": predicted.sum() / y.sum(),
        }
    )


@pytest.mark.parametrize("classes", [None, (0, 1), (0, 1, 2)])
@pytest.mark.parametrize("seed", range(3))
def test_whole_weights_count_as_repeated_rows(classes, seed):
    rng = np.random.default_rng(seed)
    scores, weights = rng.normal(size=(60, 3 if classes == (0, 1, 2) else 1)).round(1), rng.integers(1, 5, 60)
    weighted = Outcomes(scores, rng.integers(0, len(classes or range(9)), 60).astype(float), weights * 1.0, classes)
    repeated = weighted[np.repeat(np.arange(60), weights)]
    assert figures(weighted) == pytest.approx(
        figures(Outcomes(repeated.scores, repeated.y, np.ones(weights.sum()), classes))
    )


def test_what_the_rows_do_not_define_is_left_out():
    one_class = evaluate(Outcomes(np.array([[-1.0], [-2.0]]), np.zeros(2), np.ones(2), ("a", "b")), [])
    assert set(one_class.metrics) == {"error", "balanced_error", "log_loss"}
    assert (one_class.by_class[1].precision, one_class.by_class[1].recall) == (None, None)
    assert set(figures(Outcomes(np.ones((2, 1)), np.zeros(2), np.ones(2), None))) == {"rmse", "mae"}


def test_labels_are_read_as_training_reads_them(two):
    rows = [{"a": 5, "b": 5, "Y ": label} for label in (1, "1", 1.0, " 1.0", None, "n/a", 7)]
    found = two.evaluate(rows)
    assert (found.rows, found.metrics["error"], found.confusion) == (5, 0.2, [[0, 0], [0, 4]])
    assert "1 row of a class that the model lacks: `7`" in found.warnings[-2]
    assert found.warnings[-1] == "Left out 2 rows with no label."


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([{"a": 1, "b": 2}], "labels in a column `y`"),
        ([[1, 2]], "Name them in `columns`"),
        ([{"a": 1, "b": 2, "y": None}], "No row has a label"),
        ([{"a": 1, "b": 2, "y": "yes"}], "one of the model's classes, `0`, `1`; they are `yes`"),
    ],
)
def test_rows_that_cannot_be_scored(two, rows, cause):
    with pytest.raises(InputError, match=cause):
        two.evaluate(rows)


def test_each_point_of_the_curve_is_what_its_threshold_gives(two):
    new = drawn(300, 1)
    points = two.evaluate(new).precision_recall
    assert len(points) > 30
    for point in points[::5]:
        second = two.with_threshold(point.threshold).evaluate(new).by_class[1]
        assert (second.precision, second.recall) == pytest.approx((point.precision, point.recall))


def test_a_threshold_is_saved_and_exported(two):
    new, model = drawn(300, 1), load_model(saved(two.with_threshold(0.1)))
    answer = model.predict(new)
    assert (answer.predictions == (answer.probabilities[:, 1] >= 0.1)).all()
    assert answer.predictions.sum() > two.predict(new).predictions.sum()
    session = onnxruntime.InferenceSession(to_onnx(model))
    feed = {each.name: new[each.name].to_numpy()[:, None] for each in session.get_inputs()}
    assert (session.run(["predictions"], feed)[0] == answer.predictions).all()
    assert saved(model.with_threshold(None)) == saved(two)


def test_thresholds_that_are_refused(two, train_on):
    for threshold in (0, 1, float("nan"), "high"):
        with pytest.raises(InputError, match="`threshold`"):
            two.with_threshold(threshold)
    with pytest.raises(InputError, match="two classes"):
        train_on(drawn(40, 0, 0)).model.with_threshold(0.5)


def test_a_comparison_tells_a_worse_model_from_another_sample(two, train_on):
    new, blind = drawn(400, 1), train_on(drawn(400, 0).drop("a")).model
    assert blind.compare(two, new).text.startswith("On 400 test rows it is clearly worse: log loss 0.")
    assert two.compare(blind, new).verdict == "better"
    assert [each.compare(two, new).verdict for each in (two, train_on(drawn(400, 2)).model)] == ["same", "same"]
    with pytest.raises(InputError, match="cannot be compared"):
        train_on(drawn(40, 0, 0)).model.compare(two, new)


def test_a_model_is_compared_under_its_own_class_weights(two, train_on):
    new, eager = drawn(800, 1), train_on(drawn(400, 0), class_weight={1: 10}).model
    assert "clearly better: class-weighted log loss" in eager.compare(two, new).text
    assert two.compare(eager, new).verdict == "better"


def test_test_rows_count_by_the_weight_column(train_on):
    weight = (pl.int_range(pl.len()) % 4).alias("w")
    model, new = train_on(drawn(200, 0, 0).with_columns(weight), weight_column="w").model, drawn(100, 1, 0)
    repeated = new[np.repeat(np.arange(100), np.arange(100) % 4)]
    assert model.evaluate(new.with_columns(weight)).metrics == pytest.approx(model.evaluate(repeated).metrics)


def test_a_target_is_read_in_the_notation_that_training_saw(train_on):
    x = np.arange(1, 100)
    model = train_on({"x": x, "y": [f"{value * 20_001:,} €".replace(",", ".") for value in x]}).model
    assert model.evaluate([{"x": 1, "y": "20.001 €"}, {"x": 2, "y": "40.002 €"}]).metrics["mae"] < 5000


def test_the_paired_test_keeps_its_level_and_its_power_under_long_tails():
    rng, verdicts = np.random.default_rng(0), {1: [], 2: []}
    for _ in range(60):
        scale = rng.lognormal(0, 2, (300, 1))
        for factor, found in verdicts.items():
            errors = (factor * scale * rng.normal(1, 0.2, (300, 1)), scale * rng.normal(1, 0.2, (300, 1)))
            found.append(paired_test(*(Outcomes(e, np.zeros(300), np.ones(300), None) for e in errors), "rmse").verdict)
    assert verdicts[1].count("same") >= 56
    assert verdicts[2].count("worse") >= 56
