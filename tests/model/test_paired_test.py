"""The paired test's promise: an equal version is called worse at most once in 100, and a poor one is found."""

from collections import Counter

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit

from chowline.reporting.metrics import Outcomes
from chowline.reporting.paired_test import paired_test
from tests.model.test_honest_batches import visits

RUNS = 200
MOST_FALSE = 5  # of 200 at 1%; more has a chance of under 2%


def verdict(scores, others, y, groups=None, classes=("no", "yes"), class_weights=None):
    both = (Outcomes(each[:, None], y.astype(float), np.ones(len(y)), classes) for each in (scores, others))
    return paired_test(*both, "log_loss" if classes else "rmse", class_weights, groups).verdict


def equal_shifts(truth, step):
    """Two biases, up and down, that cost the same expected log loss."""

    def loss(shift):
        return np.mean(np.logaddexp(0, truth + shift) - expit(truth) * (truth + shift))

    return step, brentq(lambda shift: loss(shift) - loss(step), -10, 0)


@pytest.mark.parametrize(("share", "rows", "spread"), [(0.02, 50, 0), (0.02, 50, 1), (0.02, 200, 1), (0.5, 50, 1)])
def test_an_equal_version_is_seldom_worse_however_rare_a_class(share, rows, spread):
    rng, found = np.random.default_rng(0), Counter()
    up, down = equal_shifts(logit(share) + spread * rng.normal(size=20_000), 0.5)
    for _ in range(RUNS):
        truth = logit(share) + spread * rng.normal(size=rows)
        found[verdict(truth + up, truth + down, rng.random(rows) < expit(truth))] += 1
    assert max(found["worse"], found["better"]) <= MOST_FALSE


def test_the_same_holds_where_a_group_has_one_label():
    rng, groups, truth = np.random.default_rng(0), np.repeat(np.arange(25), 20), np.full(500, logit(0.02))
    up, down = equal_shifts(truth, 0.5)
    found = Counter(verdict(truth + up, truth + down, (rng.random(25) < 0.02)[groups], groups) for _ in range(RUNS))
    assert max(found["worse"], found["better"]) <= MOST_FALSE


@pytest.mark.parametrize(("share", "rows"), [(0.02, 50), (0.02, 1000), (0.5, 100)])
def test_a_junk_version_is_worse_however_rare_a_class(share, rows):
    rng, found = np.random.default_rng(0), Counter()
    for _ in range(40):
        truth = logit(share) + 1.5 * rng.normal(size=rows)
        found[verdict(rng.normal(size=rows), truth, rng.random(rows) < expit(truth))] += 1
    assert found["worse"] >= 36


@pytest.mark.parametrize("sites", [4, 8, 30])
def test_versions_that_err_by_site_are_judged_by_site(sites):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(sites), 40)

    def verdicts(runs, worse_by):
        errors = (rng.normal(size=(2, sites))[:, groups] + rng.normal(size=(2, len(groups))) for _ in range(runs))
        noise = worse_by * rng.normal(size=len(groups))
        return Counter(verdict(own + noise, others, 0 * groups, groups, None) for own, others in errors)

    assert verdicts(RUNS, 0)["worse"] <= MOST_FALSE
    assert verdicts(40, 4)["worse"] >= 36


def test_a_comparison_finds_the_groups_in_its_rows(train_on):
    first, second = (train_on(visits(12, 30, seed), group_column="site", filter=False).model for seed in (0, 1))
    new = visits(6, 100, 2)
    by_site, by_row = first.compare(second, new), first.compare(second, new.drop("site"))
    assert by_site.text.startswith("On 600 test rows in 6 groups it is not clearly")
    assert by_site.p_value > 10 * by_row.p_value
