import numpy as np
import pytest

from chowline.detection.rows.leaks import Leaks
from tests.detection.cells.batches import fitted
from tests.detection.rows.orders import batch_of, orders, price, returned


def slips(rng, y):
    return rng.random(len(y)) < 0.01


@pytest.mark.parametrize(
    ("target", "leak", "claim"),
    [
        (returned, lambda rng, y: np.where(y, "yes", "no"), "is a copy of the target"),
        (returned, lambda rng, y: np.where(slips(rng, y), 1 - y, y), "is nearly a copy of the target"),
        (returned, lambda rng, y: np.where(y, rng.choice(["late", "broken"], len(y)), "fine"), "gives the target away"),
        (returned, lambda rng, y: y * rng.uniform(1, 90, len(y)), "gives the target away"),
        (returned, lambda rng, y: np.where(y, rng.normal(size=len(y)), np.nan), "gives the target away by being blank"),
        (price, lambda rng, y: 1.19 * y + 3, "is a copy of the target"),
        (price, lambda rng, y: np.where(slips(rng, y), 0, (1.19 * y).round(2)), "is nearly a copy of the target"),
    ],
)
def test_a_column_that_gives_the_target_away_is_noted(rng, target, leak, claim):
    table = orders(rng, 600)
    y = target(rng, table)
    table["after"] = leak(rng, y)
    batch = batch_of(table, y)
    detector = fitted(Leaks, batch)
    (found,) = detector.score(batch)
    assert (found.kind, found.treatment, found.columns) == ("leak", "noted", ("after",))
    assert found.text.startswith(f"Column `after` {claim}.")


@pytest.mark.parametrize("target", [returned, price, lambda rng, table: returned(rng, table, shift=-7)])
def test_a_strong_predictor_is_no_leak(rng, target):
    table = orders(rng, 600)
    y = target(rng, table)
    table["hint"] = y + rng.normal(0, y.std() / 2 if target is price else 0.4, len(y))
    table["constant"] = np.ones(len(y))
    batch = batch_of(table, y)
    assert not fitted(Leaks, batch).score(batch)
