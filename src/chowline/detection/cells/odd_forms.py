"""Cells of a number column that could be read, but are written unlike the rest."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from chowline.core.matrix import Ints
from chowline.core.phrases import figure, quote
from chowline.detection.batch import Batch
from chowline.detection.cells.claims import Claim, Claims, Located
from chowline.rules.columns import Breach
from chowline.tables.cells.quantities import Unit
from chowline.tables.cells.units import meaning
from chowline.tables.number_columns import inexact_cells

_PERCENT = r"(?i)[%％‰]|pct|percent"
# What the odd cells do, and what was done with them.
_ODD_FORMS = {
    "range": ("are ranges", "The model takes the middle of each."),
    "remark": ("have words after the number", "The model takes the number, and does not see the words."),
    "percent": ("mix two notations, with a percent sign", "Check that they were read on the scale of the rest."),
    "no percent": ("mix two notations, with no percent sign", "Check that they were read on the scale of the rest."),
}


class OddForms(Claims):
    @staticmethod
    def search(batch: Batch, rng: np.random.Generator) -> Iterator[Claim]:
        for name, _ in batch.amounts():
            yield from (_odd_claim(name, form, rows, batch) for form, rows in _odd_rows(name, batch).items())


def _odd_rows(name: str, batch: Batch) -> dict[str, Ints]:
    """The rows of each form that a minority has. Where most cells have it, it is how the column is written."""
    unit, texts = batch.rows.readers[name].unit, batch.rows.texts(batch.rows.positions[name])
    if texts is None or not isinstance(unit, Unit):
        return {}
    values = batch.rows.measures(name)
    forms, read = inexact_cells(texts, values, unit), ~np.isnan(values)
    odd = [form for form in ("range", "remark") if forms[form].sum() * 2 < read.sum()]
    if unit.fractions or meaning(unit.name) == "percent":
        signed, either = texts.str.contains(_PERCENT), read & (values != 0)  # zero is the same in both notations
        forms["percent"], forms["no percent"] = (
            either & each.fill_null(False).to_numpy() for each in (signed, ~signed)
        )
        odd.append(min("percent", "no percent", key=lambda form: forms[form].sum()))
    return {form: np.flatnonzero(forms[form]) for form in odd if forms[form].any()}


def _odd_claim(name: str, form: str, rows: Ints, batch: Batch) -> Claim:
    (says, done), (written, read) = _ODD_FORMS[form], _readings(name, rows[:1], batch)[0]
    return Claim(
        "broken_cell",
        form,
        name,
        0.0,
        lambda subject, _: f"Cells of {subject} {says}",
        f"The rest of {quote(name)} is written otherwise.",
        locate=partial(_odd_cells, name, form),
        detail=f": {written}, for one, was read as {read}",
        kept=done,
    )


def _odd_cells(name: str, form: str, batch: Batch) -> Located:
    rows = _odd_rows(name, batch).get(form, np.arange(0))
    reasons = [
        f"{quote(name)} is {written}, which was read as {read}" for written, read in _readings(name, rows, batch)
    ]
    return Located(Breach(rows, (name,)), reasons)


def _readings(name: str, rows: Ints, batch: Batch) -> list[tuple[str, str]]:
    texts = batch.rows.texts(batch.rows.positions[name])
    pairs = () if texts is None else zip(texts.gather(rows), batch.rows.measures(name)[rows].tolist(), strict=True)
    return [(quote(text), figure(value)) for text, value in pairs]
