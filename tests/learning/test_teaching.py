"""What a person's checks teach the learner about the rows that were not checked."""

import numpy as np
import polars as pl
import pytest

from chowline import TrainingSpec, read_table, train


def trained(x, y, decisions=(), **settings):
    frame = pl.DataFrame(x, schema=list("abcd")).with_columns(y=y)
    table = read_table(frame.write_csv().encode())
    return train(table, TrainingSpec(target="y", task="classification", decisions=list(decisions), **settings))


def checks(result, y, truth, rows):
    queue = result.report.drop_nulls("review_rank").sort("review_rank")["row"][:rows]
    return [
        {"row": row, "action": "trust"}
        if y[row] == truth[row]
        else {"row": row, "action": "relabel", "label": int(truth[row])}
        for row in queue
    ]


def error(result, x, truth):
    return np.mean(result.model.predict(x).predictions != truth)


@pytest.fixture(scope="module")
def x():
    return np.random.default_rng(0).normal(size=(1500, 4)).round(3)


@pytest.mark.parametrize("mistakes", [0, 0.1])
def test_checks_correct_a_bias_that_the_table_cannot_show(x, mistakes):
    rng = np.random.default_rng(1)
    truth = x[:, :3].argmax(axis=1)
    y = np.where((truth == 2) & (rng.random(1500) < 0.6), 0, truth)
    first = trained(x, y)
    said = np.where(rng.random(1500) < mistakes, (truth + rng.integers(1, 3, 1500)) % 3, truth)
    second = trained(x, y, checks(first, y, said, 100))

    assert error(second, x, truth) < error(first, x, truth) / 2
    summary = second.model.summary
    assert summary.corrupted_share + summary.review.found_wrong / 1500 == pytest.approx(
        np.mean(y != truth), abs=0.04 + mistakes
    )
    flagged = second.report.sort("row")["flagged"].to_numpy()
    assert np.mean((y != truth)[flagged]) > 0.8
    assert summary.review.corrected == flagged.sum() > 150


def test_checks_that_find_nothing_flag_nothing(x):
    y = (x[:, 0] + np.random.default_rng(1).logistic(size=1500) > 3) * 1
    second = trained(x, y, checks(trained(x, y), y, y, 50))
    assert second.model.summary.flagged == 0


@pytest.fixture(scope="module")
def contrary(x):
    trend = (x[:, 0] + x[:, 1] > 0) * 1
    return trend, np.where(x[:, 0] + x[:, 1] < -2, 1, trend)


@pytest.mark.parametrize("action", ["drop", "repair", "check"])
def test_little_effort_refutes_a_disputed_group(x, contrary, action):
    truth, y = contrary
    first = trained(x, y)
    finding = {"finding": first.model.findings()[0].id, "action": action}
    second = trained(x, y, checks(first, y, truth, 10) if action == "check" else [finding])
    assert error(first, x, truth) > 0.06
    assert error(second, x, truth) < 0.015


@pytest.mark.parametrize("action", ["trust", "check"])
def test_little_effort_restores_a_true_group(x, contrary, action):
    _, y = contrary
    first = trained(x, y, threat="adversary")
    finding = {"finding": first.model.findings()[0].id, "action": action}
    second = trained(x, y, checks(first, y, y, 10) if action == "check" else [finding], threat="adversary")
    assert error(first, x, y) > 0.06
    assert error(second, x, y) < 0.02


def test_dropping_the_wrong_rows_and_trusting_the_rest_does_not_clear_the_others(x):
    truth = (x[:, 0] + x[:, 1] > 0) * 1
    y = truth ^ (np.arange(1500) % 12 == 0)
    first = trained(x, y)
    said = [
        each if "label" not in each else {"row": each["row"], "action": "drop"} for each in checks(first, y, truth, 80)
    ]
    dropped = sum(each["action"] == "drop" for each in said)
    assert trained(x, y, said).model.summary.flagged > 0.8 * (first.model.summary.flagged - dropped) > 0
