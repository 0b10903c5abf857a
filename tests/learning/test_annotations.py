"""Labels that have one right answer."""

import numpy as np
import polars as pl
import pytest

from chowline import RobustClassifier, RobustRegressor, audit


@pytest.fixture(scope="module")
def annotated():
    """People confuse the classes most where the two likeliest are close, and take a third of class 2 for class 0."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1500, 4))
    truth = x[:, :3].argmax(axis=1)
    seen = (x[:, :3] + rng.gumbel(size=(1500, 3)) / 2).argmax(axis=1)
    return x, np.where((seen == 2) & (rng.random(1500) < 1 / 3), 0, seen), truth


def advice(model):
    return [each for each in model.findings_ if 'labels="annotations"' in each.text]


def test_annotations_that_the_other_rows_contradict_are_flagged(annotated):
    x, y, truth = annotated
    model, wrong = RobustClassifier(labels="annotations").fit(x, y), y != truth
    assert 2 * (model.flagged_ & wrong).sum() / (model.flagged_.sum() + wrong.sum()) > 0.65
    assert model.model_.summary.corrupted_share == pytest.approx(wrong.mean(), abs=0.1)
    assert np.mean(model.predict(x) != truth) < wrong.mean() / 2
    assert not advice(model)


def test_the_default_says_how_many_that_would_be(annotated):
    x, y, _ = annotated
    (finding,) = advice(RobustClassifier().fit(x, y))
    flagged = RobustClassifier(labels="annotations").fit(x, y).flagged_.sum()
    assert (finding.treatment, finding.rows) == ("noted", 0)
    assert f"about {flagged:,} labels" in finding.text


def test_right_labels_that_are_easy_to_learn_bring_no_advice(annotated):
    x, _, truth = annotated
    assert not advice(RobustClassifier().fit(x, truth))


def test_a_rare_class_is_not_wrong_for_being_rare(rng):
    x, y = rng.normal(size=(2000, 4)), np.arange(2000) % 25 == 0
    with pytest.warns(UserWarning, match="no better than a constant guess"):
        assert RobustClassifier(labels="annotations").fit(x, y).flagged_[y].mean() < 0.1


def test_the_stated_bound_holds(annotated):
    assert 0 < RobustClassifier(labels="annotations", noise_rate=0.05).fit(*annotated[:2]).flagged_.mean() <= 0.05


def test_wrong_numbers_are_flagged_though_they_move_the_total(rng):
    x = rng.normal(size=(1000, 3))
    y = 20 + x.sum(axis=1) + rng.normal(0, 0.2, 1000) + 12 * (np.arange(1000) < 60)
    assert RobustRegressor().fit(x, y).flagged_.sum() < 10
    assert RobustRegressor(labels="annotations").fit(x, y).flagged_[:60].mean() > 0.9


def test_flags_are_not_put_down_to_a_review_that_taught_nothing(annotated):
    x, y, _ = annotated
    table, decisions = pl.DataFrame(x[:500]).with_columns(y=y[:500]), [{"row": 0, "action": "trust"}]
    summary = audit(table, "y", labels="annotations", decisions=decisions).model.summary
    assert summary.flagged > 0
    assert summary.review.corrected == 0
    assert "review" not in summary.choice
