"""Decisions made on one table, as they apply to another."""

import io
from datetime import UTC, date, datetime
from functools import partial

import numpy as np
import polars as pl
import pytest

from chowline import read_table
from chowline.review.following import Follower
from chowline.review.origin import Origin, keys_of
from chowline.review.renumbering import is_renumbered, sample_of
from chowline.review.row_index import RowIndex
from chowline.review.standing import Standing
from chowline_schemas.review import ReviewChange

FIRST = "id,x,colour,y\na,1,red,no\nb,2,red,yes\nc,3,blue,no\nd,4,blue,yes\n"


def drop(*rows):
    return {"decisions": [{"row": row, "action": "drop"} for row in rows]}


def followed(history, content, id_column=None, target="y"):
    """The review on the table `content`, after each change in `history` was made on the table beside it."""

    def opened(content):
        table = read_table(content if isinstance(content, bytes) else content.encode())
        return table, repr(content), tuple(column.name for column in table.info.columns), partial(RowIndex.of, table)

    table, *about = opened(content)
    follower = Follower(*about, lambda origin: is_renumbered(table, id_column, origin.sample), Standing(target))
    for day, (made_on, body) in enumerate(history, 1):
        earlier, name, columns, index = opened(made_on)
        sample = id_column and sample_of(earlier, id_column, columns)
        origin = Origin(dataset_id=name, target="y", id_column=id_column, columns=columns, sample=sample)
        change = ReviewChange(**body)
        follower.apply(change, origin, keys_of(change, origin, index), datetime(2026, 1, day, tzinfo=UTC), {})
    return follower.so_far()


def test_content_is_followed_through_reordered_rows_and_columns_and_a_new_column():
    later = "y,note,colour,x,id\nyes,n,blue,4.0,d\nno,n,red,1.0,a\nyes,n,red,2.5,b\n"
    review = followed([(FIRST, drop(0, 1, 3))], later)
    assert review.standing.rows() == [0, 1]
    assert [(each.row, each.action) for each in review.unmatched_decisions()] == [(1, "drop")]
    assert "1 decision that matched no row" in review.warnings()[0]


def test_an_id_is_followed_to_changed_cells_and_that_is_said():
    review = followed([(FIRST, drop(0, 1))], "id,x,colour,y\nb,9,red,yes\nz,1,red,no\na,1,red,no\n", "id")
    assert (review.standing.rows(), review.altered, len(review.unmatched)) == ([0, 2], 1, 0)


@pytest.mark.parametrize(
    ("first", "later", "found"),
    [
        ("b,2,no\nc,3,no", "b,7,no\nb,2,no", [1]),  # shared later: the content decides
        ("b,2,no\nc,3,no", "b,7,no\nb,8,no", []),
        ("b,2,no\nb,3,no", "b,3,no\nc,3,no", []),  # shared at first: the other row must not inherit the decision
        (",2,no\nc,3,no", ",5,no\nc,3,no", []),  # a blank is no id
        ("aB,2,no\nc,3,no", "Ab,2,no\nc,3,no", []),
        (f"{2**60},2,no\n5,3,no", f"{2**60 + 1},2,no\n{2**60},4,no", [1]),
        ("17,2,no\n18,3,no", "x9,3,no\n17,5,no", [1]),  # numbers in one table, and text in the other
        ("x9,2,no\n" + "\n".join(f"{id},3,no" for id in range(30)), "x8,3,no\nx9,5,no", [1]),
    ],
)
def test_only_an_id_that_names_one_row_is_followed(first, later, found):
    review = followed([(f"id,x,y\n{first}\n", drop(0))], f"id,x,y\n{later}\n", "id")
    assert (review.standing.rows(), len(review.unmatched)) == (found, 1 - len(found))


def test_identical_rows_are_told_apart_by_their_order():
    first = "x,y\n1,no\n1,no\n2,no\n1,no\n"
    assert followed([(first, drop(1, 3))], first).standing.rows() == [1, 3]
    assert followed([(first, drop(1, 3))], "x,y\n3,no\n1,no\n1,no\n1,no\n1,no\n").standing.rows() == [2, 3]
    fewer = followed([(first, drop(1, 3))], "x,y\n1,no\n2,no\n")
    assert (fewer.standing.rows(), len(fewer.unmatched)) == ([], 2)


def test_neither_format_nor_notation_hides_a_row():
    frame = pl.DataFrame(
        {
            "x": pl.Series([1.1, 2.7, None], dtype=pl.Float32),
            "sum": [0.1 + 0.2, 5.0, -0.0],
            "day": [date(2024, 1, 31), date(2024, 2, 1), None],
            "paid": [True, False, True],
            "y": ["no", "yes", "no"],
        }
    )
    frame.write_parquet(parquet := io.BytesIO())
    text = "x;sum;day;paid;y\nNA;0;;yes;no\n2,7;5,00;01.02.2024;no;yes\n1,1;0,3;31.01.2024;yes;no\n"
    for later in (text, frame.write_json()):
        review = followed([(parquet.getvalue(), drop(0, 1, 2))], later)
        assert (review.standing.rows(), len(review.unmatched)) == ([0, 1, 2], 0)


def test_the_digests_are_those_that_stored_reviews_hold():
    table = read_table(b"x,day,paid,word,v\n1.5,2024-01-31,yes,red,[1 2]\n2,2024-02-01,no,17,[3 4]\n")
    assert RowIndex.of(table, ["x", "day", "paid", "word", "v"]).digests.tolist() == [
        7758821538802764252,
        8563696438277479201,
    ]


def test_a_decision_skips_a_table_that_lacks_its_row_and_can_be_taken_back_on_any():
    without, again = "id,x,colour,y\nc,3,blue,no\n", "id,x,colour,y\nd,4,blue,yes\nb,2,red,yes\n"
    history = [(FIRST, drop(1, 3)), (without, drop(0))]
    assert followed(history, again).standing.rows() == [0, 1]
    history.append((again, {"undo": [1]}))
    assert followed(history, FIRST).standing.rows() == [2, 3]
    assert len(followed(history, without).unmatched) == 1


def test_a_decision_needs_its_column_and_its_target():
    history = [(FIRST, {"decisions": [{"row": 0, "action": "correct", "cells": {"x": 5, "colour": "blue"}}]})]
    review = followed(history, "id,x,y\nz,0,no\na,1,no\n", "id")
    assert review.standing.cells(1) == {"x": 5}
    assert [each.cells for each in review.unmatched_decisions()] == [{"colour": "blue"}]
    review = followed([(FIRST, drop(0))], FIRST, target="colour")
    assert (len(review.standing), len(review.unmatched)) == (0, 1)


def export(rows, seed, kept=()):
    """Sorted by region, with two counters. The columns in `kept` are the same in every export."""

    def drawn(name, levels):
        return np.random.default_rng([0 if name in kept else seed, *name.encode()]).integers(levels, size=rows)

    levels = {"amount": 10_000, "age": 60, "calls": 5, "plan": 3, "sex": 2, "paid": 2, "y": 2}
    cells = {name: drawn(name, count) for name, count in levels.items()}
    return pl.DataFrame({"id": range(rows), "line": range(1, rows + 1), "region": np.sort(drawn("region", 4)), **cells})


@pytest.mark.parametrize(("rows", "later_rows"), [(40, 40), (5000, 60), (60, 5000)])
@pytest.mark.parametrize(("kept", "renumbered"), [((), True), (("age", "sex", "plan"), False)])
def test_ids_that_restart_are_told_from_those_of_rows_that_change(rows, later_rows, kept, renumbered):
    def verdict(seed):
        first, later = (read_table(export(n, seed + at, kept).write_csv().encode()) for at, n in enumerate(sizes))
        return is_renumbered(later, "id", sample_of(first, "id", first.frame().columns))

    sizes = rows, later_rows
    assert [verdict(seed) for seed in range(1, 30, 2)] == [renumbered] * 15


def test_a_correction_is_for_the_cell_that_was_seen():
    history = [(FIRST, {"decisions": [{"row": 0, "action": "correct", "cells": {"x": 5, "colour": "blue"}}]})]
    later = "id,x,colour,y\nb,2,red,yes\na,7,red,no\n"
    review = followed(history, later, "id")
    assert review.standing.cells(1) == {"colour": "blue"}
    assert [each.cells for each in review.unmatched_decisions()] == [{"x": 5}]
    history.append((later, {"decisions": [{"row": 1, "action": "correct", "cells": {"x": 8}}]}))
    assert followed(history, later, "id").unmatched_decisions() == []


def on_finding(action, rows, finding="f", **repairs):
    seen = {"kind": "broken_cell", "text": "`x` is 2.", "columns": ["x"], "rows": rows, "repairs": repairs}
    return {"decisions": [{"finding": finding, "action": action, "seen": seen}]}


def held(review):
    return {key: (each.action, each.seen.rows) for key, each in review.standing.findings.items()}


def test_a_findings_rows_are_followed_with_their_repairs():
    history = [(FIRST, on_finding("repair", [0, 1, 2, 3], x=[10, 20, 30, None]))]
    seen = followed(history, "id,x,colour,y\nd,4,red,yes\nc,9,blue,no\na,1,red,no\n", "id").standing.findings["f"].seen
    assert (seen.rows, seen.repairs) == ([0, 2], {"x": [None, 10]})
    assert seen.text == "An earlier review decided on 2 rows in `x`."
    assert followed(history, FIRST + "e,5,red,no\n").standing.findings["f"].seen.text == "`x` is 2."
    elsewhere = followed(history, "id,x,colour,y\ne,5,red,no\n")
    assert (held(elsewhere), [each.finding for each in elsewhere.unmatched_decisions()]) == ({}, ["f"])


def test_a_finding_that_is_decided_again_keeps_its_other_rows():
    later = "id,x,colour,y\nb,2,red,yes\nd,4,blue,yes\n"
    history = [(FIRST, on_finding("repair", [0, 1], x=[10, 20])), (later, on_finding("repair", [0, 1], x=[21, 40]))]
    assert followed(history, FIRST).standing.findings["f"].seen.repairs == {"x": [10, 21, 40]}
    history.append((later, on_finding("drop", [0, 1])))
    assert held(followed(history, FIRST)) == {"f": ("drop", [1, 3]), "f~repair": ("repair", [0])}
    for change, left in (
        ({"undo": ["f"]}, {}),
        ({"undo": ["f~repair"]}, {"f": ("drop", [1, 3])}),
        (on_finding("trust", [0], "f~repair"), {"f": ("drop", [1, 3]), "f~repair": ("trust", [0])}),
        (on_finding("trust", []), {"f": ("trust", [])}),
        (on_finding("drop", [1, 2]) | {"overwrite": False}, {"f": ("drop", [1, 2, 3]), "f~repair": ("repair", [0])}),
    ):
        assert held(followed([*history, (FIRST, change)], FIRST)) == left
