"""Cells in another unit, or with a slipped decimal point: some rows of a column are a common factor too large."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from chowline.core.matrix import Floats, Ints
from chowline.core.phrases import roughly
from chowline.detection.batch import Batch
from chowline.detection.cells.claims import Claim, Claims, Located, as_offer
from chowline.detection.cells.conversions import describe
from chowline.detection.cells.limits import decimals_of, round_between
from chowline.detection.cells.mixture import Mixture
from chowline.detection.cells.sample import CellSample
from chowline.detection.cells.unit_search import ABSURD_RATIO, Candidate, find_candidates
from chowline.detection.cells.wording import cell_reasons, span
from chowline.rules.columns import Breach, Change
from chowline_schemas.rules import Scale

MOST_TRIED = 6
FEWEST_IN_A_UNIT = 4
REROUNDED, REROUNDED_IF_TRACED = 0.5, 0.98
COINCIDENCE = 5.0  # in nats: the log of the number of factors and columns that are tried
LEAST_GAP, ROOM = 1.25, 4.0  # as ratios: between the two units, and past the usual values in the wrong one


class Units(Claims):
    @staticmethod
    def search(batch: Batch, rng: np.random.Generator) -> Iterator[Claim]:
        sample, tried = CellSample.of(batch, rng), set[tuple[int, int]]()
        made: list[Mixture] = []
        # A wrong cell makes the columns that it predicts look wrong too, so each repair is followed by a new search.
        while len(tried) < MOST_TRIED:
            found = next((each for each in find_candidates(batch, sample, rng) if each.key not in tried), None)
            if found is None:
                break
            tried.add(found.key)
            places = np.array([found.place])
            rerounded = REROUNDED_IF_TRACED if found.traced else REROUNDED
            mixture, ratios = Mixture.fit(sample, places, found.start, found.factor, rerounded)
            if (wrong := mixture.posterior(ratios) > 0.5).sum() >= FEWEST_IN_A_UNIT:
                sample = sample.with_cells(wrong, places, mixture.restored(sample.cells[np.ix_(wrong, places)]))
                usual = np.nanquantile(sample.cells[:, found.place], [0.05, 0.95], method="nearest")
                made.append(mixture)
                own = [each for each in made if each.columns == mixture.columns]
                yield _claim(batch, own, found, mixture.gain(ratios), *usual.tolist())


def _claim(batch: Batch, mixtures: list[Mixture], found: Candidate, gain: float, low: float, high: float) -> Claim:
    """On the last of a column's mixtures. Most right values lie from `low` to `high`."""
    factor, name = found.factor, batch.encoder.name_of(mixtures[-1].columns.item())
    times, cause = roughly(ratio := max(factor, 1 / factor)), describe(factor)
    size, undone = f"{times} times too {'large' if factor > 1 else 'small'}", "divided" if factor > 1 else "multiplied"
    locate = partial(_located, mixtures, name, size)
    rule = _rule(mixtures[-1], name, batch.rows.measures(name), locate(batch).breach.rows, low, high)
    # Where the units overlap, only the digits or a vast factor can tell a fault from a true second kind of row.
    is_a_fault = found.certain and (rule is not None or found.traced or ratio > ABSURD_RATIO)
    return Claim(
        "wrong_unit",
        f"{factor:.4g}" if cause else "larger" if factor > 1 else "smaller",
        name,
        gain - COINCIDENCE if is_a_fault else as_offer(gain),
        lambda subject, is_sure: f"{subject} {'is' if is_sure else 'may be'} {size}",
        f"Most other rows are {span(low, high, roughly)}. Once {undone} by {times}, these cells "
        + (
            "land on the column's usual values far more often than chance allows."
            if found.traced
            else "are spread like the others. As written they form a second peak that no other column explains."
        ),
        rule,
        locate,
        detail=f", as with {cause}" if cause else "",
        repaired=f"Those cells were {undone} by {times}.",
    )


def _located(mixtures: list[Mixture], name: str, size: str, batch: Batch) -> Located:
    *earlier, mixture = mixtures
    chances = mixture.posteriors(batch)
    for each in earlier:
        chances[each.posteriors(batch) > 0.5] = 0  # a cell is converted once
    rows = np.flatnonzero(chances > 0.5)
    right = _rounded(batch.x.dense[rows, mixture.columns.item()] / mixture.factor, mixture.step)
    breach = Breach(rows, (name,), (Change(name, rows, right),))
    return Located(breach, cell_reasons(breach, batch.rows, f", as if {size}"), chances)


def _rule(mixture: Mixture, name: str, values: Floats, rows: Ints, low: float, high: float) -> Scale | None:
    """A range tells the two units apart only if a gap lies between them."""
    if not len(rows) or values[rows].min() <= 0:
        return None
    factor, right = mixture.factor, np.delete(values, rows)
    least, most = float(values[rows].min()), float(values[rows].max())
    below, above = float(right[right < least].max(initial=0)), float(right[right > most].min(initial=np.inf))
    if least < LEAST_GAP * below or above < LEAST_GAP * most:
        return None
    low = round_between(max(below, min(least, low * factor) / ROOM), least)
    high = round_between(most, min(above, max(most, high * factor) * ROOM))
    return Scale(column=name, factor=float(f"{1 / factor:.12g}"), min=low, max=high, decimals=decimals_of(mixture.step))


def _rounded(values: Floats, step: float) -> Floats:
    """To as many decimals as the column has."""
    digits = decimals_of(step)
    return values if digits is None else np.where(abs(values) < 1e15, values.round(digits), values)
