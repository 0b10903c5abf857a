"""Numbers that cannot be, though they lie near the rest: a stray minus sign, or a value that the name rules out."""

import re
from collections.abc import Iterator

import numpy as np

from chowline.core.matrix import Floats, Mask
from chowline.core.phrases import quote
from chowline.detection.batch import Batch
from chowline.detection.cells.claims import Claim, Claims, as_offer
from chowline.detection.cells.context import LABEL, Context
from chowline.detection.cells.placeholders import GAP, OTHER_CELLS, ZERO
from chowline.detection.cells.sample import FEWEST_COMPARED, FEWEST_VALUES, MOST_ROWS
from chowline.detection.cells.wording import span
from chowline_schemas.rules import Range, Scale

MOST_STRAY = 0.05  # of a column's cells

_RANGES = {
    "age": (0, 125),
    "lat|latitude": (-90, 90),
    "lon|lng|longitude": (-180, 360),
    "month": (0, 12),
    "hour": (0, 24),
    "ph": (0, 14),
    "humidity": (0, 100),
}


class ImpossibleValues(Claims):
    @staticmethod
    def search(batch: Batch, rng: np.random.Generator) -> Iterator[Claim]:
        is_kept = batch.trust > 0
        for column, (name, values) in enumerate(batch.amounts() if len(batch) >= FEWEST_COMPARED else ()):
            glance = values[:: 1 + len(values) // MOST_ROWS]
            if np.sum(glance < 0) < MOST_STRAY * np.sum(glance > 0) and (values[is_kept] < 0).any():
                own = np.where(is_kept, values, np.nan)
                yield from _sign_claims(batch, LABEL if name == batch.target else column, name, own)
            else:
                yield from _name_claims(name, values, is_kept)


def _sign_claims(batch: Batch, column: int, name: str, values: Floats) -> Iterator[Claim]:
    """A true tail crosses zero and dies away. Stray signs mirror the column, across a hole around zero."""
    rows, amounts = np.flatnonzero(values < 0), np.sort(values[values > 0])
    if len(np.unique(amounts)) < FEWEST_VALUES:
        return
    ranks = (amounts.searchsorted(-values[rows]) + 0.5) / (len(amounts) + 1)
    # Of true negatives' sizes, the ranks crowd at the bottom, as under a beta(1, 10) law.
    mirrored = np.clip(np.minimum(-np.log(10) - 9 * np.log1p(-ranks), 1).sum(), -GAP, OTHER_CELLS)
    hole = min(-GAP * np.log1p(-amounts[len(amounts) // 500] / amounts[len(amounts) // 2]), GAP)
    odds = float(ZERO + hole + mirrored - OTHER_CELLS * Context(batch).sets_apart(rows, column))
    says = f"Other rows are {span(amounts[0], amounts[-1])}"
    # A refund is a true negative, so only sizes that all fit the column, in rows like any other, are repaired.
    fits = -values[rows].min() <= amounts[-1] * 2 and -values[rows].max() >= amounts[0] / 2
    yield Claim(
        "broken_cell",
        "negative",
        name,
        odds if fits and column != LABEL else as_offer(odds),
        lambda subject, is_sure: f"A minus sign in {subject} {'is' if is_sure else 'may be'} a stray one",
        f"{says}, and without their signs these would lie among them." if fits else f"{says}.",
        Scale(column=name, factor=-1, max=0) if fits else Range(column=name, min=0),
    )


def _name_claims(name: str, cells: Floats, is_kept: Mask) -> Iterator[Claim]:
    """A name is believed only where nearly every cell obeys it, and most are not near its limit."""
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    for pattern, (low, high) in _RANGES.items():
        if words and re.fullmatch(pattern, words[-1]):
            values = cells[is_kept]
            outside, near = np.sum((values < low) | (values > high)), np.sum((values > 0.9 * high) & (values <= high))
            if 0 < outside < MOST_STRAY * np.sum(~np.isnan(values)):
                yield Claim(
                    "broken_cell",
                    "impossible",
                    name,
                    as_offer(ZERO + np.log1p(near) - np.log(outside) + OTHER_CELLS * (not near)),
                    lambda subject, _: f"Values of {subject} look impossible",
                    f"A column named {quote(name)} should be {span(low, high)}, as nearly all of this one is.",
                    Range(column=name, min=low, max=high),
                    because=f", which is not {span(low, high)}",
                )
