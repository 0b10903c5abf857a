"""Cells of a number or date column that could not be read, and that the model takes as blank."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from chowline.core.phrases import quote
from chowline.detection.batch import Batch
from chowline.detection.cells.claims import Claim, Claims, Located
from chowline.detection.cells.wording import examples
from chowline.rules.columns import MEASURED, Breach
from chowline.tables.cells.missing import is_missing


class UnreadCells(Claims):
    @staticmethod
    def search(batch: Batch, rng: np.random.Generator) -> Iterator[Claim]:
        for name in [each for each in batch.encoder.untidy if batch.rows.type_of(each) in MEASURED]:
            if len(rows := _located(name, batch)[0].rows):
                cells, expected = batch.rows.levels(name), batch.rows.type_of(name)
                places, counts = np.unique(cells.by_row(np.arange(len(cells.values)))[rows], return_counts=True)
                written = [quote(cells.values[at]) for at in places[np.argsort(-counts, kind="stable")].tolist()]
                yield Claim(
                    "broken_cell",
                    "unread",
                    name,
                    0.0,  # that they are no numbers is sure, but not that they are wrong
                    lambda subject, _: f"Cells of {subject} could not be read",
                    f"The rest of {quote(name)} holds {expected}s.",
                    locate=partial(_located, name),
                    detail=f": {examples(written)}",
                    kept="The model takes them as blank. Correct the cells, or state a `map` rule.",
                )


def _located(name: str, batch: Batch) -> Located:
    blank, cells = np.flatnonzero(np.isnan(batch.rows.measures(name))), batch.rows.levels(name)
    places = cells.by_row(np.arange(len(cells.values)))[blank].tolist()
    said = {
        at: f"{quote(name)} is {quote(cells.values[at])}, which is no {batch.rows.type_of(name)}"
        for at in set(places)
        if not is_missing(cells.values[at])
    }
    return Located(Breach(blank[np.isin(places, list(said))], (name,)), [said[at] for at in places if at in said])
