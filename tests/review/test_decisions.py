"""What each kind of decision does to a fit and to the cleaned table."""

import io
from datetime import date

import polars as pl
import pytest

from chowline import InputError, TrainingSpec, read_table, train
from chowline.reporting.cleaned_table import cleaned_table
from chowline.reporting.row_evidence import PARTS, REPAIRS
from chowline.review.appending import appended
from chowline.tables.export import write_csv
from tests.harness import small_table

BROKEN = [10, 11, 12]


def verdict(row, action, **more):
    return {"finding" if isinstance(row, str) else "row": row, "action": action, **more}


def spec_of(*decisions, target="y", **more):
    return TrainingSpec(target=target, decisions=decisions, **more)


def parquet_table(frame):
    frame.write_parquet(file := io.BytesIO())
    return read_table(file.getvalue())


def read_back(frame):
    write_csv(frame, file := io.BytesIO())
    return read_table(file.getvalue())


@pytest.fixture(scope="module")
def fit():
    frame = pl.read_csv(small_table(200).encode())
    table = read_table(frame.with_columns(frame["a"].scatter(BROKEN, [91234.5, 92345.6, 93456.7])).write_csv().encode())

    def fit(*decisions):
        trained = train(table, spec_of(*decisions, target="label", hypothesis="linear"))
        return trained.model, trained.report.sort("row")

    return fit


def test_a_decision_says_only_what_the_person_said(fit):
    _, report = fit(verdict(10, "relabel", label="yes"), verdict(11, "correct", cells={"a": "0.5"}))
    assert ["a" in report["columns"][row] for row in BROKEN] == [True, False, True]
    _, report = fit(verdict(10, "relabel", label="yes"), verdict(10, "correct", cells={"a": 3}))
    assert report.select("flagged", "label").row(10) == (False, "yes")
    assert fit(verdict(10, "correct", cells={"label": "yes"}))[1]["label"][10] == "yes"


def test_a_finding_is_decided_at_once_and_a_rows_own_decision_beats_it(fit):
    finding = fit()[1]["finding"][12]
    assert "broken_cell" not in fit(verdict(finding, "trust"))[1]["kind"].gather(BROKEN)
    model, report = fit(verdict(finding, "drop"), verdict(11, "trust"), verdict("leak-00000000", "trust"))
    assert report["flagged"].gather(BROKEN).to_list() == [True, False, True]
    assert {each.id: each.treatment for each in model.findings()}[finding] == "set_aside"
    assert any("`leak-00000000`" in warning for warning in model.summary.warnings)


@pytest.mark.parametrize(
    ("cells", "words"),
    [({"aa": 1}, "Did you mean `a`"), ({"a": "much"}, "`much`, is not a number"), ({"label": None}, "Drop the row")],
)
def test_a_correction_that_cannot_be_made_is_refused(fit, cells, words):
    with pytest.raises(InputError, match=words):
        fit(verdict(0, "correct", cells=cells))


def report_of(table, *parts):
    """A report whose findings are `parts`: a row, a finding, its treatment, a column, and perhaps a repair."""
    rows = []
    for row, label in enumerate(table.frame()["y"]):
        own = [part[1:] for part in parts if part[0] == row]
        evidence = [
            {"finding": key, "treatment": how, "repairs": [{"column": column, "number": each} for each in repair]}
            for key, how, column, *repair in own
        ]
        aside = any(each["treatment"] == "set_aside" for each in evidence)
        made = [cell for each in evidence if each["treatment"] == "repaired" and not aside for cell in each["repairs"]]
        columns = [column for _, how, column, *_ in own if how]
        kind = "no_label" if label is None else "broken_cell" if columns else None
        rows.append((row, kind is not None, kind, columns, label, made, evidence))
    schema = {"row": pl.Int64, "flagged": pl.Boolean, "kind": pl.String, "columns": pl.List(pl.String)}
    schema |= {"label": table.frame()["y"].dtype, "repairs": REPAIRS, "evidence": PARTS}
    return pl.DataFrame(rows, schema, orient="row")


WEIGHTS = read_table(b"x;z;y\n1,5 kg;1;no\n220,0 kg;2;yes\n330,0 kg;3;no\n4,5 kg;999;yes\n5,5 kg;5;\n6,50 kg;6;no\n")
FOUND = report_of(
    WEIGHTS,
    (1, "unit", "repaired", "x", 2.5),
    (2, "unit", "repaired", "x", 3.5),
    (2, "far", "set_aside", "z"),
    (3, "far", "set_aside", "z"),
    (0, "maybe", None, "x", 0.5),
    (5, "maybe", None, "x", 6.5),
)


@pytest.mark.parametrize(
    ("decisions", "expected"),
    [
        ([], {1: "1,5", 2: "2,5", 6: "6,50"}),
        ([verdict("unit", "trust")], {1: "1,5", 2: "220,0", 6: "6,50"}),
        ([verdict("far", "trust")], {1: "1,5", 2: "2,5", 3: "3,5", 999: "4,5", 6: "6,50"}),
        ([verdict("maybe", "repair")], {1: "0,5", 2: "2,5", 6: "6,50"}),
        ([verdict("maybe", "drop"), verdict(5, "trust"), verdict(1, "trust")], {2: "220,0", 6: "6,50"}),
        ([verdict("far", "trust"), verdict(2, "drop"), verdict("unit", "drop")], {1: "1,5", 999: "4,5", 6: "6,50"}),
        (
            [verdict(3, "correct", cells={"z": 4}), verdict(1, "correct", cells={"x": 7.25}), verdict(4, "trust")],
            {1: "1,5", 2: "7,25", 4: "4,5", 6: "6,50"},
        ),
        ([verdict(3, "correct", cells={"x": 1})], {1: "1,5", 2: "2,5", 6: "6,50"}),
        (
            [verdict(row, "relabel", label="no") for row in (3, 4)],
            {1: "1,5", 2: "2,5", None: "4,5", 5: "5,5", 6: "6,50"},
        ),
    ],
)
def test_the_cleaned_table_has_the_repairs_and_the_decisions(decisions, expected):
    cleaned = cleaned_table(WEIGHTS, FOUND, spec_of(*decisions))
    assert cleaned.select("z", "x").rows() == [(z, f"{x} kg") for z, x in expected.items()]
    assert cleaned["y"].null_count() == 0


def test_the_cleaned_table_reads_back_with_the_same_types_and_classes():
    frame = pl.DataFrame(
        {
            "count": pl.Series([1, 2, 3], dtype=pl.Int8),
            "day": [date(2024, 1, day) for day in (1, 2, 3)],
            "paid": [True, False, True],
            "member": ["Yes", "No", "No"],
            "plan": pl.Series(["a", "b", "a"], dtype=pl.Categorical),
            "v": [[1.0, 2.0]] * 3,
            "y": [0, 1, 1],
        }
    )
    table = parquet_table(frame)
    cells = {"count": "300", "day": "31/01/2024", "paid": "no", "member": False, "plan": "c", "v": "[3, 4]"}
    decisions = verdict(0, "correct", cells=cells), verdict(0, "relabel", label="1")
    blank = verdict(2, "correct", cells=dict.fromkeys(cells))
    cleaned = cleaned_table(table, report_of(table), spec_of(*decisions, blank, task="classification"))
    assert cleaned.rows() == [(300, date(2024, 1, 31), False, "No", "c", [3, 4], 1), frame.row(1), (*[None] * 6, 1)]
    for again in (read_back(cleaned), parquet_table(cleaned)):
        assert [each.type for each in again.info.columns] == [each.type for each in table.info.columns]


def test_an_appended_table_may_be_written_in_another_way():
    first = read_table(b"x;day;note;y\n1.234,5;31/01/2024;a;yes\n2,25;02/03/2024;b;no\n")
    second = read_table(b"y,more,day,x\ntrue,1,01/31/2024,1.234\nfalse,2,02/03/2024,2.5\n")
    table = appended(first, second, spec_of(ignore=["note"]))
    assert table.frame().rows() == [
        (1234.5, "2024-01-31", "a", "yes"),
        (2.25, "2024-03-02", "b", "no"),
        (1.234, "2024-01-31", None, "yes"),
        (2.5, "2024-02-03", None, "no"),
    ]
    assert any("`more`" in warning for warning in table.info.warnings)
    single = parquet_table(pl.DataFrame({"x": pl.Series([1.1, 2.2], dtype=pl.Float32), "y": ["a", "b"]}))
    assert appended(single, read_table(b"x,y\n3.3,a\n"), spec_of()).frame()["x"].to_list() == [1.1, 2.2, 3.3]
    codes = appended(read_table(b"x;y\n1;1,5\n2;2,500\n"), read_table(b"x;y\nA1;1,5\nB2;2,500\n"), spec_of())
    assert codes.frame()["x"].to_list() == ["1", "2", "A1", "B2"]
    with pytest.raises(InputError, match="lacks `note`"):
        appended(first, second, spec_of())
    with pytest.raises(InputError, match="`kg` and `km`"):
        appended(read_table(b"x,y\n1 kg,a\n2 kg,b\n"), read_table(b"x,y\n1 km,a\n2 km,b\n"), spec_of())


def test_a_new_label_is_read_as_its_column_is():
    table = read_table(("x;y\n" + "".join(f"{x};{x},5\n" for x in range(40))).encode())
    spec = spec_of(verdict(1, "relabel", label="1,625"), hypothesis="linear", filter=False)
    trained = train(table, spec)
    assert trained.report.filter(row=1)["label"].item() == 1.625
    assert cleaned_table(table, trained.report, spec)[1, "y"] == "1,625"
