"""Two columns whose cells have changed places in some rows."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.core.phrases import count, figure, quote
from chowline.detection.batch import Batch
from chowline.detection.cells.context import LABEL, Context
from chowline.detection.cells.mixture import Mixture
from chowline.detection.cells.resemblance import resembles
from chowline.detection.cells.sample import CellSample
from chowline.detection.cells.swap_search import CLEAR, DECISIVE, PairScreen, gains, telling_rows
from chowline.detection.cells.wording import column_name, scatter
from chowline.detection.evidence import Evidence, Repair
from chowline_schemas.rules import Swap

USUAL = 0.001, 0.999
LEAST_GAIN = 8.0  # in log likelihood, past the log of the number of pairs
HONEST_TAIL = 0.1  # honest rows past a ratio, for each one that is positive and below it
HANDFUL = 12
LEAST_ERRORS = 2.5


@dataclass(frozen=True)
class Swaps:
    mixtures: tuple[Mixture, ...]

    @classmethod
    @np.errstate(all="ignore")  # values near the ends of the float range overflow, and then match nothing
    def fit(cls, batch: Batch, rng: np.random.Generator) -> "Swaps":
        sample, mixtures, taken = CellSample.of(batch, rng), [], set[int]()
        if sample.measurements < 2:
            return cls(())
        screen = PairScreen(sample)
        for places in screen.best_pairs():
            rough = screen.log_ratios(places[0], places[1:], slice(None))[0]
            if taken.isdisjoint(places.tolist()) and (mixture := _confirmed(batch, sample, places, rough)):
                mixtures.append(mixture)
                taken.update(places.tolist())
        return cls(tuple(mixtures))

    @np.errstate(all="ignore")
    def score(self, batch: Batch) -> list[Evidence]:
        return [_evidence(mixture, batch.before_review()) for mixture in self.mixtures]


def _confirmed(batch: Batch, sample: CellSample, places: Ints, rough: Floats) -> Mixture | None:
    telling, start = telling_rows(*sample.cells[:, places].T), rough > DECISIVE
    if not _stand_out(start, rough) or not _are_like_the_rest(batch, sample, places, start):
        return None
    mixture, ratios = Mixture.fit(sample, places, start.astype(float))
    # EM makes its suspects look stranger by leaving them out, so only those that the screen found count.
    confirmed = start & (ratios > 2 * DECISIVE)
    gain = gains(ratios[None], (telling & (start | (ratios < 0)))[None], cost=1.0)[0]
    pairs = sample.measurements * (sample.measurements - 1) / 2
    believed = (
        gain > LEAST_GAIN + np.log(pairs) and (ratios[start & telling] > CLEAR).any() and _stand_out(confirmed, ratios)
    )
    return mixture if believed and _are_like_the_rest(batch, sample, places, mixture.posterior(ratios) > 0.5) else None


def _stand_out(suspects: Mask, ratios: Floats) -> bool:
    """Whether the suspects are too many to be the tail of the rows that look only a little swapped."""
    expected = HONEST_TAIL * np.count_nonzero((ratios > 0) & ~suspects)
    found, unclear = suspects.sum(), np.count_nonzero(abs(ratios) < DECISIVE / 2)
    # A handful are outliers, unless the two columns are otherwise never alike.
    return bool(found > expected + LEAST_ERRORS * np.sqrt(expected) and found >= min(unclear, HANDFUL))


def _are_like_the_rest(batch: Batch, sample: CellSample, places: Ints, swapped: Mask) -> bool:
    cells = sample.cells[:, places]
    telling = telling_rows(*cells.T)
    back, right = cells[swapped & telling, ::-1], cells[~swapped & telling]
    if not all(resembles(back[:, at], right[:, at]) for at in range(2)):
        return False
    # One source may be to blame, but rows that differ in many ways are a kind of their own.
    differences = Context(batch).differences(sample.rows[swapped], *sample.columns[places])
    return len(differences) <= 1 and LABEL not in differences


def _rules(names: list[str], first: Floats, second: Floats, rows: Ints) -> tuple[Swap, ...]:
    """Each cell lies where the other column's do. That stands as a rule only if no right row is like that."""
    if not 0 < len(rows) < len(first):
        return ()
    spans = []
    for own, other in ((first, second), (second, first)):
        usual = np.nanquantile(np.delete(other, rows), USUAL, method="nearest")
        spans.append([float(min(usual[0], own[rows].min())), float(max(usual[1], own[rows].max()))])
    return (Swap(columns=names, first=spans[0], second=spans[1]),)


def _evidence(mixture: Mixture, batch: Batch) -> Evidence:
    posteriors = mixture.posteriors(batch)
    (rows,) = (posteriors > 0.5).nonzero()
    names = [column_name(batch, column) for column in mixture.columns]
    first, second = (batch.x.dense[:, column] for column in mixture.columns)
    one, other = map(quote, names)
    return Evidence(
        kind="swapped_columns",
        key="swap",
        columns=tuple(names),
        treatment="repaired",
        rows=rows,
        suspicion=posteriors[rows],
        text=f"{one} and {other} are swapped in {count(len(rows), 'row')}.",
        action="The two cells were swapped back.",
        support=f"In these rows {one} looks like a value of {other}, and {other} like one of {one}. "
        "Swapped back, the rows are like any others.",
        reasons=[
            f"{one} is {figure(a)} and {other} is {figure(b)}, which look swapped"
            for a, b in zip(first[rows].tolist(), second[rows].tolist(), strict=True)
        ],
        repairs=(Repair(names[0], second[rows].astype(float)), Repair(names[1], first[rows].astype(float))),
        rules=_rules(names, first, second, rows),
        doubts=posteriors,
        plot=scatter(names, first, second, rows, "swapped"),
    )
