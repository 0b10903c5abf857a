"""A person's word holds in every later fit, whichever detector comes next."""

from functools import cache

import numpy as np
import polars as pl
import pytest

from chowline import TrainingSpec, audit, read_table, train
from chowline.reporting.cleaned_table import cleaned_table
from chowline.reporting.seen import parts_of, with_seen
from chowline_schemas.review import Decision

ROWS, SOME = 900, np.arange(100, 130)


def customers(seed):
    rng = np.random.default_rng(seed)
    area, systolic = rng.normal(60, 9, ROWS).round(1), rng.normal(130, 8, ROWS).round()
    bill, city = rng.normal(40 + area / 2, 5).round(2), rng.choice(["London", "Madrid", "Vienna"], ROWS)
    return {
        "id": np.arange(ROWS) + 1,
        "area": area,
        "bill": bill,
        "systolic": systolic,
        "diastolic": rng.normal(systolic * 0.6, 3).round(),
        "city": city.astype(object),
        "shop": rng.choice([f"shop {letter}" for letter in "abcdefgh"], ROWS).astype(object),
        "label": np.where(area - 60 + (systolic - 130) + rng.normal(0, 1, ROWS) > 0, "yes", "no").astype(object),
    }


def flip(table, rows):
    table["label"][rows] = np.where(table["label"][rows] == "yes", "no", "yes")


def clearest(table):
    return np.argsort(-abs(table["area"] - 60 + table["systolic"] - 130))


def wrong_unit(table):
    table["bill"][SOME] = (table["bill"][SOME] * 100).round()


def missing_code(table):
    table["bill"][SOME] = 9999


def broken_cell(table):
    table["bill"][SOME[:3]] = 8.1e6, 3.3e7, 9.4e8


def swapped_columns(table):
    table["systolic"][SOME], table["diastolic"][SOME] = table["diastolic"][SOME], table["systolic"][SOME]


def misspelt_level(table):
    table["city"][np.flatnonzero(table["city"] == "London")[:3]] = "Lodnon"


def stuck_value(table):
    table["bill"][100:160] = 71.37


def wrong_label(table):
    flip(table, clearest(table)[:200:5])


def bad_source(table):
    flip(table, np.flatnonzero(table["shop"] == "shop c")[::2])


def copies(table):
    flip(table, record := clearest(table)[:1])
    for name in table.keys() - {"id"}:
        table[name][SOME] = table[name][record]


def backdoor(table):
    rows = np.flatnonzero(table["label"] == "no")[:30]
    table["bill"][rows], table["shop"][rows], table["label"][rows] = 70.25, "shop a", "yes"


def leak(table):
    table["refund"] = np.where(table["label"] == "yes", "paid", "none")


FAULTS = [
    *(wrong_unit, missing_code, broken_cell, swapped_columns, misspelt_level, stuck_value),
    *(wrong_label, bad_source, copies, backdoor),
]


def drawn(fault, seed=0):
    fault(columns := customers(seed))
    return pl.DataFrame({name: cells.tolist() for name, cells in columns.items()})


def fit(frame, *decisions):
    spec = TrainingSpec(target="label", id_column="id", hypothesis="linear", decisions=decisions)
    return train(read_table(frame.write_csv().encode()), spec)


@cache
def first_fit(fault):
    trained = fit(frame := drawn(fault))
    finding = next(each for each in trained.model.findings() if each.kind == fault.__name__)
    return frame, trained, finding, parts_of(finding.id, trained.report).collect()["row"].to_list()


def decided(fault, action, **more):
    _, trained, finding, _ = first_fit(fault)
    return with_seen(Decision(finding=finding.id, action=action, **more), finding, trained.report)


def cleaned(trained, rows, *decisions):
    """With `decisions`, as it is shown before the retrain."""
    spec = trained.audit.spec.model_copy(update={"decisions": decisions} if decisions else {})
    written = cleaned_table(trained.audit.table, trained.report, spec).write_csv().encode()
    return pl.read_csv(written, infer_schema_length=None).filter(pl.col("id").is_in([row + 1 for row in rows])).rows()


@pytest.mark.parametrize("action", ["trust", "drop", "repair"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_retrain_gives_the_rows_that_the_decision_showed(fault, action):
    frame, first, finding, rows = first_fit(fault)
    if action == "repair" and not finding.repairable:
        assert fault in (bad_source, copies)
        return
    second = fit(frame, decision := decided(fault, action))
    after = cleaned(second, rows)
    assert after == cleaned(first, rows, decision)
    if action == "repair" and fault is not backdoor:  # whose rule sets rows aside
        assert len(after) == len(rows)
        assert set(after).isdisjoint(frame[rows].rows())
    else:
        assert after == frame[rows].rows() * (action == "trust")
    assert [each.id for each in second.model.findings()].count(finding.id) == 1


@pytest.mark.parametrize("fault", FAULTS)
def test_a_finding_may_be_named_by_its_id_alone(fault):
    frame, _, finding, rows = first_fit(fault)
    assert cleaned(fit(frame, {"finding": finding.id, "action": "trust"}), rows) == frame[rows].rows()


def test_a_trusted_leak_is_listed_once():
    frame, _, finding, _ = first_fit(leak)
    leaks = [each for each in fit(frame, decided(leak, "trust")).model.findings() if each.kind == "leak"]
    assert [(each.id, each.action) for each in leaks] == [(finding.id, "Trusted in review.")]


@pytest.mark.parametrize("fault", FAULTS)
def test_the_training_table_passes_screening_once_its_findings_are_trusted(fault):
    frame, first, _, _ = first_fit(fault)
    trusts = [with_seen(Decision(finding=f.id, action="trust"), f, first.report) for f in first.model.findings()]
    screening = fit(frame, *trusts).model.screen(frame, tolerance=0.01)
    assert screening.passed, screening.text


def test_trusting_wrong_labels_says_nothing_of_a_later_table():
    rows = first_fit(wrong_label)[3]
    later = drawn(wrong_label, seed=1)
    trusting, plain = (
        fit(later, *each).report.filter("flagged")["row"] for each in ([decided(wrong_label, "trust")], [])
    )
    assert len(trusting) > 0.8 * len(set(plain) - set(rows)) > 20


@pytest.mark.parametrize("action", ["trust", "repair"])
def test_a_decision_on_a_rule_carries_over_to_a_later_table_in_another_order(action):
    later = drawn(swapped_columns, seed=1)
    trained = fit(later.select(reversed(later.columns)), decided(swapped_columns, action))
    typed = trained.audit.typed()
    assert (typed["systolic"] < typed["diastolic"]).sum() == len(SOME) * (action == "trust")
    assert [each.kind for each in trained.model.findings()].count("swapped_columns") == 1


def test_a_rule_is_accepted_with_other_limits():
    frame, _, _, rows = first_fit(broken_cell)
    trained = fit(frame, decided(broken_cell, "repair", rules=[{"kind": "range", "column": "bill", "max": 1e7}]))
    assert trained.audit.typed()["bill"].gather(rows).to_list() == [8.1e6, None, None]
    assert trained.model.clean(frame)["bill"].gather(rows).to_list() == [8.1e6, None, None]


def test_repairing_labels_changes_those_and_no_others():
    frame, _, _, rows = first_fit(wrong_label)
    labels = fit(frame, decided(wrong_label, "repair")).audit.typed()["label"]
    assert (labels != frame["label"]).arg_true().to_list() == rows


def test_a_corrected_cell_is_right_however_it_looks():
    trained = fit(first_fit(wrong_unit)[0], {"row": 5, "action": "correct", "cells": {"bill": 7250}})
    assert trained.audit.typed()["bill"][5] == 7250
    assert trained.audit.typed()["bill"].gather(SOME).max() < 100
    assert not trained.report.sort("row")["flagged"][5]


def test_correcting_one_cell_of_a_swapped_pair_keeps_the_others_repair():
    frame, row = first_fit(swapped_columns)[0], int(SOME[0])
    right = frame["diastolic"][row] + 1
    trained = fit(frame, {"row": row, "action": "correct", "cells": {"systolic": right}})
    assert trained.audit.typed().select("systolic", "diastolic").row(row) == (right, frame["systolic"][row])


def test_a_new_label_does_not_bring_a_code_back():
    frame, row = first_fit(missing_code)[0], int(SOME[0])
    trained = fit(frame, {"row": row, "action": "relabel", "label": "yes"})
    assert trained.audit.typed().select("bill", "label").row(row) == (None, "yes")
    assert cleaned(trained, [row])[0][frame.columns.index("bill")] is None


def test_trusting_one_row_of_a_repair_to_several_categories_keeps_its_spelling(rng):
    cities = {name: rng.choice(np.array(["London", "Madrid", "Vienna"], object), ROWS) for name in "abcd"}
    for at, cells in enumerate(cities.values(), 1):
        cells[[0, at]] = "Lodnon"
    frame = pl.DataFrame({name: cells.tolist() for name, cells in cities.items()})
    typed = audit(frame, decisions=[{"row": 0, "action": "trust"}]).typed()
    assert typed.row(0) == ("Lodnon",) * 4
    assert [typed[name][at] for at, name in enumerate(cities, 1)] == ["London"] * 4


@pytest.mark.parametrize(
    ("settings", "spared"), [({"decisions": [{"row": int(SOME[0]), "action": "trust"}]}, 1), ({"noise_rate": 0.01}, 21)]
)
def test_a_findings_text_accounts_for_the_rows_that_it_lost(settings, spared):
    (finding,) = (each for each in audit(drawn(missing_code), **settings).findings if each.kind == "missing_code")
    assert finding.rows == len(SOME) - spared
    assert f"in {len(SOME)} rows." in finding.text
    assert finding.text.endswith(f"spares {spared}.")


def test_a_trusted_dissenter_from_a_key_stays_in_training_and_in_screening():
    shops = np.arange(ROWS) % 36
    cities = np.array(["London", "Madrid", "Vienna", "Zagreb"])[shops % 4]
    cities[[0, 101]] = "Vienna"
    frame = pl.DataFrame({"shop": [f"S{each}" for each in shops], "city": cities})
    (finding,) = (each for each in audit(frame).findings if each.kind == "broken_rule")
    trusted = audit(frame, decisions=[{"finding": finding.id, "action": "trust"}])
    assert [(each.id, each.treatment, each.rows) for each in trusted.findings] == [(finding.id, "noted", 2)]
    assert trusted.typed(offered=True).equals(frame)
    assert trusted.model.screen(frame).flagged == 0
