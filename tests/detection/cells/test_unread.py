"""Cells that could not be read, or that are written unlike the rest, are findings with rows."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import chowline

ROWS = 300


def audited(cells, target=None, **settings):
    table = pl.DataFrame({"a": cells, "b": np.random.default_rng(0).normal(size=len(cells))})
    return chowline.audit(table.write_csv().encode(), target, hypothesis="linear", **settings)


def among(form, odd):
    numbers = np.random.default_rng(1).integers(30, 90, ROWS - len(odd))
    return [*odd, *map(form.format, numbers)]


def about_cells(found):
    return [each for each in found.findings if each.kind == "broken_cell"]


@pytest.mark.parametrize("target", [None, "a"])
@pytest.mark.parametrize(
    ("form", "odd", "says"),
    [
        ("0.0{}", ["0.063%"] * 90, "with a percent sign in 90 rows: `0.063%`, for one, was read as 0.063"),
        ("0.{}", ["63%", "41 percent"], "with a percent sign in 2 rows: `63%`, for one, was read as 0.63"),
        ("{}%", ["63", "45"] * 10, "with no percent sign in 20 rows"),
        ("{}00", ["5200-5260", "4100 to 4300"] * 5, "are ranges in 10 rows: `5200-5260`, for one, was read as 5230"),
        ("{} kg", ["60-70 kg"], "are ranges in 1 row"),
        ("1.{}", ["1.6 Turbo", "1.5 (hybrid)"] * 20, "have words after the number in 40 rows"),
    ],
)
def test_a_minoritys_way_of_writing_is_a_finding(form, odd, says, target):
    found = audited(among(form, odd), target)
    (finding,) = about_cells(found)
    assert says in finding.text
    assert found.cells.filter(finding=finding.id).select("row", "value").rows() == list(enumerate(odd))
    assert (finding.treatment, found.typed()["a"].null_count()) == ("disputed", 0)


@pytest.mark.parametrize(
    ("form", "odd"),
    [
        ("{}%", ["0", ""]),
        ("{}", ["<30", "90+"] * 5),
        ("{} kg", ["150 lb", "70"] * 5),
        ("${0}k-${0}.9k", ["$50k"]),
    ],
)
def test_bounds_units_and_a_columns_usual_form_are_simply_read(form, odd):
    assert not [each for each in about_cells(audited(among(form, odd))) if each.treatment == "disputed"]


def test_a_rule_settles_the_cells_that_it_changes():
    rule = {"kind": "missing", "column": "a", "values": [5230]}
    assert not about_cells(audited(among("{}00", ["5200-5260"] * 5), rules=[rule]))


@pytest.mark.parametrize("years", [8, 30])
def test_words_among_years_can_be_listed(years):
    found = audited(["sale", "emi"] * 20 + [str(2020 - row % years) for row in range(ROWS)])
    (finding,) = found.findings
    assert found.cells.filter(finding=finding.id)["row"].to_list() == list(range(40))


def test_zeros_among_years_are_a_placeholder():
    found = audited(["0000"] * 10 + [str(2020 - row % 40) for row in range(490)])
    assert [(each.kind, each.rows) for each in found.findings] == [("missing_code", 10)]


@pytest.mark.parametrize(("placeholder", "rows"), [("1970-01-01", 24), ("9999-12-31", 135)])
def test_a_placeholder_among_dates_is_named_in_new_rows(placeholder, rows):
    days = [
        str(date(2020, 1, 1) + timedelta(each)) for each in np.random.default_rng(2).integers(0, 1400, ROWS).tolist()
    ]
    new = pl.DataFrame({"a": [placeholder] * rows + days[rows:]})
    findings = audited(days, "b").model.screen(new).findings
    assert ("missing_code", rows) in [(each.kind, each.rows) for each in findings]
