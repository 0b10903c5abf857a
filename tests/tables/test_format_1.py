"""A model that version 0.1.0 saved, and what it predicted there for cells that newer models read otherwise."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from chowline import load_model
from chowline.encoding.category import Category
from chowline.encoding.rows.base import Notes
from chowline.encoding.rows.inputs import from_body
from chowline.tables.cells.column import Cells

STORED = Path(__file__).with_name("format_1")


def test_it_reads_its_cells_as_it_did():
    model = load_model(STORED / "model.zip")
    for body, expected in map(json.loads, (STORED / "predictions.jsonl").read_text("utf-8").splitlines()):
        assert model.predict(from_body(body.encode())).predictions == pytest.approx(expected, abs=1e-6), body


def test_it_still_takes_a_dash_after_the_point_as_a_sign():
    model, rest = (
        load_model(STORED / "model.zip"),
        {"gene": "aa", "born": "25/03/1960", "month": "2023-02", "note": "x"},
    )
    rows = [{"price": price} | rest for price in ("1.-", "1.−", "-1", "1")]
    for form in (rows, pl.DataFrame(rows)):
        dashed, typeset, negative, positive = model.predict(form).predictions
        assert dashed == typeset == negative != positive


def test_its_levels_stay_apart_where_they_differ_by_an_invisible_mark():
    keys = ("bern", "bern\u200b", "\u200b")
    notes, category = Notes(strict=False), Category("town", keys, keys, is_sparse=False, has_reference=False)
    assert category.encode(Cells(["BERN", *keys]), notes).argmax(axis=1).tolist() == [0, 0, 1, 2]
    assert not notes.unseen
    assert np.isnan(category.encode(Cells([None, "NA"]), notes)).all()
