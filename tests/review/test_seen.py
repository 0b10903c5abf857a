"""What a decision keeps of its finding."""

import polars as pl
import pytest

from chowline.reporting.row_evidence import EVIDENCE, PARTS
from chowline.reporting.seen import with_seen
from chowline_schemas.findings import Finding
from chowline_schemas.review import Decision
from chowline_schemas.rules import Missing


def part(finding, **cells):
    repairs = [{"column": name, "level" if isinstance(to, str) else "number": to} for name, to in cells.items()]
    return {"finding": finding, "treatment": None, "repairs": repairs}


REPORT = pl.DataFrame(
    {
        "row": [7, 0, 3, 5],
        EVIDENCE: pl.Series(
            [
                [part("other", a=9.0), part("pair", a=1.5, b="red")],
                [],
                [part("pair", a=None, b="blue")],
                [part("other")],
            ],
            dtype=PARTS,
        ),
    }
)


def seen(action, report=REPORT, **fields):
    words = {"text": "Two rows.", "action": "", "evidence": "", "treatment": "noted", "by_class": None}
    finding = Finding(id="pair", kind="broken_cell", rows=2, columns=["a", "b"], repairable=True, **words, **fields)
    return with_seen(Decision(finding="pair", action=action), finding, report).seen


@pytest.mark.parametrize("report", [REPORT, REPORT.lazy()])
def test_a_repair_holds_each_rows_new_cells(report):
    found = seen("repair", report)
    assert (found.kind, found.text, found.columns) == ("broken_cell", "Two rows.", ["a", "b"])
    assert (found.rows, found.repairs) == ([3, 7], {"a": [None, 1.5], "b": ["blue", "red"]})


@pytest.mark.parametrize("action", ["trust", "drop"])
def test_another_verdict_holds_only_the_rows(action):
    assert (seen(action).rows, seen(action).repairs) == ([3, 7], {})


@pytest.mark.parametrize(("action", "rows"), [("repair", []), ("trust", []), ("drop", [3, 7])])
def test_a_rule_stands_for_the_rows_unless_they_are_dropped(action, rows):
    rules = [Missing(column="a", values=[0])]
    found = seen(action, rules=rules)
    assert (found.rules, found.rows, found.repairs) == (rules, rows, {})
