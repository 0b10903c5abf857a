"""The quick ways of scoring give what the plain ones do."""

import numpy as np
import pytest
import xgboost
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

from chowline.core.matrix import Matrix
from chowline.hypotheses.forest import Forest
from chowline.hypotheses.leaves import Leaves
from chowline.hypotheses.network import NETWORK
from chowline.hypotheses.path import Choice
from chowline.hypotheses.ramps import asinh
from chowline.hypotheses.sample import Sample
from chowline.hypotheses.target_encoding import naming_columns
from chowline.hypotheses.tree_inputs import TreeInputs
from chowline.hypotheses.trees import TREES
from chowline.losses.logistic import Logistic
from chowline.prediction.tree_shap import shapley_values, shapley_values_by_row
from chowline_schemas.learning import LearningSpec


def drawn(classes, rows=300):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((rows, 6), np.float32).round(1)  # so that cells fall on the trees' thresholds
    return Sample(Matrix(x), x[:, :classes].argmax(axis=1).astype(float), np.ones(rows), classes)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("rows", [2, 300])  # two rows bear no split
def test_a_forest_gives_the_sums_and_shapley_values_of_xgboost(classes, rows):
    fitted = TREES.refit(drawn(classes, rows), Logistic(), LearningSpec(), Choice(30, [], rows))
    booster, cells = fitted.inner.booster, fitted.inputs(drawn(classes).x).dense
    expected = booster.inplace_predict(cells, predict_type="margin").reshape(len(cells), -1)
    forest = Forest.of(booster.save_raw("json"))
    assert np.array_equal(forest.sums(cells), expected)
    parts = booster.predict(xgboost.DMatrix(cells), pred_contribs=True).reshape(*expected.shape, -1)
    leaves = Leaves.of(forest)
    for found in (shapley_values(forest, cells), shapley_values_by_row(leaves, cells)):
        np.testing.assert_allclose(found.swapaxes(0, 1), parts[:, :, :-1], atol=1e-5)
    np.testing.assert_allclose(leaves.means, parts[0, :, -1], atol=1e-5)


@pytest.mark.parametrize(("rows", "threads"), [(100, 1), (30_000, 2)])
def test_trees_wake_other_threads_only_for_a_long_call(monkeypatch, rows, threads):
    def allowed():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "openmp"}

    def recorded(*given, **named):
        seen.append(allowed())
        return predict(*given, **named)

    trees = TREES.refit(drawn(2), Logistic(), LearningSpec(), Choice(30, [], 300)).inner
    predict, seen = trees.booster.inplace_predict, []
    monkeypatch.setattr(trees.booster, "inplace_predict", recorded)
    with threadpool_limits(2):
        trees.scores(Matrix(np.zeros((rows, trees.booster.num_features()), np.float32)))
        assert (min(seen[0]), allowed()) == (threads, {2})


@pytest.mark.parametrize("classes", [2, 4])
def test_a_bagged_network_is_the_mean_of_its_members_and_no_larger(classes):
    sample = drawn(classes)
    members = [next(NETWORK.path(sample, sample, Logistic(), LearningSpec(seed=seed))).predictor() for seed in range(2)]
    bagged = NETWORK.refit(sample, Logistic(), LearningSpec(), Choice(1, members, len(sample)))
    x = Matrix(sample.x.dense.astype(float))
    assert bagged.scores(x) == pytest.approx(np.mean([each.scores(x) for each in members], axis=0), abs=1e-6)
    assert sum(layer.weights.size for layer in bagged.layers) == 2 * sum(
        each.weights.size for each in members[0].layers
    )


def test_asinh_is_numpys():
    cells = np.array([-1e6, -3, -1e-9, 0, 1e-3, 0.5, 1e6])
    assert asinh(cells) == pytest.approx(np.arcsinh(cells), abs=1e-14)


def test_trees_are_given_their_sparse_columns_in_order():
    cells, none = sparse.random_array((40, 30), density=0.05, format="csr", dtype=np.float32, rng=0), np.arange(0)
    columns = np.array([29, 3, 0, 17, 8])
    inputs = TreeInputs(none, np.empty((2, 0), int), none, columns, none, np.empty((30, 0)), ())
    assert np.array_equal(inputs.apply(Matrix(np.empty((40, 0)), cells)).dense, cells.toarray()[:, columns])


@pytest.mark.parametrize(("copied", "named"), [(False, [0]), (True, [])])
def test_a_column_names_things_only_if_different_rows_share_its_values(copied, named):
    rng = np.random.default_rng(0)
    shop = rng.integers(200, size=1500)
    other = rng.normal(size=200)[shop] if copied else rng.normal(size=1500)
    sample = Sample(Matrix(np.column_stack([shop, other])), rng.normal(size=200)[shop], np.ones(1500), 0)
    assert naming_columns(sample, np.arange(2)) == named
