"""A drawn table of orders, and tables as the batches that detectors see."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from tests.detection.cells.batches import batch_of as plain_batch

CLASSES = ("kept", "returned")


def orders(rng, rows=3000):
    return {
        "weight": rng.gamma(4, 2, rows).round(2),
        "distance": rng.uniform(0, 900, rows).round(1),
        "age": rng.integers(18, 80, rows).astype(float),
        "discount": rng.uniform(0, 40, rows).round(1),
        "rating": rng.normal(3, 1, rows).round(2),
        "region": levels(rng, "r", 8, rows),
        "channel": levels(rng, "c", 10, rows),
        "supplier": levels(rng, "s", 10, rows),
    }


def levels(rng, prefix, count, rows):
    return np.array([f"{prefix}{at}" for at in rng.integers(0, count, rows)], object)


def signal(table):
    return (table["weight"] - 8) / 4 + (table["distance"] - 450) / 260 - (table["rating"] - 3)


def returned(rng, table, shift=0):
    return (rng.random(len(table["age"])) < expit(1.5 * signal(table) + shift)).astype(float)


def price(rng, table, spread=1):
    return 100 + 10 * signal(table) + spread * rng.normal(0, 6, len(table["age"]))


def batch_of(table, y, types=None):
    """Of classes if `y` holds only 0 and 1."""
    return replace(plain_batch(table, y, types), classes=CLASSES if np.isin(y, (0, 1)).all() else None)


def new_rows(table, like, y=None):
    """As they are screened: with the model's scores, and with labels or without."""
    batch = plain_batch(table, like=like)
    return replace(batch, y=batch.y if y is None else y, classes=like.classes, scores=np.zeros((len(batch), 1)))


def taken(table, rows):
    return {name: cells[rows] for name, cells in table.items()}


def flagged(evidence):
    return {row for each in evidence for row in each.rows[each.flagged].tolist()}
