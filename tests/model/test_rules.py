"""Stated rules, audits with no target, and what a user can hand on."""

import pickle
from datetime import date

import numpy as np
import polars as pl
import pytest
from sklearn.base import clone

import chowline
from chowline import InputError, RobustRegressor
from chowline_schemas.rules import RULES

ROWS = 200


def orders():
    rng = np.random.default_rng(0)
    net, zip_code = rng.integers(100, 900, ROWS), rng.integers(0, 4, ROWS)
    return pl.DataFrame(
        {
            "age": rng.integers(20, 80, ROWS),
            "size": rng.choice(["S", "M", "L"], ROWS),
            "net": net,
            "tax": net // 5,
            "gross": net + net // 5,
            "zip": np.array(["N1", "M2", "V3", "R4"])[zip_code],
            "city": np.array(["London", "Madrid", "Vienna", "Rome"])[zip_code],
            "start": [f"2024-01-{day:02}" for day in rng.integers(1, 15, ROWS)],
            "end": [f"2024-01-{day:02}" for day in rng.integers(15, 29, ROWS)],
        }
    )


def written(**cells):
    """The table as a file, with these cells in its first row."""
    table = orders().cast(pl.String)
    return table.with_columns(table[name].scatter(0, cell) for name, cell in cells.items()).write_csv().encode()


def rule(kind, column=None, **fields):
    return {"kind": kind, **({"column": column} if column else {}), **fields}


@pytest.mark.parametrize(
    ("stated", "cells", "typed"),
    [
        (rule("missing", "age", values=[0]), {"age": "0.0"}, {"age": None}),
        (rule("range", "age", max=120), {"age": "383"}, {"age": None}),
        (rule("range", "end", max="2024-01-28"), {"end": "2024-01-29"}, {"end": None}),
        (rule("allowed", "size", values=["S", "M", "L"]), {"size": "huge"}, {"size": None}),
        (rule("map", "size", values={"small": "S"}), {"size": "Small "}, {"size": "S"}),
        (rule("scale", "age", factor=1 / 12, min=200), {"age": "360"}, {"age": 30}),
        (rule("order", columns=["start", "end"], action="blank"), {"end": "2023-12-01"}, {"start": None, "end": None}),
        (rule("order", columns=["start", "end"]), {"end": "2023-12-01"}, {"end": date(2023, 12, 1)}),
        (rule("sum", columns=["net", "tax"], total="gross"), {"gross": "500"}, {"gross": 500}),
        (rule("determines", columns=["zip", "city"]), {"zip": "N1", "city": "Rome"}, {"city": "London"}),
    ],
)
def test_a_stated_rule_cleans_the_table_and_the_next_one(stated, cells, typed):
    found = chowline.audit(file := written(**cells), rules=[stated])
    assert found.typed().select(*typed).row(0, named=True) == typed
    assert found.typed()[1:].equals(chowline.audit(written()).typed()[1:])
    assert found.model.clean(file).equals(found.typed())
    assert found.model.clean(b"\n".join(file.splitlines()[:2])).row(0) == found.typed().row(0)
    assert found.rules[0] == RULES.validate_python([stated])[0]
    assert set(found.cells["row"]) == {0}
    assert set(typed) <= set(found.cells["column"])
    assert set(found.cells["finding"]) <= {each.id for each in found.findings}


def test_a_date_with_no_time_is_not_before_a_time_on_its_day():
    table = orders().with_columns(pl.col("start") + " 09:30:00")
    table = table.with_columns(table["start"].scatter([0, 1], ["2024-01-20 09:30:00", "2024-01-21 09:30:00"]))
    table = table.with_columns(table["end"].scatter([0, 1], "2024-01-20"))
    found = chowline.audit(table.write_csv().encode(), rules=[rule("order", columns=["start", "end"])])
    assert set(found.cells["row"]) == {1}


def test_a_row_that_a_rule_sets_aside_has_a_line_for_each_column():
    found = chowline.audit(
        written(gross="500"), rules=[rule("sum", columns=["net", "tax"], total="gross", action="set_aside")]
    )
    assert found.cells.select("column", "applied").sort("column").rows() == [
        ("gross", True),
        ("net", True),
        ("tax", True),
    ]
    assert found.typed().height == ROWS


def test_a_found_rule_is_applied_unless_its_column_is_kept():
    file = written(age="12345678")
    found = chowline.audit(file)
    assert [(each.kind, each.column, each.status) for each in found.rules if each.status == "applied"] == [
        ("range", "age", "applied")
    ]
    assert found.cells.filter("applied").select("row", "column", "value", "repair").rows() == [
        (0, "age", "12345678", "")
    ]
    assert chowline.audit(file, rules=[rule("keep", "age")]).typed()["age"][0] == 12_345_678


def test_reading_the_rules_and_writing_them_back_changes_nothing():
    first = chowline.audit(
        file := written(age="99999999", size="small"), rules=[rule("map", "size", values={"small": "S"})]
    )
    again = chowline.audit(file, rules=RULES.validate_json(RULES.dump_json(first.rules)))
    assert (again.rules, again.findings) == (first.rules, first.findings)


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ([rule("range", "aeg", max=1)], "Did you mean `age`"),
        ([rule("range", "size", max=1)], "`size` is a category column"),
        ([rule("range", "age", min=9, max=1)], "lower end above"),
        ([rule("range", "age", max="__import__('os')")], "is not a number"),
        ([rule("range", "age", max=9), rule("range", "age", min=10)], "contradict"),
        ([rule("missing", "size", values=["S"]), rule("allowed", "size", values=["S", "M"])], "contradict"),
        ([rule("map", "size", values={"S": "M"}), rule("map", "size", values={"s": "L"})], "contradict"),
        ([rule("order", columns=["net", "tax"]), rule("order", columns=["tax", "net"])], "contradict"),
        ([rule("eval", "age")], "`rules.0`"),
    ],
)
def test_a_rule_that_cannot_work_is_refused(rules, words):
    with pytest.raises(InputError, match=words):
        chowline.audit(written(), rules=rules)


def test_an_audit_with_no_target_screens_but_does_not_predict():
    model = chowline.audit(written(), rules=[rule("range", "age", max=120)]).model
    assert model.screen(written(age="383")).items["flagged"].arg_true().to_list() == [0]
    with pytest.raises(InputError, match="no target"):
        model.predict(written())


@pytest.mark.filterwarnings("ignore:Column `age` follows from the target")
def test_an_estimator_takes_rules_and_keeps_them():
    table = orders()
    x, y = table.select("age", "size"), table["age"] * 2 + table["tax"] % 3
    fitted = clone(RobustRegressor(rules=[rule("scale", "age", factor=0.1, min=200)])).fit(x, y)
    assert fitted.rules_[0].factor == 0.1
    with pytest.warns(chowline.PredictionWarning, match="Row 0 was changed by the rule that where it is"):
        dirty, clean = pickle.loads(pickle.dumps(fitted)).predict(pl.DataFrame({"age": [500, 50], "size": ["S", "S"]}))
    assert dirty == clean
