"""A model that version 0.1.0 saved, and what it predicted there for cells that newer models read otherwise."""

import json
from pathlib import Path

import polars as pl
import pytest

from chowline import load_model
from chowline.encoding.rows.inputs import from_body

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
    rows = [{"price": price} | rest for price in ("1.-", "-1", "1")]
    for form in (rows, pl.DataFrame(rows)):
        dashed, negative, positive = model.predict(form).predictions
        assert dashed == negative != positive
