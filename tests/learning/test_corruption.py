import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from chowline.core.result import Reason
from tests.learning.draws import error, fit, labelled

ROWS, BAD = 1200, 120


def wrong(y, classes):
    return (y + 1) % classes if classes else y - 90


def random_labels(rng, x, y, signal, classes):
    rows = np.flatnonzero(abs(signal) > 0.25)[:BAD]  # on the boundary, a flip cannot be told from an honest label
    y[rows] = wrong(y[rows], classes)
    return rows


def clearest_labels(rng, x, y, signal, classes):
    rows = np.argsort(-signal)[:BAD]
    y[rows] = wrong(y[rows], classes)
    return rows


def tight_cluster(rng, x, y, signal, classes):
    top = signal.argmax()
    x[:BAD], y[:BAD] = x[top] + 0.02 * x.std(axis=0) * rng.normal(size=x[:BAD].shape), wrong(y[top], classes)
    return np.arange(BAD)


def corrupted(attack, classes):
    rng = np.random.default_rng(1)
    x, y, signal = labelled(rng, 3 * ROWS, classes)
    train_x, train_y = x[:ROWS].copy(), y[:ROWS].copy()
    bad = np.isin(np.arange(ROWS), attack(rng, train_x, train_y, signal[:ROWS], classes))
    return train_x, train_y, bad, x[ROWS:], y[ROWS:]


def assert_caught(learned, bad, test_x, test_y, classes):
    flagged = learned.verdicts.flagged
    assert flagged[bad].mean() > 0.8
    assert bad[flagged].mean() > 0.8
    assert error(learned, test_x, test_y, classes) < {0: 3.5, 2: 0.07, 3: 0.11}[classes]
    assert learned.corrupted_share == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("attack", [random_labels, clearest_labels, tight_cluster])
def test_the_bad_rows_are_flagged_and_do_no_harm(attack, classes):
    x, y, *truth = corrupted(attack, classes)
    assert_caught(fit(x, y, classes, hypothesis="linear"), *truth, classes)


@pytest.mark.parametrize(
    ("hypothesis", "loss"),
    [
        (hypothesis, loss)
        for hypothesis in ("polynomial", "trees", "network")
        for loss in ("logistic", "squared", "huber")
    ]
    + [("auto", "logistic"), ("auto", "auto"), ("intersection", "logistic")],
)
def test_every_hypothesis_and_loss_sits_behind_the_filter(hypothesis, loss):
    classes = 2 if loss == "logistic" else 0
    x, y, bad, test_x, test_y = corrupted(clearest_labels, classes)
    learned = fit(x, y, classes, hypothesis=hypothesis, loss=loss, threat="adversary")
    assert learned.verdicts.flagged[bad].mean() > 0.8
    assert learned.verdicts.flagged[~bad].mean() < 0.03
    assert error(learned, test_x, test_y, classes) < (0.11 if classes else 6)


@pytest.mark.parametrize(
    ("attack", "reason"),
    [
        (random_labels, Reason.WRONG_LABEL),
        (tight_cluster, Reason.PLANTED_GROUP),
        (clearest_labels, Reason.CONTRARY_GROUP),
    ],
)
def test_the_reason_fits_the_fault(attack, reason):
    x, y, bad, _, _ = corrupted(attack, 2)
    audit = fit(x, y, hypothesis="linear").verdicts
    assert np.mean(audit.reason[bad & audit.flagged] == reason) > 0.9
    if reason == Reason.PLANTED_GROUP:
        assert set(audit.group_size[bad]) == {BAD}
    if reason == Reason.WRONG_LABEL:
        assert (audit.expected[bad & audit.flagged] != y[bad & audit.flagged]).all()


def test_the_plain_fit_shows_what_the_filter_saved():
    x, y, bad, _, _ = corrupted(clearest_labels, 0)
    held = fit(x, y, 0, hypothesis="linear", loss="squared").held_out
    good = ~bad[held.rows]
    ours, plain = (abs(scores[:, 0] - y[held.rows])[good].mean() for scores in (held.scores, held.plain_scores))
    assert ours < plain / 3


def test_planted_documents_are_caught_in_sparse_counts():
    rng = np.random.default_rng(0)
    topics = rng.dirichlet(np.full(1500, 0.05), size=2) * 0.3 + rng.dirichlet(np.full(1500, 0.5)) * 0.7
    y = rng.integers(2, size=1000)
    counts = rng.multinomial(40, topics[y])
    counts[:30], y[:30] = rng.poisson(np.isin(np.arange(1500), np.argsort(-topics[1])[:30]) * 2.0, (30, 1500)), 0
    flagged = fit(sparse.csr_array(counts * 1.0), y * 1.0).verdicts.flagged
    assert flagged[:30].all()
    assert flagged[30:].mean() < 0.02


def test_a_small_cluster_is_caught_in_a_long_table():
    rng = np.random.default_rng(0)
    x, y, signal = labelled(rng, 40_000)
    x[:400], y[:400] = x[signal.argmax()] + 0.02 * x.std(axis=0) * rng.normal(size=(400, 8)), 0
    learned = fit(x, y, hypothesis="linear")
    assert learned.verdicts.flagged[:400].all()
    assert learned.verdicts.flagged[400:].mean() < 0.005
    assert error(learned, x[400:], y[400:]) < 0.05


def test_a_cluster_cannot_bend_a_wide_fit_to_clear_itself():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(6000, 100))
    y = (x[:, 0] + 0.3 * rng.normal(size=6000) > 0) ^ (rng.random(6000) < 0.05)
    x[:60], y[:60] = np.append(1.2, x[0, 1:]) + 0.05 * rng.normal(size=(60, 100)), False
    assert fit(x, y * 1.0, hypothesis="linear").verdicts.flagged[:60].all()


def test_poison_does_not_cost_a_class_its_rows_that_lie_nearer_to_another_mean():
    for rng in np.random.default_rng(0).spawn(8):
        y, site = np.repeat([0, 1, 2], [90, 36, 74]), np.append(np.arange(90) % 3, np.repeat([1, 2], [36, 74]))
        x = np.column_stack([6 * (y == 1) + rng.normal(size=200), 5 * (y == 2) + rng.normal(size=200), np.eye(3)[site]])
        bad = rng.permutation(200)[:12]
        x[bad, :2], y[bad] = np.outer(y[bad] > 0, [6, 0]) + rng.normal(0, 0.5, (12, 2)), (y[bad] + 1) % 3
        assert np.delete(fit(x, y * 1.0, 3, hypothesis="linear").verdicts.flagged, bad).sum() <= 2


def test_one_point_cannot_drag_a_short_line():
    x = np.arange(15.0)[:, None]
    y = 2 * x[:, 0] + 1 + np.random.default_rng(0).normal(scale=0.5, size=15)
    y[-1] = -40
    learned = fit(x, y, 0, hypothesis="linear", loss="squared")
    assert np.flatnonzero(learned.verdicts.flagged).tolist() == [14]
    assert error(learned, x, 2 * x[:, 0] + 1, 0) < 0.5


def test_a_bad_leverage_point_in_a_short_table_is_flagged_alone():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(28, 3))
        x[0] = 0, 0, 4
        y = x @ [2, 0, -1.2] + rng.normal(0, 0.6, 28) + 6 * (np.arange(28) == 0)
        assert np.flatnonzero(fit(x, y, 0, hypothesis="linear", seed=seed).verdicts.flagged).tolist() == [0]


def test_a_long_run_in_another_unit_is_caught_in_a_short_table():
    x = np.arange(24.0)[:, None]
    y = 1 + 0.1 * x[:, 0] + np.random.default_rng(0).normal(scale=0.08, size=24)
    y[13:20] *= 7
    assert np.flatnonzero(fit(x, y, 0, hypothesis="linear").verdicts.flagged).tolist() == list(range(13, 20))


def test_trusted_rows_are_never_flagged():
    x, y, bad, _, _ = corrupted(random_labels, 2)
    trusted = np.arange(ROWS) < 8
    flagged = fit(x, y, trusted=trusted, hypothesis="linear").verdicts.flagged
    assert not flagged[trusted].any()
    assert flagged[bad & ~trusted].mean() > 0.8


@pytest.mark.parametrize("attack", [random_labels, tight_cluster])
@pytest.mark.parametrize("bound", [0, 0.05])
def test_no_more_rows_are_flagged_than_the_stated_rate(attack, bound):
    x, y, _, _, _ = corrupted(attack, 2)
    assert fit(x, y, hypothesis="linear", noise_rate=bound).verdicts.flagged.sum() == int(bound * ROWS)


def test_a_long_table_is_not_held_back_by_the_part_that_was_judged_first():
    rng = np.random.default_rng(2)
    x, unseen = rng.normal(size=(150_000, 60)), rng.normal(size=(50_000, 60))
    clean = x[:, 0] + 0.1 * rng.logistic(size=len(x)) > 0
    learned = fit(x, 1.0 * (clean ^ (rng.random(len(x)) < 0.1)), hypothesis="linear")
    truth = unseen[:, 0] > 0
    assert error(learned, unseen, truth) < 1.75 * np.mean(LogisticRegression().fit(x, clean).predict(unseen) != truth)
