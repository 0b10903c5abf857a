"""Cells of a number or date column that could not be read, or that are written unlike the rest."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

from chowline.core.matrix import Ints
from chowline.core.phrases import examples, figure, quote
from chowline.detection.batch import Batch
from chowline.detection.cells.claims import Claim, Claims, Located
from chowline.rules.columns import MEASURED, Breach
from chowline.tables.cells.missing import is_missing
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


class UnreadCells(Claims):
    @staticmethod
    def search(batch: Batch, rng: np.random.Generator) -> Iterator[Claim]:
        for name in [each for each in batch.encoder.untidy if batch.rows.type_of(each) in MEASURED]:
            if written := Counter(_unread(name, batch).values()):
                yield Claim(
                    "broken_cell",
                    "unread",
                    name,
                    0.0,  # that they are no numbers is sure, but not that they are wrong
                    lambda subject, _: f"Cells of {subject} could not be read",
                    f"The rest of {quote(name)} holds {batch.rows.type_of(name)}s.",
                    locate=partial(_located, name),
                    detail=f": {examples([each for each, _ in written.most_common()])}",
                    kept="The model takes them as blank. Correct the cells, or state a `map` rule.",
                )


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


def _unread(name: str, batch: Batch) -> dict[int, str]:
    """By row, the cells that are neither blank nor read, in quotes."""
    blank, cells = np.flatnonzero(np.isnan(batch.rows.measures(name))), batch.rows.levels(name)
    places = cells.by_row(np.arange(len(cells.values)))[blank].tolist()
    said = {at: quote(cells.values[at]) for at in set(places) if not is_missing(cells.values[at])}
    return {row: said[at] for row, at in zip(blank.tolist(), places, strict=True) if at in said}


def _located(name: str, batch: Batch) -> Located:
    cells, kind = _unread(name, batch), batch.rows.type_of(name)
    reasons = [f"{quote(name)} is {each}, which is no {kind}" for each in cells.values()]
    return Located(Breach(np.array(list(cells), np.intp), (name,)), reasons)
