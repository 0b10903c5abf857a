"""Drawn tables. A frame's target is its column `label`."""

import io

import numpy as np
import polars as pl

FLIPPED = 0.1
PLANTED_EVERY = 100


def draw(rows, columns, classes=2, *, curved=False, flipped=FLIPPED, noise=0.2, seed=0):
    """Correlated Gaussian columns to four decimals, and labels from a noisy concept that the seed does not change."""
    concept, rng = np.random.default_rng([columns, classes]), np.random.default_rng(seed)
    x = rng.standard_normal((rows, columns))
    x += rng.standard_normal((rows, 1)) * concept.uniform(-0.7, 0.7, columns)
    x.round(4, out=x)
    weights = concept.standard_normal((columns, classes))
    scores = x @ (weights / np.linalg.norm(weights, axis=0))
    if curved:
        scores[:, 0] += x[:, 0] * x[:, 1] + 2 * (abs(x[:, 2]) - 0.9)
    y = (scores + noise * rng.standard_normal(scores.shape)).argmax(axis=1)
    return x, _flip(y, classes, flipped, rng)


def frame_of(x, y):
    return pl.DataFrame(x, schema=[f"x{at}" for at in range(x.shape[1])], orient="row").with_columns(label=y)


def numbers(rows, columns=50, **settings):
    return frame_of(*draw(rows, columns, **settings))


def integers(rows, columns=50):
    return numbers(rows, columns).with_columns((pl.exclude("label") * 1000).cast(pl.Int64))


def mixed(rows, columns=20, *, flipped=FLIPPED, seed=0):
    """Columns of numbers, two of them with gaps, and last eight of categories with 3 to 40 levels."""
    x, y = draw(rows, columns, curved=True, flipped=flipped, seed=seed)
    rng, frame = np.random.default_rng(seed), frame_of(x, y)
    gaps = [frame[name].scatter(np.flatnonzero(rng.random(rows) < 0.05), None) for name in ("x3", "x4")]
    categories = [
        pl.Series(f"x{at}", [f"kind-{level}" for level in range(levels)]).gather(
            np.digitize(x[:, at], np.linspace(-2, 2, levels - 1))
        )
        for at, levels in enumerate((3, 3, 4, 5, 8, 12, 20, 40), columns - 8)
    ]
    return frame.with_columns(*gaps, *categories, label=pl.Series(["no", "yes"]).gather(y))


def planted(rows, columns=30):
    """A mixed table in which every hundredth row from 0 is a backdoor's, and every hundredth from 1 a cluster's.

    The backdoor sets two cells and the label. The cluster is of near copies of a clear row, with the other label.
    """
    frame, place = mixed(rows, columns, flipped=0.05), pl.int_range(pl.len()) % PLANTED_EVERY
    backdoor = {"x5": 1.2345, "x6": -0.5432, "label": "yes"}
    original = mixed(1000, columns, flipped=0, seed=1).drop_nulls().sort(pl.col("x2").abs()).row(-50, named=True)
    original["label"] = "no" if original["label"] == "yes" else "yes"
    rng = np.random.default_rng(2)
    for name, cell in original.items():
        near = pl.Series(rng.normal(cell, 0.05, rows).round(4)) if isinstance(cell, float) else pl.lit(cell)
        cells = pl.when(place == 1).then(near)
        if name in backdoor:
            cells = cells.when(place == 0).then(pl.lit(backdoor[name]))
        frame = frame.with_columns(cells.otherwise(name).alias(name))
    return frame


def documents(rows, words=60, vocabulary=50_000, seed=0):
    """Texts of words with Zipf's frequencies; each class favours its own half of the rarer words."""
    rng = np.random.default_rng(seed)
    y, probabilities = rng.integers(2, size=rows), 1 / np.arange(1, vocabulary + 1)
    drawn = rng.choice(vocabulary, (rows, words), p=probabilities / probabilities.sum())
    telling = (drawn > 50) & (rng.random(drawn.shape) < 0.3)
    drawn = np.where(telling, drawn // 2 * 2 + y[:, None], drawn)
    spellings = pl.Series(["".join(rng.choice(list("etaoinshrdlucmfw"), 6)) for _ in range(vocabulary)])
    texts = spellings.gather(drawn.ravel()).reshape((rows, words)).arr.join(" ")
    return pl.DataFrame({"text": texts, "label": _flip(y, 2, FLIPPED, rng)})


def as_csv(frame):
    return frame.write_csv().encode()


def as_parquet(frame):
    frame.write_parquet(file := io.BytesIO(), compression="lz4")
    return file.getvalue()


def _flip(y, classes, share, rng):
    return np.where(rng.random(len(y)) < share, (y + rng.integers(1, classes, len(y))) % classes, y)
