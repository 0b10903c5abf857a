from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp

from chowline.core.matrix import Matrix
from chowline.encoding.rows.inputs import as_rows
from chowline.hypotheses.blend import Blend

KINDS = ["auto", "linear", "polynomial", "trees", "network"]
FITS = [(kind, task) for kind in KINDS for task in ("two", "three", "value")] + [("intersection", "two")]
ROW = st.fixed_dictionaries(
    {
        "age": st.none() | st.floats(-50, 500),
        "spend": st.none() | st.floats(0, 1e4),
        "plan": st.sampled_from(["basic", "plus", "pro", "unheard of", None]),
        "joined": st.none() | st.dates().map(str),
        "note": st.lists(st.sampled_from(["awful", "slow", "fine", "quick", "new"])).map(" ".join),
    }
)


@pytest.fixture(scope="module")
def fitted(train_on, shop):
    score = (pl.col("age") - 53) / 6 + 3 * (pl.col("plan") == "pro") - 3 * pl.col("note").str.contains("awful")
    targets = {"two": score > 0, "three": (score > -2).cast(int) + (score > 2), "value": (score / 4).exp()}
    table, models = shop.select("age", "spend", "plan", "joined", "note").head(200), {}

    def fitted(kind, task):
        if (kind, task) not in models:
            models[kind, task] = train_on(table.with_columns(y=targets[task]), hypothesis=kind).model
        return models[kind, task]

    return fitted


def explained_figure(model, rows):
    """The value, or the predicted class's log-odds."""
    scores = model.pipeline.score(as_rows(rows)).scores.astype(float)
    if model.summary.classes is None:
        return scores[:, 0]
    logits = np.hstack([0 * scores, scores]) if scores.shape[1] == 1 else scores
    own = np.array(model.summary.classes, object) == model.predict(rows).predictions[:, None]
    return logits[own] - logsumexp(np.where(own, -np.inf, logits), axis=1)


def assert_adds_up(model, rows):
    frame = model.explain(rows)
    assert frame.columns == [*(column.name for column in model.summary.columns), "baseline"]
    size = 1 + abs(frame.to_numpy()).sum(axis=1)
    assert (abs(frame.to_numpy().sum(axis=1) - explained_figure(model, rows)) < 1e-4 * size).all()


@pytest.mark.parametrize(("kind", "task"), FITS)
@settings(derandomize=True, deadline=None, database=None, max_examples=8)
@given(rows=st.lists(ROW, min_size=1, max_size=5))
def test_contributions_add_up_to_the_prediction(fitted, kind, task, rows):
    assert_adds_up(fitted(kind, task), rows)


@pytest.mark.parametrize(("kind", "task"), FITS)
def test_the_columns_that_decide_get_the_credit(fitted, shop, kind, task):
    sizes = fitted(kind, task).explain(shop).select(pl.all().abs().mean()).row(0, named=True)
    assert sizes["age"] > 2 * max(sizes["spend"], sizes["joined"])


def test_a_line_is_explained_by_its_slopes(train_on):
    a, b = np.random.default_rng(0).normal(10, 2, (2, 100))
    model = train_on({"a": a, "b": b, "y": 3 * a - b}, filter=False).model
    row = model.explain([{"a": a.mean() + 2, "b": b.mean() + 1}]).row(0)
    assert row == pytest.approx((6, -1, 3 * a.mean() - b.mean()), abs=1e-3)


def test_a_threshold_turns_the_explanation_to_the_predicted_class(fitted, shop):
    model = fitted("linear", "two").with_threshold(0.01)
    assert (explained_figure(model, shop) < 0).any()
    assert_adds_up(model, shop)


@dataclass(frozen=True)
class Mixed:
    inner: object

    def link(self, scores):
        return np.tanh(scores / 3) + np.tanh(scores[:, ::-1] / 5) ** 2

    def scores(self, x):
        return self.link(self.inner.scores(x))


@dataclass(frozen=True)
class Swapped:
    inner: object

    def inputs(self, x):
        return Matrix(x.dense[:, self.origins(x.dense.shape[1])], x.sparse)

    def origins(self, width):
        return np.r_[1, 0, 2:width]

    def scores(self, x):
        return self.inner.scores(self.inputs(x))


@pytest.mark.parametrize("task", ["two", "three", "value"])
def test_wrappers_and_nested_blends(fitted, shop, task):
    model = fitted("linear", task)

    def having(predictor):
        return replace(model, pipeline=replace(model.pipeline, predictor=predictor))

    line, trees = model.pipeline.predictor, fitted("trees", task).pipeline.predictor
    assert_adds_up(having(Mixed(Blend((Swapped(line), Blend((Mixed(trees),), (2.0,), 1.0)), (0.1, 0.5), -1.0))), shop)
    sizes = having(Swapped(line)).explain(shop).select(pl.all().abs().mean())
    assert sizes["spend"][0] > 2 * sizes["age"][0]
