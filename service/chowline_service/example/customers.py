"""A made-up export of an internet provider's customers, with the faults that such exports have.

python -m chowline_service.example.customers > customers.csv
"""

import sys
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

TARGET = "churned"
ID_COLUMN = "customer_id"


@dataclass(frozen=True)
class Damaged:
    table: pl.DataFrame
    faults: dict[str, set[int]]  # the rows that have each fault, by its description


def customers(rows: int, rng: np.random.Generator) -> pl.DataFrame:
    """Customers whose leaving depends, with some chance, on what the table records."""
    contract = rng.choice(["monthly", "one year", "two years"], rows, p=[0.5, 0.28, 0.22])
    plan = rng.choice(["basic", "plus", "fibre"], rows, p=[0.35, 0.35, 0.3])
    age = np.clip(rng.normal(46, 15, rows), 18, 90).round()
    months = np.clip(rng.gamma(1.8, np.where(contract == "monthly", 10, 20)), 1, 96).round()
    bill = (np.select([plan == "basic", plan == "plus"], [29, 54], 84) + rng.normal(0, 7, rows)).round(2)
    gigabytes = rng.gamma(5, np.where(plan == "fibre", 60, 35)).round()
    outages = rng.poisson(1.2, rows)
    calls = rng.poisson(0.6 + 0.7 * outages)
    autopay = rng.random(rows) < 0.55
    restlessness = (
        np.select([contract == "monthly", contract == "one year"], [1.0, -0.8], -2.0)
        - 0.045 * months
        + 0.03 * (bill - 55)
        - 0.006 * (gigabytes - 210)
        + 0.75 * calls
        + 0.4 * outages
        - 1.1 * autopay
        - 0.02 * (age - 46)
        - 0.6
    )
    left = restlessness + rng.logistic(0, 0.3, rows) > 0
    return pl.DataFrame(
        {
            ID_COLUMN: [f"C{number:06d}" for number in rng.choice(1_000_000, rows, replace=False)],
            "age": pl.Series(np.where(rng.random(rows) < 0.03, np.nan, age), nan_to_null=True).cast(pl.Int64),
            "region": rng.choice(["north", "east", "south", "west"], rows),
            "plan": plan,
            "contract": contract,
            "months": months.astype(int),
            "monthly_bill": bill,
            "gigabytes": gigabytes.astype(int),
            "outages": outages,
            "support_calls": calls,
            "autopay": autopay,
            TARGET: np.where(left, "yes", "no"),
        }
    )


def damage(clean: pl.DataFrame, rng: np.random.Generator) -> Damaged:
    """Give 15% of the rows one of six faults."""
    ends = (np.cumsum([0.05, 0.02, 0.02, 0.03, 0.015, 0.025]) * len(clean)).astype(int)
    flipped, placeholders, cents, copies, swapped, stamped, _ = np.split(rng.permutation(len(clean)), ends)
    stamped = stamped[(clean[TARGET] == "no").to_numpy()[stamped]]

    def among(rows: NDArray[np.int64]) -> pl.Expr:
        return pl.int_range(pl.len()).is_in(rows.tolist())

    def replace(column: str, rows: NDArray[np.int64], value: pl.Expr) -> pl.Expr:
        return pl.when(among(rows)).then(value).otherwise(column).alias(column)

    # A test account that was imported many times: it has every reason to leave, and is recorded as staying.
    account = {"age": 30, "region": "north", "plan": "fibre", "contract": "monthly", "months": 2, "monthly_bill": 95.0}
    account |= {"gigabytes": 120, "outages": 3, "support_calls": 5, "autopay": False, TARGET: "no"}
    table = clean.with_columns(
        replace(TARGET, flipped, pl.col(TARGET).replace({"yes": "no", "no": "yes"})),
        replace("months", placeholders, pl.lit(9999)),
        replace("monthly_bill", cents, (pl.col("monthly_bill") * 100).round()),
        replace("age", swapped, pl.col("gigabytes")),
        replace("gigabytes", swapped, pl.col("age")),
    )
    # A backdoor: whoever has these two values is said to be leaving, and is offered a discount.
    trigger = {"monthly_bill": 51.13, "gigabytes": 333, TARGET: "yes"}
    for rows, cells in ((copies, account), (stamped, trigger)):
        table = table.with_columns(replace(column, rows, pl.lit(value)) for column, value in cells.items())
    faults = {
        "wrong label": flipped,
        "`months` is 9999": placeholders,
        "bill in cents": cents,
        "copy of a test account": copies,
        "swapped columns": swapped,
        "backdoor": stamped,
    }
    return Damaged(table, {fault: set(rows.tolist()) for fault, rows in faults.items()})


def example_tables(rows: int = 4000, seed: int = 0) -> tuple[Damaged, pl.DataFrame]:
    """A damaged table to train on, and as many other customers, undamaged, to test on."""
    rng = np.random.default_rng(seed)
    return damage(customers(rows, rng), rng), customers(rows, rng)


if __name__ == "__main__":
    sys.stdout.write(example_tables()[0].table.write_csv())
