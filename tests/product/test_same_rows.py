"""The same rows get the same answer by every way in, alone and in a large batch."""

import json
from datetime import date, timedelta
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from chowline.encoding.rows.inputs import from_body
from chowline_schemas.tables import TableLimits
from chowline_service.protocols import mlflow, v2
from chowline_service.served import Served, Sums
from tests.tables.files import as_csv, as_parquet, trained

LARGE_BATCH = 120  # past the sizes at which other parsers and groupings start
CODES = [10**18 + 1, 10**18 + 2, 2**63 - 1]
WORDS = ["late", "Größe", "दिल", "दाल", "東京", "хорошо", "ดี", 'a,"b"']


def german(value, places):
    return f"{value:,.{places}f}".translate(str.maketrans(",.", ".,"))


def optional(cells):
    return st.none() | cells | cells | cells


days = st.dates(date(1945, 1, 1), date(2000, 12, 31))
rows = st.fixed_dictionaries(
    {
        "count": optional(st.integers(-(2**62), 2**62)),
        "share": optional(st.integers(-9999, 9999).map(lambda number: number / 1000)),
        "price": optional(st.builds(german, st.floats(0, 2e5), st.sampled_from([0, 2, 3])) | st.just("on request")),
        "code": st.sampled_from([*CODES, 10**18 + 3]),
        "longer code": optional(st.sampled_from([code * 100 + 1 for code in CODES])),
        "gene": optional(st.sampled_from(["aa", "Aa", "AA", "aA"])),
        "born": optional(st.builds(date.strftime, days, st.sampled_from(["%d/%m/%y", "%d.%m.%Y", "%F", "%b %Y"]))),
        "member": optional(st.booleans()),
        "note": optional(st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(" ".join)),
    }
)


def served_from(columns):
    model = trained(as_csv(columns), loss="squared").model
    record = SimpleNamespace(**vars(model.summary), id="mdl_0", name="m", version=1)
    return Served(record, model, TableLimits(), Sums())


@pytest.fixture(scope="module")
def served():
    rng, n = np.random.default_rng(0), 300
    columns = {
        "count": rng.integers(0, 10**6, n).tolist(),
        "share": rng.normal(size=n).round(3).tolist(),
        "price": ["pending", *(german(value, 2) for value in rng.uniform(0, 2e5, n - 1))],
        "code": CODES * (n // 3),
        "longer code": [CODES[at] * 100 + 1 for at in rng.integers(0, 3, n)],
        "gene": rng.choice(["aa", "Aa", "AA"], n).tolist(),
        "born": [(date(1945, 1, 1) + timedelta(int(day))).strftime("%d/%m/%Y") for day in rng.integers(0, 20000, n)],
        "member": rng.choice(["yes", "no"], n).tolist(),
        "note": [" ".join(rng.choice(WORDS, 4)) for _ in range(n)],
        "y": rng.normal(size=n).tolist(),
    }
    served = served_from(columns)
    types = ["number"] * 3 + ["category"] * 3 + ["date", "boolean", "text"]
    assert [column.type for column in served.model.summary.columns] == types
    return served


def answers(served, records):
    """Each way's predictions, and its warnings as one text."""
    columns = {name: [record[name] for record in records] for name in records[0]}
    split = {"columns": list(columns), "data": list(zip(*columns.values(), strict=True))}
    # Neither library's own integers hold 21 digits.
    typed = {
        name: [cell and str(cell) for cell in cells] if "longer" in name else cells for name, cells in columns.items()
    }
    datatypes = {tensor.name: tensor.datatype for tensor in v2.inputs_of(served.record)}
    tensors = [
        {"name": name, "shape": [len(records)], "datatype": datatypes[name], "data": columns[name]} for name in columns
    ]

    def body(document):
        return json.dumps(document).encode()

    sources = {
        "CSV": from_body(as_csv(columns)),
        "Parquet": from_body(as_parquet(typed)),
        "JSON records": from_body(body({"rows": records})),
        "JSON file": from_body(body(records)),
        "JSON columns": from_body(body(columns)),
        "JSON data": from_body(body(split)),
        "pandas": pd.DataFrame({name: pd.array(cells) for name, cells in typed.items()}),
        "polars": pl.DataFrame(typed),
    }
    found = {way: json.loads(served.model.predict(source).to_json()) for way, source in sources.items()}
    found["MLflow"] = json.loads(mlflow.respond(served, body({"dataframe_split": split})))
    inferred = json.loads(v2.respond(None, served, body({"inputs": tensors})))
    return {way: (answer["predictions"], " ".join(answer["warnings"])) for way, answer in found.items()} | {
        "V2": (inferred["outputs"][0]["data"], inferred["parameters"].get("warnings", ""))
    }


def assert_same_everywhere(served, row, others):
    alone, batch = answers(served, [row]), answers(served, [row, *others * (LARGE_BATCH // len(others))])
    assert alone == dict.fromkeys(alone, alone["CSV"])
    assert batch == dict.fromkeys(batch, batch["CSV"])
    assert batch["CSV"][0][0] == pytest.approx(alone["CSV"][0][0], rel=1e-6, abs=1e-6)
    for name in row:  # a row's warnings do not go away in company
        assert f"Column `{name}`" not in alone["CSV"][1] or f"Column `{name}`" in batch["CSV"][1]


def test_mixed_rows(served):
    @settings(derandomize=True, deadline=None, database=None, max_examples=15, phases=[Phase.generate])
    @given(rows, st.lists(rows, min_size=1, max_size=4))
    def check(row, others):
        assert_same_everywhere(served, row, others)

    check()


@pytest.mark.parametrize("first", [1, 10**18])
def test_rows_of_nothing_but_numbers(first):
    """These take the parser that makes no Python objects."""
    columns = {"code": [first + row % 3 for row in range(60)], "x": [row / 7 for row in range(60)]}
    served = served_from(columns | {"y": [row % 3 + row / 7 for row in range(60)]})
    assert_same_everywhere(served, {"code": first + 2, "x": 0.1}, [{"code": first + 1, "x": 1 / 3}])
