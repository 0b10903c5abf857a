"""From a learner's verdicts to words, pages and a cleaned table. The verdicts are fixed, so the words can be exact."""

import io
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from chowline import TrainingSpec, read_table, train
from chowline.core.result import BrokenCells, HeldOut, Reason, Verdicts
from chowline.learning import learner
from chowline.reporting.cleaned_table import cleaned_table
from chowline.reporting.report_file import load_report, report_page, save_report
from chowline.tables.export import write_csv

TABLE = read_table(
    b"""ref,age,seen,y
=a,30,2024-01-02,
b,9999,2024-01-02,yes
c,31,1900-01-01,no
d,32,2024-01-03,yes
e,33,2024-01-04,yes
f,34,2024-01-05,no
g,35,2024-01-06,no
h,36,2024-01-07,yes
"""
)
SPEC = TrainingSpec(target="y", id_column="ref", hypothesis="linear", filter=False)


@pytest.fixture
def audited(monkeypatch):
    learn = learner.learn
    planted, wrong, outlier = Reason.PLANTED_GROUP, Reason.WRONG_LABEL, Reason.OUTLIER
    reason = np.array([Reason.BROKEN_CELL, Reason.CONTRARY_GROUP, planted, wrong, outlier, 0, 0])
    verdicts = Verdicts(
        suspicion=np.array([0.9, 0.8, 0.7, 0.95, 0.6, 0.1, 0.2]),
        reason=reason,
        flagged=(reason > 0) & (reason != Reason.CONTRARY_GROUP),
        expected=np.array([1.0, 1, 0, 0, 0, 1, 1]),
        group_size=np.array([0, 0, 212, 0, 0, 0, 0]),
        cells=BrokenCells(np.array([0]), np.array([0]), np.array([17.0]), np.array([90.0])),
        similar={3: [4, 5]},
    )
    held_out = HeldOut(np.array([3, 5, 6]), np.array([[-1.0], [-1], [1]]), np.array([[1.0], [1], [1]]))
    monkeypatch.setattr(learner, "learn", lambda *given: replace(learn(*given), verdicts=verdicts, held_out=held_out))
    return train(TABLE, SPEC)


def test_reasons(audited):
    wrong = "label looks wrong: likely `no`. The most similar rows are 5 (`no`), 6 (`no`)"
    assert audited.report.select("id", "kind", "reason", "columns", "suggested_label").rows() == [
        ("=a", "no_label", "has no label", ["y"], None),
        ("e", "wrong_label", wrong, ["y"], "no"),
        (
            "b",
            "broken_cell",
            "`age` is 9999; other rows are 17 to 90",
            ["age"],
            None,
        ),
        ("d", "planted_group", "one of 212 near-identical rows that contradict the rest", [], "no"),
        ("f", "outlier", "its values are unlike those of the other rows", [], None),
        ("c", None, "in a group of 1 row that agree with each other and contradict the trend", ["y"], "yes"),
        ("h", None, None, [], None),
        ("g", None, None, [], None),
    ]


def test_findings_come_by_consequence_and_count_each_class(audited):
    findings = audited.model.findings()
    assert [(each.kind, each.treatment) for each in findings[:3]] == [
        ("wrong_label", "set_aside"),
        ("broken_cell", "set_aside"),
        ("disputed_group", "disputed"),
    ]
    assert [(each.label, each.rows, each.share) for each in findings[0].by_class] == [("yes", 1, 0.25)]
    assert audited.report.filter(finding=findings[0].id)["id"].to_list() == ["e"]


def test_the_summary_counts_and_measures(audited):
    summary = audited.model.summary
    assert (summary.rows, summary.flagged) == (8, 5)
    assert summary.reasons == {"broken_cell": 1, "planted_group": 1, "wrong_label": 1, "outlier": 1, "no_label": 1}
    every, trusted = summary.metrics.all_rows, summary.metrics.trusted_rows
    assert (every.rows, every.robust["error"], every.robust["balanced_error"]) == (3, 1 / 3, 0.25)
    assert (trusted.rows, trusted.robust["error"], trusted.plain["error"]) == (2, 0, 0.5)
    assert trusted.robust["log_loss"] == pytest.approx(np.log(1 + np.exp(-1)))


def test_pages(audited, tmp_path):
    save_report(audited.report, path := tmp_path / "report[1].parquet")

    def page(**asked):
        found = report_page(path, **asked)
        return [item.row for item in found.items], found.total

    assert page(limit=3) == ([0, 4, 1], 8)
    assert page(flagged=True, limit=3, offset=4) == ([5], 5)
    assert page(flagged=False, limit=9) == ([2, 7, 6], 3)
    assert page(kind="broken_cell", limit=1) == ([1], 1)
    assert page(limit=3, offset=10**30) == ([], 8)
    write_csv(load_report(path.read_bytes()), out := io.BytesIO())
    assert out.getvalue().splitlines()[1].startswith(b"0,'=a,1.0,true,no_label,has no label,y,,")


def test_the_cleaned_table_follows_the_review(audited):
    assert cleaned_table(TABLE, audited.report, SPEC)["ref"].to_list() == ["c", "g", "h"]
    decisions = [
        {"row": 1, "action": "trust"},
        {"row": 4, "action": "relabel", "label": "no"},
        {"row": 7, "action": "drop"},
    ]
    cleaned = cleaned_table(TABLE, audited.report, TrainingSpec(target="y", decisions=decisions))
    assert cleaned.rows() == [
        ("b", 9999, "2024-01-02", "yes"),
        ("c", 31, "1900-01-01", "no"),
        ("e", 33, "2024-01-04", "no"),
        ("g", 35, "2024-01-06", "no"),
    ]


def test_real_faults_are_found_and_a_review_overrules(train_on, shop):
    young = int(shop["age"].arg_min())
    damaged = shop.with_columns(shop["age"].clone().scatter([3], 9999), shop["y"].clone().scatter([young], "stays"))
    found = {row["row"]: row for row in train_on(damaged).report.to_dicts()}
    assert found[3]["reason"].startswith("`age` is 9999, which looks like a code for missing; other rows are 17 to ")
    assert (found[young]["flagged"], found[young]["suggested_label"]) == (True, "leaves")

    decisions = [
        {"row": 3, "action": "drop"},
        {"row": 3, "action": "trust"},
        {"row": young, "action": "relabel", "label": "Leaves"},
        {"row": 9, "action": "drop"},
    ]
    found = {row["row"]: row for row in train_on(damaged, decisions=decisions).report.to_dicts()}
    assert not found[3]["flagged"]
    assert (found[young]["flagged"], found[young]["label"]) == (False, "leaves")
    assert found[9]["kind"] == "dropped"


def test_a_dropped_row_is_as_if_it_had_never_been(train_on, shop):
    extra = shop[:1].with_columns(plan=pl.lit("other"), y=pl.lit("third"))
    reviewed = train_on(pl.concat([extra, shop]), decisions=[{"row": 0, "action": "drop"}], filter=False).model
    plain = train_on(shop, filter=False).model
    np.testing.assert_array_equal(reviewed.predict(shop).probabilities, plain.predict(shop).probabilities)
