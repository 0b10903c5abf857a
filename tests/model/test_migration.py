"""Model files of format 2, whose detectors become rules.

Version 0.2.0 trained a linear model on each table in `format_2`. `expected.json` has what it predicted for that table,
and each finding's rows. `trusted` is `cells` again, with a review that trusts its codes, units, swap and spellings.
"""

import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from chowline import TrainingSpec, load_model, read_table, train
from chowline.core.stored import _CLASSES
from chowline.encoding.rows.inputs import as_rows
from chowline.reporting.report_file import scan_report
from chowline.reporting.seen import parts_of
from chowline.rules.cleaning import apply_rules
from tests.model.test_model_file import saved, with_member
from tests.model.test_one_cleaning import by_onnx

FILES = Path(__file__).with_name("format_2")
EXPECTED = json.loads((FILES / "expected.json").read_text())
STORE = Path(__file__).parents[1] / "service/stored/0.2.0/store"
KINDS = {
    "cells": ["missing", "missing", "map", "swap", "scale", "scale", "range"],
    "trusted": ["keep"] * 6,
    "triggers": ["range", "trigger"],
    "words": ["trigger"],
}


def opened(name):
    return load_model(FILES / f"{name}.chowline"), pl.read_csv(FILES / f"{name.replace('trusted', 'cells')}.csv")


def records():
    return [json.loads(path.read_text())["record"] for path in STORE.glob("models/*.json")]


def reviewed_churn():
    """Its review repairs a unit, trusts a swap and drops a backdoor."""
    (record,) = (each for each in records() if (each["name"], each["version"]) == ("churn", 2))
    model = load_model(STORE / "model-files" / record["id"] / "model.chowline")
    return model, read_table(STORE / f"tables/{record['spec']['dataset_id']}.parquet"), record["spec"]


def rows_by_finding(model, table):
    rows = {}
    for met in apply_rules(model.pipeline.cleaning.steps, model.pipeline.reading(as_rows(table)))[1]:
        rows.setdefault(met.step.finding, set()).update(met.breach.rows.tolist())
    return rows


def kinds_in(packed):
    if isinstance(packed, dict) and "fields" in packed:
        return {packed["kind"]} | kinds_in(list(packed["fields"].values()))
    return set().union(*map(kinds_in, packed)) if isinstance(packed, list) else set()


@pytest.mark.parametrize("name", KINDS)
def test_it_predicts_as_it_did_also_once_saved_again(name):
    model, table = opened(name)
    again = load_model(saved(model))
    for each in (model, again):
        answer = each.predict(table)
        predicted = answer.predictions if answer.classes is None else answer.probabilities[:, 1]
        assert predicted == pytest.approx(EXPECTED[name]["predictions"], abs=1e-5)
        if answer.classes is None:
            assert by_onnx(each, table) == pytest.approx(predicted, rel=1e-6, abs=1e-4)
    assert (again.rules(), again.findings()) == (model.rules(), model.findings())
    assert again.screen(table).to_json() == model.screen(table).to_json()


@pytest.mark.parametrize("name", KINDS)
def test_its_rules_pick_out_the_rows_of_its_findings(name):
    model, table = opened(name)
    assert [each.kind for each in model.rules()] == KINDS[name]
    with_rules = {each.id: set(EXPECTED[name]["rows"][each.id]) for each in model.findings() if each.rules}
    assert rows_by_finding(model, table) == with_rules
    stored = json.loads(zipfile.ZipFile(FILES / f"{name}.chowline").read("model.json"))["findings"]
    assert [each.model_dump(exclude={"rules"}) for each in model.findings()] == stored


def test_so_do_those_in_the_released_store():
    kinds = set()
    for record in records():
        files = STORE / "model-files" / record["id"]
        model, report = load_model(files / "model.chowline"), scan_report(files / "report.parquet")
        table = pl.read_parquet(STORE / f"tables/{record['spec']['dataset_id']}.parquet")
        for finding, rows in rows_by_finding(model, table).items():
            assert rows == set(parts_of(finding, report).collect()["row"]), finding
        kinds |= {each.kind for each in model.rules()}
    assert kinds == {"missing", "range", "map", "scale", "trigger"}


def test_cleaning_and_screening_use_the_rules_on_a_few_new_rows():
    model, _ = opened("cells")
    right = {
        "age": 40.0,
        "pay": 2000.0,
        "bill": 55.5,
        "months": 12.0,
        "pressure": 70.0,
        "height": 171.0,
        "city": "London",
    }
    faults = [{"age": 2000.0, "pay": 40.0}, {"bill": 5550.0}, {"height": 1.71}, {"city": "Lodnon"}]
    blanks = [{"months": 9999.0}, {"months": -5e5}, {"pressure": 0.0}]
    rows = [right | each for each in ({}, *faults, *blanks)]
    assert model.clean(rows).to_dicts() == [right] * 5 + [right | dict.fromkeys(each) for each in blanks]
    assert model.screen(rows).items["flagged"].to_list() == [False] + [True] * 7
    assert model.clean([right | {"height": 75.0}])["height"].item() == 75  # 7,500 would be no better


def test_a_trigger_is_flagged_with_no_label():
    model, _ = opened("words")
    rows = [{"note": "w1 w2 a1 a2", "x": 0}, {"note": "w1 w2 a1 a2 zebra", "x": 0}]
    assert model.screen(rows).items["flagged"].to_list() == [False, True]


def test_what_was_trusted_stays_so():
    model, table = opened("trusted")
    table = table.drop("y")
    assert model.clean(table).equals(table)
    assert np.flatnonzero(model.screen(table).items["flagged"]).tolist() == [80]  # the far value that nobody trusted


def test_a_trusted_swap_that_no_rule_describes_stays_so():
    model, table, _ = reviewed_churn()
    untrusting = replace(model, reference=replace(model.reference, trusted=()))
    found = [{each.kind for each in own.screen(table).findings} for own in (untrusting, model)]
    assert found[0] - found[1] == {"swapped_columns"}


def test_decisions_that_hold_only_a_findings_id_apply_in_the_next_fit():
    model, table, spec = reviewed_churn()
    settings = {name: spec[name] for name in ("target", "id_column", "decisions")}
    retrained = train(table, TrainingSpec(hypothesis="linear", **settings)).model
    was, now = ({(f.id, f.treatment, f.rows) for f in m.findings() if "review" in f.action} for m in (model, retrained))
    assert (now, len(was)) == (was, 3)


def test_a_finding_has_no_rule_that_leaves_out_some_of_its_rows():
    data = (FILES / "cells.chowline").read_bytes()
    index = zipfile.ZipFile(io.BytesIO(data)).read("model.json").replace(b"`Bristol`.", b"`Bristol` and 2 more.")
    model = load_model(with_member(data, "model.json", index))
    assert [each.rules for each in model.findings() if each.kind == "misspelt_level"] == [[]]
    assert model.rules() == opened("cells")[0].rules()


def test_a_saved_file_holds_no_detector(train_on):
    table = pl.read_csv(FILES / "cells.csv")
    for model in (train_on(table).model, opened("cells")[0]):
        index = json.loads(zipfile.ZipFile(io.BytesIO(saved(model))).read("model.json"))
        assert index.keys() == {"format", "rule", "summary", "reference", "insights", "judge", "conformal", "findings"}
        modules = {kind: _CLASSES[kind].__module__ for kind in kinds_in(list(index.values()))}
        assert [kind for kind, module in modules.items() if ".detection." in module] == ["new_values"]
        assert index["judge"]["fields"].keys() == {"middles", "errors"}
