"""Cross-validation's results must not depend on which thread is ahead, or on who takes the derivatives."""

from concurrent.futures import Future
from dataclasses import replace
from itertools import count
from threading import current_thread, main_thread

import numpy as np
import pytest
import xgboost  # noqa: F401 - loads OpenMP, which cannot be given two threads before that
from threadpoolctl import threadpool_limits

from chowline.core.matrix import Matrix
from chowline.hypotheses import trees
from chowline.hypotheses.linear import Linear
from chowline.hypotheses.path import Hypothesis, Step
from chowline.hypotheses.registry import HYPOTHESES
from chowline.hypotheses.sample import Sample
from chowline.selection.candidates import loss_for
from chowline.selection.cross_validation import cross_validate
from chowline.selection.ensemble import Ensemble
from chowline.selection.splits import SplitPlan
from chowline_schemas.learning import LearningSpec

SPEC = LearningSpec()


def drawn(rng, classes, rows=1500):
    x = rng.normal(size=(rows, 8)).astype(np.float32)
    y = x[:, 0] * x[:, 1] + x[:, 2] + 0.3 * rng.normal(size=rows)
    sample = Sample(Matrix(x), (y > 0.5) * 1.0 if classes else y, rng.uniform(0, 2, rows), classes)
    return sample, SplitPlan.covering(sample.y, classes, None, 0), loss_for(SPEC, classes)


@pytest.mark.parametrize(("known_at", "last_step"), [(0, 4), (10, 10), (19, 19)])
def test_a_hopeless_search_ends_at_the_same_step_whenever_its_rival_finishes(rng, known_at, last_step):
    (sample, plan, loss), rival, taken = drawn(rng, 0), Future(), []

    def path(*given):
        for step in range(1, 21):
            taken.append(step)
            if step >= known_at and not rival.done():
                rival.set_result(0.5)
            yield Step(step, 1 - 0.01 * step, lambda: Linear(np.zeros((8, 1)), np.zeros(1)))

    validated = cross_validate(Hypothesis(path, None, patience=3), sample, plan, loss, SPEC, [rival])
    assert (validated.choice.complexity, max(taken)) == (4, last_step)


@pytest.mark.parametrize("failing", ["linear", "trees", "network"])
def test_a_hypothesis_that_fails_ends_the_search_in_the_background_too(rng, monkeypatch, failing):
    threads = set()

    def fails(*given):
        threads.add(current_thread())
        raise MemoryError

    def never_ends(*given):
        threads.add(current_thread())
        for step in count(1):
            yield Step(step, -step, None)

    monkeypatch.setitem(HYPOTHESES, "trees", replace(trees.TREES, path=never_ends))
    monkeypatch.setitem(HYPOTHESES, failing, replace(HYPOTHESES[failing], path=fails))
    sample, plan, _ = drawn(rng, 2)
    with threadpool_limits(2), pytest.raises(MemoryError):
        Ensemble.fit(sample, plan, SPEC)
    assert threads - {main_thread()}


def test_folds_go_on_to_new_labels_and_still_never_see_their_own_rows(rng):
    sample, plan, loss = drawn(rng, 2)
    first = cross_validate(HYPOTHESES["linear"], sample, plan, loss, SPEC)
    own = plan.pairs[0][1]
    swapped, spoilt = 1 - sample.y, 1 - sample.y
    spoilt[own] = sample.y[own]
    second, third = (first.again(replace(sample, y=y), plan, loss, SPEC).scores for y in (swapped, spoilt))
    np.testing.assert_allclose(second, -first.scores, atol=0.15)
    np.testing.assert_array_equal(second[own], third[own])


def test_given_proportions_are_kept_and_only_their_total_is_fitted(rng):
    sample, plan, _ = drawn(rng, 2)
    given = {"linear": 0.3, "trees": 0.1}
    weights = Ensemble.fit(sample, plan, SPEC, proportions=given).weights
    assert weights["linear"] == pytest.approx(3 * weights["trees"])
    assert sum(weights.values()) > 1


@pytest.mark.parametrize("target", ["values", "classes", "probabilities"])
def test_xgboosts_own_losses_are_ours(rng, monkeypatch, target):
    sample, plan, loss = drawn(rng, 0 if target == "values" else 2)
    if target == "probabilities":
        sample = replace(sample, y=0.1 + 0.8 * np.eye(2)[sample.y.astype(int)])
    monkeypatch.setattr(trees, "MOST_STEPS", 2)
    built_in = cross_validate(trees.TREES, sample, plan, loss, SPEC).scores
    ours = cross_validate(trees.TREES, sample, plan, replace(loss, name="another"), SPEC).scores
    assert built_in.std() > 0.2
    assert np.median(abs(built_in - ours)) < 1e-5
