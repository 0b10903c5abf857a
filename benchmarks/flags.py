"""How right the flags are: `python -m benchmarks.flags [FOLDER]`.

FOLDER holds Parquet tables, each with a column named `target`. Without one, scikit-learn's bundled tables are used.
Each is fitted with the default settings: as it is, with wrong labels, and with broken cells.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets

from chowline import RobustClassifier, RobustRegressor

MOST_ROWS = 4000
MOST_CLASSES = 20
RATE = 0.1
TARGETS = {
    "clean flagged": (0, 0.02),
    "labels precision": (0.8, 1),
    "labels recall": (0.8, 1),
    "cells precision": (0.8, 1),
    "cells recall": (0.8, 1),
}
MEAN_ERROR = 0.02


def tables(folder: Path | None) -> Iterator[tuple[str, pd.DataFrame]]:
    if folder:
        yield from ((path.stem, pd.read_parquet(path)) for path in sorted(folder.glob("*.parquet")))
    else:
        for name in ("breast_cancer", "diabetes", "digits", "wine"):
            yield name, getattr(datasets, f"load_{name}")(as_frame=True).frame


def wrong_labels(y: np.ndarray, rows: np.ndarray, regression: bool, rng: np.random.Generator) -> np.ndarray:
    """Another class at random, or an error of 3 to 10 standard deviations in either direction."""
    y = y.copy()
    if regression:
        y[rows] += y.std() * rng.uniform(3, 10, len(rows)) * rng.choice([-1, 1], len(rows))
    else:
        y[rows] = (y[rows] + rng.integers(1, y.max() + 1, len(rows))) % (y.max() + 1)
    return y


def broken_cells(x: pd.DataFrame, rows: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    """One number a row becomes a sentinel, or lands far beyond its column."""
    numbers = x.select_dtypes("number").columns
    x = x.astype(dict.fromkeys(numbers, float))
    largest = x[numbers].abs().max().clip(lower=1)
    for row, column in zip(rows, rng.choice(numbers, len(rows)), strict=True):
        x.loc[row, column] = rng.choice([-9999, 1000 * largest[column]])
    return x


def measure(table: pd.DataFrame, rng: np.random.Generator) -> dict[str, float]:
    x = table.sample(min(MOST_ROWS, len(table)), random_state=rng).reset_index(drop=True)
    target = x.pop("target")
    regression = target.nunique() > MOST_CLASSES
    y = target.to_numpy(float) if regression else pd.factorize(target)[0]
    estimator = RobustRegressor if regression else RobustClassifier
    figures = {"clean flagged": estimator().fit(x, y).flagged_.mean()}

    rows = rng.choice(len(y), int(RATE * len(y)), replace=False)
    damaged = {"labels": (x, wrong_labels(y, rows, regression, rng))}
    if x.select_dtypes("number").shape[1]:
        damaged["cells"] = (broken_cells(x, rows, rng), y)
    for fault, (bad_x, bad_y) in damaged.items():
        flagged = estimator().fit(bad_x, bad_y).flagged_
        figures[f"{fault} precision"] = flagged[rows].sum() / max(1, flagged.sum())
        figures[f"{fault} recall"] = flagged[rows].mean()
    if regression:
        figures["mean error"] = RobustRegressor(loss="squared").fit(x, y).predict(x).mean() / y.mean() - 1
    return figures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    figures = {name: measure(table, np.random.default_rng(asked.seed)) for name, table in tables(asked.folder)}
    results = pd.DataFrame(figures).T.reindex(columns=[*TARGETS, "mean error"])
    median = results.median()
    print(pd.concat([results, median.to_frame("median").T]).to_string(float_format="{:.3f}".format, na_rep=""))
    short = [name for name, (low, high) in TARGETS.items() if median[name] < low or median[name] > high]
    short += [f"mean error on {name}" for name in results.index[results["mean error"].abs() > MEAN_ERROR]]
    print("short of target: " + "; ".join(short) if short else "every target is met")
    return bool(short)


if __name__ == "__main__":
    sys.exit(main())
