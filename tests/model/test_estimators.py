import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from chowline import RobustClassifier, RobustRegressor, TrainingSpec, TrainingWarning, load_model, read_table, train
from chowline.learning import learner
from chowline.prediction.unusual import PredictionWarning
from chowline_schemas.learning import LearningSpec

RNG = np.random.default_rng(0)
X = RNG.normal(size=(150, 3)) * [1, 10, 100]
VALUES = X @ [2, -0.3, 0] + 7 + RNG.normal(size=150) / 10


def expected_failures(estimator):
    reason = "cross-validation splits repeated rows and weighted rows differently"
    return {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")}


@pytest.mark.filterwarnings("ignore::chowline.TrainingWarning", "ignore::chowline.PredictionWarning")
@parametrize_with_checks([RobustClassifier(), RobustRegressor()], expected_failed_checks=expected_failures)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore::chowline.TrainingWarning")
def test_a_weight_is_a_repeat_in_a_textbook_fit():
    weights = np.arange(150) % 3
    estimator = RobustRegressor(hypothesis="linear", loss="squared", filter=False)
    repeated = estimator.fit(X.repeat(weights, axis=0), VALUES.repeat(weights)).predict(X)
    np.testing.assert_allclose(estimator.fit(X, VALUES, sample_weight=weights).predict(X), repeated, atol=1e-4)


def test_the_defaults_are_the_specs():
    assert RobustRegressor().get_params().items() >= LearningSpec().model_dump().items()


def incomplete():
    x = np.column_stack([X, np.arange(150), RNG.integers(0, 2, 150), np.ones(150)])
    x[::9, 1], x[4, 2] = np.nan, np.inf
    return x


def counts():
    return np.column_stack([RNG.poisson(0.04, (150, 300)), X[:, 2]])


@pytest.mark.parametrize(("x", "sparse_columns"), [(incomplete(), 0), (X.astype(np.float32), 0), (counts(), 300)])
@pytest.mark.parametrize("estimator", [RobustClassifier, RobustRegressor])
def test_the_learner_cannot_tell_how_the_numbers_came(monkeypatch, x, sparse_columns, estimator):
    class Seen(Exception):
        pass

    def capture(problem, progress):
        raise Seen(problem)

    def problem_of(run, *given):
        with pytest.raises(Seen) as seen:
            run(*given)
        problem = seen.value.args[0]
        assert problem.x.dense.flags.c_contiguous
        assert problem.x.width - problem.x.dense.shape[1] == sparse_columns
        blocks = [problem.x.dense, problem.x.sparse.toarray()] if sparse_columns else [problem.x.dense]
        return [
            np.hstack(blocks).tobytes(),
            problem.y.tobytes(),
            repr(problem.levels),
            problem.classes,
            problem.spec,
        ]

    monkeypatch.setattr(learner, "learn", capture)
    y = VALUES if estimator is RobustRegressor else (VALUES > 7) * 1.0
    spec = TrainingSpec(target="y", task="regression" if estimator is RobustRegressor else "classification")
    frame = pl.DataFrame(x, schema=[f"x{at}" for at in range(x.shape[1])], orient="row")
    frame.with_columns(y=y).write_parquet(parquet := io.BytesIO())
    text = frame.cast(pl.Float64).with_columns(y=y).write_csv().encode()

    expected = problem_of(estimator().fit, x, y)
    for container in (np.asfortranarray(x), sparse.csc_matrix(x), frame, pd.DataFrame(x)):
        assert problem_of(estimator().fit, container, y) == expected
    for data in (parquet.getvalue(), text):
        assert problem_of(train, read_table(data), spec) == expected


def test_a_frame_gives_the_model_that_a_job_gives(shop, shop_model, tmp_path):
    expected = shop_model.predict(shop).probabilities
    for frame in (shop, pd.DataFrame(shop.to_dict(as_series=False))):
        features = frame[shop.columns[:-1]]
        fitted = RobustClassifier(hypothesis="linear").fit(features, frame["y"])
        np.testing.assert_array_equal(fitted.predict_proba(frame), expected)
        assert fitted.feature_names_in_.tolist() == shop.columns[:-1]
    fitted.save(tmp_path / "model")
    np.testing.assert_array_equal(load_model(tmp_path / "model").predict(shop).probabilities, expected)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict_proba(shop), expected)


@pytest.mark.filterwarnings("ignore:Column `colour` gives the target away")
@pytest.mark.parametrize("rows", [60, 6000])
@pytest.mark.parametrize("levels", [["red", "grün", "blue"], ["red", None, "grün"]])
def test_text_reads_alike_however_pandas_holds_it(rows, levels):
    cells = levels * (rows // 3)
    model = RobustRegressor(hypothesis="linear").fit(pl.DataFrame({"colour": cells}), [1.0, 2.0, 4.0] * (rows // 3))
    for dtype in (object, "str", "string[python]", "string[pyarrow]", "category"):
        halves = [pd.DataFrame({"colour": pd.Series(half, dtype=dtype)}) for half in (cells[:30], cells[30:])]
        assert model.predict(pd.concat(halves)) == pytest.approx([1, 2, 4] * (rows // 3), abs=0.05)


def test_pandas_dtypes():
    frame = pd.DataFrame(
        {
            "grade": pd.Categorical([1, 2, 3] * 50),
            "count": pd.array([1, None, 5] * 50, dtype="Int64"),
            "when": pd.date_range("2024-01-01", periods=150, tz="Europe/Paris"),
            "wait": pd.to_timedelta(np.arange(150) % 7, unit="h"),
            "flag": pd.array([True, None, False] * 50, dtype="boolean"),
            "vector": list(X),
        }
    )
    fitted = RobustRegressor(hypothesis="linear", filter=False).fit(frame, VALUES)
    types = [column.type for column in fitted.summary_.columns]
    assert types == ["category", "number", "date", "number", "boolean", "vector"]
    assert fitted.score(frame, VALUES) > 0.99


def test_verdicts_and_coefficients():
    y = VALUES.copy()
    y[5], y[6] = 500, np.nan
    with pytest.warns(TrainingWarning, match="1 row with no label"):
        fitted = RobustRegressor(hypothesis="linear").fit(X, y)
    assert set(np.argsort(fitted.suspicion_)[-2:]) == {5, 6}
    assert fitted.flagged_[[5, 6]].all()
    assert fitted.report_.filter(row=5)["reason"].item().startswith("`target` is 500; other rows are ")
    assert fitted.report_.filter(row=5)["suggested_label"].item() == pytest.approx(VALUES[5], abs=0.5)
    np.testing.assert_allclose([*fitted.coef_, fitted.intercept_], [2, -0.3, 0, 7], atol=0.05)


def test_in_a_pipeline_and_a_search():
    pipeline = make_pipeline(StandardScaler(), RobustClassifier(hypothesis="linear"))
    search = GridSearchCV(pipeline, {"robustclassifier__filter": [True, False]}, cv=2, error_score="raise")
    assert search.fit(X, np.where(VALUES > 7, "high", "low")).best_score_ > 0.9


def quick(estimator):
    return estimator(hypothesis="linear", filter=False)


@pytest.mark.parametrize(
    "names",
    [["a", 2023, "c"], [2021, 2022, 2023], [("a", 1), ("a", 2), ("b", 1)], [0.5, True, None], [0, 1, 2]],
    ids=str,
)
def test_columns_are_matched_by_name_whatever_its_type(names):
    frame = pd.DataFrame(X, columns=pd.Index(names, tupleize_cols=False))
    fitted = quick(RobustRegressor).fit(frame, VALUES)
    np.testing.assert_array_equal(fitted.predict(frame.iloc[:, [2, 0, 1]]), fitted.predict(X))


@pytest.mark.parametrize("change", [{"plan": "gold"}, {"colour": "red"}, {"a": 1e9}], ids=str)
def test_an_estimator_gives_the_models_warnings(change):
    frame = pd.DataFrame({"a": X[:, 0], "plan": ["basic", "plus"] * 75})
    fitted, row = quick(RobustRegressor).fit(frame, VALUES), frame[:1].assign(**change)
    with pytest.warns(PredictionWarning) as caught:
        fitted.predict(row)
    assert [str(each.message) for each in caught] == fitted.model_.predict(row).warnings


BANDS = np.digitize(VALUES, [5, 10])


@pytest.mark.parametrize(
    "y",
    [
        pd.Series(pd.cut(VALUES, [-100, 5, 10, 100])),
        pd.Series(pd.period_range("2024-01", periods=3, freq="M")[BANDS]),
        pd.Series(pd.date_range("2024-01-01", periods=3, tz="Asia/Tokyo")[BANDS]),
        pd.Series(pd.date_range("2024-01-01", periods=3)[BANDS]),
        pd.Series(pd.to_timedelta(BANDS * 5, unit="h")),
        pd.Series(np.array([" low", "mid ", "high"])[BANDS], dtype="category"),
        pd.Series(BANDS, dtype="Int64"),
    ],
    ids=lambda y: str(y.dtype),
)
def test_labels_come_back_as_given(y):
    fitted = quick(RobustClassifier).fit(X, y)
    assert np.mean(fitted.predict(X) == np.asarray(y)) > 0.9
    assert list(fitted.classes_) == sorted(set(np.asarray(y)))


@pytest.mark.filterwarnings("ignore::chowline.TrainingWarning")
@pytest.mark.parametrize(
    "selector",
    [
        lambda base: RFE(base, n_features_to_select=2),
        lambda base: SelectFromModel(base, threshold=-np.inf, max_features=2),
    ],
)
@pytest.mark.parametrize("third", ["some missing", "all missing", "trees"])
def test_selectors_get_one_weight_a_column(selector, third):
    x = X[:, [2, 0, 1]].copy()
    x[:: 1 if third == "all missing" else 9, 0] = np.nan
    base = quick(RobustRegressor).set_params(hypothesis="trees" if third == "trees" else "linear")
    assert selector(base).fit(x, VALUES).get_support().tolist() == [False, True, True]


@pytest.mark.filterwarnings("ignore::chowline.TrainingWarning")
def test_columns_are_selected_by_importance_where_some_are_categories():
    frame = pd.DataFrame({"colour": np.resize(["red", "green", "blue"], len(X)), "u": X[:, 0], "v": X[:, 1]})
    selector = SelectFromModel(quick(RobustRegressor), threshold=0.05, importance_getter="feature_importances_")
    assert list(selector.fit(frame, VALUES).transform(frame).shape) == [len(X), 2]
    assert list(selector.get_feature_names_out()) == ["u", "v"]


QUICK = {"hypothesis": "linear", "filter": False}
IS_HIGH = np.random.default_rng(1).normal(VALUES, 3) > 7


@pytest.mark.filterwarnings("ignore::chowline.TrainingWarning", "ignore::chowline.PredictionWarning")
@pytest.mark.parametrize("ignore", [None, ["x0"]])
@pytest.mark.parametrize("given", [X, pd.DataFrame(X), pd.DataFrame(X).assign(kind="a").set_axis(range(4), axis=1)])
def test_a_model_takes_what_it_was_fitted_on(given, ignore, tmp_path):
    estimator = RobustRegressor(**QUICK, ignore=ignore).fit(given, VALUES)
    estimator.save(tmp_path / "model")
    for model in (estimator.model_, load_model(tmp_path / "model")):
        np.testing.assert_allclose(model.predict(given).predictions, estimator.predict(given))
        assert model.screen(given).rows == len(model.clean(given)) == len(X)


@pytest.mark.filterwarnings("ignore::chowline.TrainingWarning")
@pytest.mark.parametrize("dtype", ["boolean", "Int64", "string", "category", object, float])
def test_labels_with_gaps_are_scored_where_they_are_known(dtype):
    known = np.arange(len(X)) % 10 > 0
    y = pd.Series(IS_HIGH).astype(dtype).where(known)
    estimator = RobustClassifier(**QUICK).fit(X, y)
    right = (estimator.predict(X) == estimator.classes_[1]) == IS_HIGH
    assert estimator.score(X, y) == right[known].mean() == accuracy_score(list(y[known]), estimator.predict(X[known]))
    values = pd.Series(VALUES, dtype="Float64").where(known)
    assert RobustRegressor(**QUICK).fit(X, values).score(X, values) > 0.99


@pytest.mark.parametrize(("y", "no", "yes"), [(IS_HIGH, 0, 1), (IS_HIGH, 0.0, np.int64(1)), (IS_HIGH * 1, False, True)])
def test_any_equal_object_names_a_class(y, no, yes):
    named = RobustClassifier(**QUICK, class_weight={no: 1, yes: 3}, positive_class=no).fit(X, y)
    weighted = RobustClassifier(**QUICK).fit(X, y, sample_weight=1 + 2 * IS_HIGH)
    np.testing.assert_allclose(named.coef_, weighted.coef_)
    assert named.summary_.positive_place == 0


def test_a_fit_that_fails_changes_nothing():
    estimator = RobustClassifier(**QUICK).fit(X, np.where(IS_HIGH, "high", "low"))
    before = estimator.predict(X)
    with pytest.raises(ValueError, match="sample_weight"):
        estimator.fit(X[:, :2], np.arange(len(X)) % 3, sample_weight=-np.ones(len(X)))
    assert (estimator.predict(X) == before).all()
