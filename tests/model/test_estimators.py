import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from chowline import RobustClassifier, RobustRegressor, TrainingSpec, TrainingWarning, load_model, read_table, train
from chowline.learning import learner
from chowline_schemas.learning import LearningSpec

RNG = np.random.default_rng(0)
X = RNG.normal(size=(150, 3)) * [1, 10, 100]
VALUES = X @ [2, -0.3, 0] + 7 + RNG.normal(size=150) / 10


@pytest.mark.filterwarnings("ignore::chowline.TrainingWarning")
@parametrize_with_checks([RobustClassifier(hypothesis="linear"), RobustRegressor(hypothesis="linear")])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_the_defaults_are_the_specs():
    assert RobustRegressor().get_params().items() >= LearningSpec().model_dump().items()


def gappy():
    x = np.column_stack([X, np.arange(150), RNG.integers(0, 2, 150), np.ones(150)])
    x[::9, 1], x[4, 2] = np.nan, np.inf
    return x


def counts():
    return np.column_stack([RNG.poisson(0.04, (150, 300)), X[:, 2]])


@pytest.mark.parametrize(("x", "sparse_columns"), [(gappy(), 0), (X.astype(np.float32), 0), (counts(), 300)])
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
            problem.sources.tolist(),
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
    assert fitted.report_.filter(row=5)["reason"].item().startswith("`target` is 500; the other rows suggest about")
    np.testing.assert_allclose([*fitted.coef_, fitted.intercept_], [2, -0.3, 0, 7], atol=0.05)


@pytest.mark.filterwarnings("ignore::chowline.prediction.unusual.PredictionWarning")
def test_in_a_pipeline_and_a_search():
    pipeline = make_pipeline(StandardScaler(), RobustClassifier(hypothesis="linear"))
    search = GridSearchCV(pipeline, {"robustclassifier__filter": [True, False]}, cv=2, error_score="raise")
    assert search.fit(X, np.where(VALUES > 7, "high", "low")).best_score_ > 0.9
