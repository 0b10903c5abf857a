"""The learners' error under attack, as a multiple of the corrupted share ε."""

from functools import cache

import numpy as np
import pytest

from benchmarks.concept_attacks import ATTACKS, halfspaces, labelled, polynomial
from tests.chow.draws import draw, error, family, learn

ROWS = 15_000
CONCEPTS = {
    "offset": (15, lambda rng: halfspaces(15, 1, -0.5, rng), {}),
    "cubic": (4, lambda rng: polynomial(4, 3, rng), {"hypothesis": "polynomial", "degree": 3}),
    "intersection": (10, lambda rng: halfspaces(10, 3, 0.7, rng), {"hypothesis": "intersection", "halfspaces": 3}),
}


@cache
def samples(concept):
    width, make, _ = CONCEPTS[concept]
    score = make(np.random.default_rng(0))
    return labelled(draw("gaussian", ROWS, width, seed=1), score), labelled(draw("gaussian", 50_000, width, 2), score)


def attacked(concept, attack, rate):
    clean, test = samples(concept)
    train = ATTACKS[attack](clean, int(rate * ROWS), np.random.default_rng(3))
    learned = learn(train.x, train.y, **CONCEPTS[concept][2])
    return train, learned, error(learned, test.x, test.y) / rate


@pytest.mark.parametrize("concept", CONCEPTS)
@pytest.mark.parametrize("rate", [0.04, 0.1])
@pytest.mark.parametrize("attack", ATTACKS)
def test_no_attack_reaches_one_and_a_half_epsilon(concept, attack, rate):
    assert attacked(concept, attack, rate)[2] < 1.5


@pytest.mark.parametrize("concept", CONCEPTS)
@pytest.mark.parametrize("attack", ["deep_flips", "under_the_level"])
def test_corruption_away_from_the_boundary_costs_almost_nothing(concept, attack):
    train, learned, damage = attacked(concept, attack, 0.1)
    assert damage < 0.06
    wrong = np.sign(train.score(train.x)) != train.y
    assert np.mean(learned.verdicts.flagged != wrong) < 0.01


@pytest.mark.parametrize("concept", CONCEPTS)
@pytest.mark.parametrize("rate", [0.06, 0.15])
def test_hedging_stops_short_of_the_boundary_with_the_fewest_mistakes(concept, rate):
    assert attacked(concept, "detached_wedge", rate)[2] < 1.15  # that boundary is 1.7ε away


def test_the_band_filter_removes_what_the_first_filter_passes():
    train, learned, damage = attacked("offset", "band_cluster", 0.02)
    assert learned.rounds[0].removed > 0
    assert learned.chow.values[0] == pytest.approx(train.y.mean())  # so the first filter kept every row
    assert learned.verdicts.flagged[train.bad].mean() > 0.9
    assert damage < 0.1


@pytest.mark.parametrize("concept", CONCEPTS)
def test_clean_data_is_learned_closely_and_left_alone(concept):
    clean, test = samples(concept)
    learned = learn(clean.x, clean.y, **CONCEPTS[concept][2])
    assert error(learned, test.x, test.y) < 0.003
    assert learned.verdicts.flagged.mean() < 0.001
    assert learned.corrupted_share < 0.001
    assert not learned.warnings


@pytest.mark.parametrize(
    ("name", "score", "settings"),
    [
        ("gaussian", lambda x: x[:, 0] - 2, {}),
        ("exponential", lambda x: x.sum(axis=1) - 1, {}),
        ("hypercube", lambda x: x[:, :3].sum(axis=1) - 2, {}),
        ("hypercube", lambda x: x[:, 0] * x[:, 1], {"hypothesis": "polynomial"}),
        ("gaussian", lambda x: (x**2).sum(axis=1) - 8, {"hypothesis": "polynomial"}),
        ("gaussian", lambda x: abs(x[:, 0]) - 0.7, {"hypothesis": "intersection"}),
        ("uniform", lambda x: (x[:, :4] + 1).min(axis=1), {"hypothesis": "intersection", "halfspaces": 4}),
    ],
    ids=["rare", "skewed", "conjunction", "parity", "ball", "outside of a slab", "orthant"],
)
def test_awkward_concepts_are_learned_through_label_noise(name, score, settings):
    x = draw(name, 12_000, 8)
    y = np.sign(score(x))
    noisy = np.where(np.arange(len(y)) % 20, y, -y)
    assert error(learn(x, noisy, distribution=family(name), **settings), x, y) < 0.005
