"""What learning from a million rows costs at ten million, on a drawn table with 5% of its labels flipped.

    python -m benchmarks.sampling

XGBoost learns from a million rows and from all of them, with the same settings. The default learns from the million.
Accuracy is on new rows with true labels, and no model can beat the concept that drew them.
"""

import argparse
import time

import numpy as np
import xgboost

from benchmarks.speed import tables
from chowline import RobustClassifier

COLUMNS, MILLION = 16, 1_000_000
SETTINGS = {"objective": "binary:logistic", "max_depth": 8, "eta": 0.2, "min_child_weight": 20}


def drawn(seed, rows=MILLION, flipped=0.05, **more):
    x, y = tables.draw(rows, COLUMNS, curved=True, flipped=flipped, seed=seed, **more)
    return x.astype(np.float32), y


class Millions(xgboost.DataIter):
    def __init__(self, millions):
        super().__init__()
        self._millions, self._given = millions, 0

    def next(self, input_data):
        if self._given == self._millions:
            return False
        x, y = drawn(self._given)
        input_data(data=x, label=y)
        self._given += 1
        return True

    def reset(self):
        self._given = 0


def boosted(millions, rounds):
    rows = xgboost.QuantileDMatrix(Millions(millions))
    held = xgboost.QuantileDMatrix(*drawn(1000, 100_000), ref=rows)
    booster = xgboost.train(
        SETTINGS, rows, rounds, evals=[(held, "held")], early_stopping_rounds=20, verbose_eval=False
    )
    print(f"  {booster.best_iteration + 1} of at most {rounds} rounds")
    return lambda x: booster[: booster.best_iteration + 1].inplace_predict(x) > 0.5


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=300)
    rounds, (x, y) = parser.parse_args().rounds, drawn(1001, 500_000, flipped=0)
    for name, fit in {
        "the concept itself": lambda: lambda _: drawn(1001, len(y), flipped=0, noise=0)[1],
        "XGBoost, 1,000,000 rows": lambda: boosted(1, rounds),
        "the default, 1,000,000 rows": lambda: RobustClassifier().fit(*drawn(0)).predict,
        "XGBoost, 10,000,000 rows": lambda: boosted(10, rounds),
    }.items():
        started = time.process_time()
        print(f"{name}: {np.mean(fit()(x) == y):.2%}, {time.process_time() - started:.0f} CPU s", flush=True)


if __name__ == "__main__":
    main()
