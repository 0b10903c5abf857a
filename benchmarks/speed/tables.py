"""Drawn tables. A frame's target is its column `label`."""

import numpy as np
import polars as pl

FLIPPED = 0.1


def draw(rows, columns, classes=2, *, curved=False, flipped=FLIPPED, seed=0):
    """Correlated Gaussian columns to four decimals, and labels from a noisy concept that the seed does not change."""
    concept, rng = np.random.default_rng([columns, classes]), np.random.default_rng(seed)
    x = rng.standard_normal((rows, columns))
    x += rng.standard_normal((rows, 1)) * concept.uniform(-0.7, 0.7, columns)
    x.round(4, out=x)
    weights = concept.standard_normal((columns, classes))
    scores = x @ (weights / np.linalg.norm(weights, axis=0))
    if curved:
        scores[:, 0] += x[:, 0] * x[:, 1] + 2 * (abs(x[:, 2]) - 0.9)
    y = (scores + 0.2 * rng.standard_normal(scores.shape)).argmax(axis=1)
    return x, _flip(y, classes, flipped, rng)


def frame_of(x, y):
    return pl.DataFrame(x, schema=[f"x{at}" for at in range(x.shape[1])], orient="row").with_columns(label=y)


def numbers(rows, columns=50, **settings):
    return frame_of(*draw(rows, columns, **settings))


def integers(rows, columns=50):
    return numbers(rows, columns).with_columns((pl.exclude("label") * 1000).cast(pl.Int64))


def mixed(rows, seed=0):
    """Twelve columns of numbers, two of them with gaps, and eight of categories with 3 to 40 levels."""
    x, y = draw(rows, 20, curved=True, seed=seed)
    rng, frame = np.random.default_rng(seed), frame_of(x, y)
    gaps = [frame[name].scatter(np.flatnonzero(rng.random(rows) < 0.05), None) for name in ("x3", "x4")]
    categories = [
        pl.Series(f"x{at}", [f"kind-{level}" for level in range(levels)]).gather(
            np.digitize(x[:, at], np.linspace(-2, 2, levels - 1))
        )
        for at, levels in enumerate((3, 3, 4, 5, 8, 12, 20, 40), 12)
    ]
    return frame.with_columns(*gaps, *categories, label=pl.Series(["no", "yes"]).gather(y))


def documents(rows, words=60, vocabulary=50_000, seed=0):
    """Texts of words with Zipf's frequencies; each class favours its own half of the rarer words."""
    rng = np.random.default_rng(seed)
    y, chances = rng.integers(2, size=rows), 1 / np.arange(1, vocabulary + 1)
    drawn = rng.choice(vocabulary, (rows, words), p=chances / chances.sum())
    telling = (drawn > 50) & (rng.random(drawn.shape) < 0.3)
    drawn = np.where(telling, drawn // 2 * 2 + y[:, None], drawn)
    spellings = pl.Series(["".join(rng.choice(list("etaoinshrdlucmfw"), 6)) for _ in range(vocabulary)])
    texts = spellings.gather(drawn.ravel()).reshape((rows, words)).arr.join(" ")
    return pl.DataFrame({"text": texts, "label": _flip(y, 2, FLIPPED, rng)})


def embeddings(rows, length=768, classes=10, seed=0):
    """One column of float32 unit vectors, scattered around a centre for each class."""
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=rows)
    x = 0.15 * rng.standard_normal((classes, length))[y] + rng.standard_normal((rows, length))
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    return pl.DataFrame({"embedding": x.astype(np.float32), "label": _flip(y, classes, FLIPPED, rng)})


def as_csv(frame):
    return frame.write_csv().encode()


def _flip(y, classes, share, rng):
    return np.where(rng.random(len(y)) < share, (y + rng.integers(1, classes, len(y))) % classes, y)
