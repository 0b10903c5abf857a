"""Cells of a number or date column that could not be read."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

from chowline.core.phrases import examples, quote
from chowline.detection.batch import Batch
from chowline.detection.cells.claims import Claim, Claims, Located
from chowline.rules.columns import MEASURED, Breach
from chowline.tables.cells.missing import is_missing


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
