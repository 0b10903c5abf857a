"""Explanations beside Shapley values that are found by trying every set of columns."""

from itertools import product
from math import comb

import numpy as np
import polars as pl
import pytest


def brute_force(model, rows, background):
    """Rows × columns. The columns outside a set take their cells from each background row in turn."""
    names, values = rows.columns, np.zeros(rows.shape)
    own = rows[np.repeat(np.arange(len(rows)), len(background))]
    others = pl.concat([background] * len(rows))
    for known in product([False, True], repeat=len(names)):
        mixed = pl.DataFrame([(own if keeps else others)[name] for name, keeps in zip(names, known, strict=True)])
        worth = model.predict(mixed).predictions.reshape(len(rows), -1).mean(axis=1)
        for at, keeps in enumerate(known):
            values[:, at] += (1 if keeps else -1) * worth / len(names) / comb(len(names) - 1, sum(known) - keeps)
    return values


def correlated(rows, correlation, skewed):
    rng = np.random.default_rng(0)
    shared, a, b, c, z = rng.normal(size=(5, rows))
    cells = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * np.array([a, b, c])
    return pl.DataFrame(dict(zip("abcz", [*(np.exp(0.8 * cells) if skewed else cells), z], strict=True)))


A, B, C, Z = map(pl.col, "abcz")
TARGETS = {"difference": 10 * (B - A), "sum": A + 2 * B + Z, "product": (1 + Z) * (B - A), "three": A - 2 * B + C}


@pytest.mark.parametrize(("correlation", "skewed"), [(0, False), (0.95, False), (0.8, True)])
@pytest.mark.parametrize("target", TARGETS)
def test_trees_give_nearly_the_shapley_values(train_on, target, correlation, skewed):
    x = correlated(1500, correlation, skewed)
    model = train_on(x.with_columns(y=TARGETS[target]), hypothesis="trees", filter=False).model
    found, true = model.explain(x.head(60)).drop("baseline").to_numpy(), brute_force(model, x.head(60), x.tail(150))
    telling = abs(true) > 0.1 * abs(true).max()
    assert (np.sign(found) == np.sign(true))[telling].mean() > 0.98
    assert abs(found - true).mean() < 0.3 * abs(true).mean()


def with_a_wide_category(rows):
    rng = np.random.default_rng(0)
    shop, a = np.where(rng.random(rows) < 0.6, 0, rng.integers(1, 100, rows)), rng.normal(size=rows)
    return pl.DataFrame({"shop": [f"s{at}" for at in shop], "a": a, "y": 10 * (shop == 0) + a})


@pytest.mark.parametrize(("hypothesis", "error"), [("linear", 0.001), ("network", 0.25)])
def test_sparse_columns_are_measured_from_their_mean(train_on, hypothesis, error):
    table = with_a_wide_category(600)
    model, x = train_on(table, hypothesis=hypothesis, filter=False).model, table.drop("y")
    assert model.pipeline.encoder.features[0].is_sparse
    found, true = model.explain(x.head(20)).drop("baseline").to_numpy(), brute_force(model, x.head(20), x)
    assert abs(found - true).mean() < error * abs(true).mean()


def test_words_are_measured_from_their_mean(train_on, shop):
    model = train_on(shop.select("age", "note", "y"), filter=False).model
    toward = np.where(model.predict(shop).predictions == model.summary.classes[1], 1, -1)
    parts = model.explain(shop)["note"].to_numpy() * toward
    assert abs(parts.mean()) < 0.001 * abs(parts).mean()
