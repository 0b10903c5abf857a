import numpy as np
import polars as pl
import pytest

from chowline import TrainingSpec, read_table, train
from chowline.reporting.cleaned_table import cleaned_table
from chowline.reporting.precision import rounded_like


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (np.arange(100), 12),
        (np.append(np.arange(100), [0.07, np.nan]), 12),
        (np.append(np.zeros(5000), np.arange(50) / 100), 12.35),
        (np.arange(100) / 7, 12.3456),
        (np.full(3, np.nan), 12.3456),
    ],
)
def test_an_offer_has_the_decimals_of_most_of_the_columns_values(column, expected):
    assert rounded_like(np.array([12.3456]), column.astype(float)).tolist() == [expected]


@pytest.mark.parametrize("decimals", [0, 2])
def test_a_suggested_label_and_its_repair_are_written_as_the_column_is(decimals, rng):
    x = rng.uniform(0, 100, 200)
    y = (7 * x + rng.normal(size=200) + 333 * (np.arange(200) == 30)).round(decimals)
    table = read_table(pl.DataFrame({"x": x, "y": y}).write_csv().encode())
    report = train(table, TrainingSpec(target="y", hypothesis="linear")).report
    suggested, finding = report.filter(row=30).select("suggested_label", "finding").row(0)
    assert suggested == round(suggested, decimals) == pytest.approx(7 * x[30], abs=1)
    spec = TrainingSpec(target="y", decisions=[{"finding": finding, "action": "repair"}])
    assert float(cleaned_table(table, report, spec)[30, "y"]) == suggested
