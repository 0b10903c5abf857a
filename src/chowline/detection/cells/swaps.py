"""Two columns whose cells have changed places in some rows."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.core.phrases import figure, quote
from chowline.detection.batch import Batch
from chowline.detection.cells.claims import OFFER, Claim, Claims, Located, as_offer
from chowline.detection.cells.context import LABEL, Context
from chowline.detection.cells.mixture import Mixture
from chowline.detection.cells.resemblance import resembles
from chowline.detection.cells.sample import CellSample
from chowline.detection.cells.swap_search import CLEAR, DECISIVE, PairScreen, gains, telling_rows
from chowline.detection.plots import scatter
from chowline.rules.columns import Breach, Change
from chowline_schemas.rules import Swap

ROUGH = 3.4  # in nats, for the error of the densities
HONEST_TAIL = 0.1  # honest rows past a ratio, for each one that is positive and below it
HANDFUL = 12
LEAST_ERRORS = 2.5


class Swaps(Claims):
    @staticmethod
    def search(batch: Batch, rng: np.random.Generator) -> Iterator[Claim]:
        sample, taken = CellSample.of(batch, rng), set[int]()
        if sample.measurements < 2:
            return
        screen = PairScreen(sample)
        for places in screen.best_pairs():
            rough = screen.log_ratios(places[0], places[1:], slice(None))[0]
            start = rough > DECISIVE
            if taken.isdisjoint(places.tolist()) and _stand_out(start, rough) and _fit_back(sample, places, start):
                mixture, ratios = Mixture.fit(sample, places, start.astype(float))
                if (odds := _odds(batch, sample, places, start, ratios, mixture.posterior(ratios) > 0.5)) > OFFER:
                    taken.update(places.tolist())
                    yield _claim(batch, mixture, odds)


def _odds(batch: Batch, sample: CellSample, places: Ints, start: Mask, ratios: Floats, swapped: Mask) -> float:
    """EM makes its suspects look stranger by leaving them out, so only those that the screen found count."""
    telling = telling_rows(*sample.cells[:, places].T)
    is_clear = (ratios[start & telling] > CLEAR).any() and _stand_out(start & (ratios > 2 * DECISIVE), ratios)
    if not is_clear or not _fit_back(sample, places, swapped):
        return -np.inf
    gain = gains(ratios[None], (telling & (start | (ratios < 0)))[None], cost=1.0)[0]
    odds = float(gain - ROUGH - np.log(sample.measurements * (sample.measurements - 1) / 2))
    # One source may be to blame, but rows that differ in many ways may be a kind of their own.
    differences = [Context(batch).differences(sample.rows[each], *sample.columns[places]) for each in (start, swapped)]
    return as_offer(odds) if any(len(each) > 1 or LABEL in each for each in differences) else odds


def _stand_out(suspects: Mask, ratios: Floats) -> bool:
    """Whether the suspects are too many to be the tail of the rows that look only a little swapped."""
    expected = HONEST_TAIL * np.count_nonzero((ratios > 0) & ~suspects)
    found, unclear = suspects.sum(), np.count_nonzero(abs(ratios) < DECISIVE / 2)
    # A handful are outliers, unless the two columns are otherwise never alike.
    return bool(found > expected + LEAST_ERRORS * np.sqrt(expected) and found >= min(unclear, HANDFUL))


def _fit_back(sample: CellSample, places: Ints, swapped: Mask) -> bool:
    cells = sample.cells[:, places]
    telling = telling_rows(*cells.T)
    back, right = cells[swapped & telling, ::-1], cells[~swapped & telling]
    return all(resembles(back[:, at], right[:, at]) for at in range(2))


def _claim(batch: Batch, mixture: Mixture, odds: float) -> Claim:
    names = [batch.encoder.name_of(column) for column in mixture.columns]
    (one, other), locate = map(quote, names), partial(_located, mixture, names)
    return Claim(
        "swapped_columns",
        "swap",
        names[0],
        odds,
        lambda _, is_sure: f"{one} and {other} {'are' if is_sure else 'may be'} swapped",
        f"In these rows {one} looks like a value of {other}, and {other} like one of {one}. "
        "Swapped back, the two cells are like any others.",
        _rule(names, batch.before_review().x.dense[:, mixture.columns], locate(batch).breach.rows),
        locate,
        repaired="The two cells were swapped back.",
    )


def _rule(names: list[str], cells: Floats, rows: Ints) -> Swap | None:
    """Each cell lies where the other column's do. That stands as a rule only if no right row is like that."""
    if not 0 < len(rows) < len(cells):
        return None
    spans = []
    for own, other in (cells.T, cells.T[::-1]):
        usual = np.nanquantile(np.delete(other, rows), [0.001, 0.999], method="nearest")
        spans.append([float(min(usual[0], own[rows].min())), float(max(usual[1], own[rows].max()))])
    return Swap(columns=names, first=spans[0], second=spans[1])


def _located(mixture: Mixture, names: list[str], batch: Batch) -> Located:
    batch = batch.before_review()
    rows = np.flatnonzero((chances := mixture.posteriors(batch)) > 0.5)
    first, second = batch.x.dense[:, mixture.columns].T.astype(float)
    reasons = [
        f"{quote(names[0])} is {figure(a)} and {quote(names[1])} is {figure(b)}, which look swapped"
        for a, b in zip(first[rows].tolist(), second[rows].tolist(), strict=True)
    ]
    changes = Change(names[0], rows, second[rows]), Change(names[1], rows, first[rows])
    return Located(
        Breach(rows, tuple(names), changes), reasons, chances, scatter(names, first, second, rows, "swapped")
    )
