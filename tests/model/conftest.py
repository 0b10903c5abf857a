import numpy as np
import polars as pl
import pytest

from chowline import TrainingSpec, read_table, train


@pytest.fixture(scope="session")
def train_on():
    """Trains a linear model on a frame or a dict of columns, by way of a CSV file."""

    def train_on(columns, **settings):
        table = read_table(pl.DataFrame(columns).write_csv().encode())
        return train(table, TrainingSpec(**{"target": "y", "hypothesis": "linear"} | settings))

    return train_on


@pytest.fixture(scope="session")
def shop():
    """400 clean rows with a column of each type; `y` depends on `age`, `plan` and `note`."""
    rng = np.random.default_rng(0)
    age, plan, angry = rng.integers(17, 91, 400), rng.choice(["basic", "plus", "pro"], 400), rng.random(400) < 0.3
    score = (age - 53) / 6 + 3 * (plan == "pro") - 3 * angry
    return pl.DataFrame(
        {
            "age": age,
            "spend": pl.Series(rng.gamma(4, 25, 400).round(2)).scatter(range(0, 400, 25), None),
            "plan": plan,
            "branch": rng.choice(["007", "012", "300"], 400),
            "member": rng.choice(["yes", "no"], 400),
            "joined": (np.datetime64("2020-01-01") + rng.integers(0, 1400, 400)).astype(str),
            "note": [f"{'awful slow' if mad else 'fine quick'} delivery of order {at}" for at, mad in enumerate(angry)],
            "taste": [str(vector) for vector in rng.normal(size=(400, 3)).round(3).tolist()],
            "y": np.where(score > 0, "stays", "leaves"),
        }
    )


@pytest.fixture(scope="session")
def shop_model(train_on, shop):
    return train_on(shop).model
