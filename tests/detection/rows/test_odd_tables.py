"""Every detector of rows, on tables that are drawn to be awkward. A numpy warning fails the test."""

from dataclasses import replace

import numpy as np
import pytest

from chowline.detection.rows.registry import ROW_DETECTORS
from chowline.detection.treatment import treated
from tests.detection.cells.batches import batch_of, fitted
from tests.detection.rows.orders import levels, new_rows, taken

COLUMNS = {
    "normal": lambda rng, rows: rng.normal(size=rows),
    "constant": lambda rng, rows: np.ones(rows),
    "empty": lambda rng, rows: np.full(rows, np.nan),
    "huge": lambda rng, rows: rng.uniform(-1, 1, rows) * 1.7e308,
    "tiny": lambda rng, rows: rng.integers(0, 9, rows) * 5e-324,
    "far": lambda rng, rows: np.where(rng.random(rows) < 0.02, 1e300, rng.normal(size=rows)),
    "counts": lambda rng, rows: rng.poisson(1, rows).astype(float),
    "gaps": lambda rng, rows: np.where(rng.random(rows) < 0.7, np.nan, rng.integers(0, 30, rows)),
    "two": lambda rng, rows: levels(rng, "t", 2, rows),
    "few": lambda rng, rows: levels(rng, "f", 6, rows),
    "many": lambda rng, rows: levels(rng, "m", 90, rows),
    "text": lambda rng, rows: levels(rng, "a", 40, rows) + " " + levels(rng, "b", 9, rows),
    "date": lambda rng, rows: (np.datetime64("2020-01-01") + rng.integers(0, 900, rows)).astype(str),
}


def odd_batch(rng):
    rows, classes = rng.choice([10, 25, 120, 700]), rng.choice([0, 0, 2, 2, 5, 1000])
    names = rng.choice(list(COLUMNS), rng.integers(1, 9), replace=False).tolist()
    table = {name: COLUMNS[name](rng, rows) for name in names}
    ranks = np.unique(table[names[0]], return_inverse=True)[1]
    y = (
        ranks * classes // (ranks.max() + 1.0)
        if classes
        else COLUMNS[rng.choice(["huge", "constant", "counts"])](rng, rows)
    )
    y = y if classes or rng.random() < 0.5 else ranks + rng.normal(size=rows)
    # Each kind of fault, so that the detectors get past their screens.
    source = np.flatnonzero(table[names[-1]] == table[names[-1]][0])
    y[source] = rng.choice(y, len(source))
    for alike in (names[1:3], names):
        planted = rng.choice(rows, 1 + rows // 20)
        y[planted] = rng.choice(y)
        for name in alike:
            table[name][planted] = table[name][-1]
    batch = batch_of(table, y, {name: name for name in ("text", "date") if name in names})
    return table, replace(batch, classes=tuple(range(classes)) or None)


@pytest.mark.parametrize("seed", range(40))
def test_evidence_is_sound_and_repeatable(seed):
    table, batch = odd_batch(np.random.default_rng(seed))
    for kind in ROW_DETECTORS:
        detector = fitted(kind, batch)
        evidence = detector.score(batch)
        assert [each.text for each in kind.fit(batch, np.random.default_rng(0)).score(batch)] == [
            each.text for each in evidence
        ]
        for each in [*evidence, *detector.score(new_rows(taken(table, [-1]), batch))]:
            assert len(np.unique(each.rows)) == len(each.suspicion)
            assert ((each.suspicion >= 0) & (each.suspicion <= 1)).all()
        for each in evidence:
            batch = treated(batch, each)
        assert ((batch.trust >= 0) & (batch.trust <= 1)).all()
