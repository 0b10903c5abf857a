"""A code for missing that lies in or near its column's range, such as a blood pressure of 0."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Ints
from chowline.core.phrases import count, figure, quote
from chowline.core.tails import MOST_BROKEN
from chowline.detection.batch import Batch
from chowline.detection.cells.codes import Heap, find_heaps
from chowline.detection.cells.context import MOST_MISTAKEN, Context
from chowline.detection.cells.limits import as_written
from chowline.detection.cells.resemblance import resembles
from chowline.detection.cells.sample import CellSample
from chowline.detection.cells.scores import normal_score
from chowline.detection.cells.wording import BLANKED, column_name, histogram, span
from chowline.detection.evidence import Evidence, Repair
from chowline_schemas.rules import Missing

MOST_TESTED = 12
NEAR_SHARE = 0.1  # of the other rows, those whose values are nearest the code
PRIOR_ODDS = 4.0  # as a logarithm: for a code that is implausible as a value, and otherwise against
ZERO_ODDS = 1.0  # the same, for changing an implausible zero
MOST_ROW_ODDS = 3.0  # so that one stray row is not decisive
# The other cells can tell a code from a value if the near rows' scores lie this far out, or this close together.
LEAST_TELLING, NARROWEST = 1.2, 0.6
FEWEST_DOUBTFUL = 20  # rows, to convict a plausible value
MOST_DOUBTFUL = 0.15  # more rows than this with a plausible value are a kind of their own, such as free delivery
SURE, DISPUTED = 0.99, 0.1


@dataclass(frozen=True)
class MissingCode:
    column: int
    code: float
    least: float  # of the other values
    most: float
    apart: bool  # whether a gap separates it from them
    chance: float

    def evidence(self, batch: Batch) -> Evidence:
        values, name, code = batch.x.dense[:, self.column], column_name(batch, self.column), figure(self.code)
        rows, sure, others = np.flatnonzero(values == self.code), self.chance > 0.5, span(self.least, self.most)
        return Evidence(
            kind="missing_code",
            key=repr(self.code),
            columns=(name,),
            treatment="repaired" if sure else "disputed",
            rows=rows,
            suspicion=np.full(len(rows), self.chance),
            text=f"{code} {'stands' if sure else 'may stand'} for a missing value of {quote(name)} in "
            f"{count(len(rows), 'row')}.",
            action=BLANKED if sure else "Kept, since the value could be genuine.",
            support=f"Other rows are {others}, and "
            + (f"few come near {code}. " if self.apart else f"no value near {code} is nearly as common. ")
            + f"{'Nothing' if sure else 'Little'} else in these rows suggests that the value is true.",
            reasons=f"{quote(name)} is {code}, which looks like a code for missing; other rows are {others}",
            repairs=(Repair(name, np.full(len(rows), np.nan)),),
            rules=(Missing(column=name, values=[as_written(self.code)]),),
            plot=histogram(name, values, rows, code),
        )


@dataclass(frozen=True)
class MissingCodes:
    codes: tuple[MissingCode, ...]

    @classmethod
    @np.errstate(all="ignore")  # values near the ends of the float range overflow, and then match nothing
    def fit(cls, batch: Batch, rng: np.random.Generator) -> "MissingCodes":
        sample, codes = CellSample.of(batch, rng), []
        numbers = np.flatnonzero(sample.columns < len(batch.encoder.numbers.dense)).tolist()
        heaps = [(place, heap) for place in numbers for heap in find_heaps(sample.cells[:, place])]
        for place, heap in sorted(heaps, key=lambda each: not each[1].apart)[:MOST_TESTED]:
            # Measurements tend to be missing together, and one code must not vouch for another as genuine.
            alike = [other for other, each in heaps if each.apart and each.code == heap.code and other != place]
            if chance := _chance(batch, sample, heap, np.array([place, *alike])):
                column = sample.columns.item(place)
                ends = [each.code for at, each in heaps if at == place and each.apart]
                values = batch.x.dense[:, column]
                others = values[~np.isin(values, [*ends, heap.code])]
                least, most = float(np.nanmin(others)), float(np.nanmax(others))
                codes.append(MissingCode(column, heap.code, least, most, heap.apart, chance))
        return cls(tuple(codes))

    def score(self, batch: Batch) -> list[Evidence]:
        return [code.evidence(batch) for code in self.codes]


def _chance(batch: Batch, sample: CellSample, heap: Heap, places: Ints) -> float:
    """Rows with a code are drawn from all rows; rows with a true value are like those with the nearest values.

    The heap is in the first of `places`, and none of them is used as evidence.
    """
    values = sample.cells[:, places[0]]
    coded = values == heap.code
    chance = SURE if coded.mean() <= MOST_BROKEN else DISPUTED
    if heap.impossible:
        return chance
    present = ~coded & ~np.isnan(values)
    fits = sample.regression(sample.scores[:, places[:1]], present.astype(float), places)[1][:, 0]
    if not resembles(fits[coded], fits[present]):
        return 0
    fits = normal_score((np.sort(fits[present]).searchsorted(fits) + 0.5) / (present.sum() + 1))
    nearest = np.argsort(abs(values[present] - heap.code), kind="stable")[: 2 + int(NEAR_SHARE * present.sum())]
    centre, spread = fits[present][nearest].mean(), np.clip(fits[present][nearest].std(), NARROWEST, 1)
    by_row = (((fits[coded] - centre) / spread) ** 2 - fits[coded] ** 2) / 2 + np.log(spread)
    odds = np.minimum(by_row, MOST_ROW_ODDS).sum()
    if heap.implausible:
        believed = odds > -PRIOR_ODDS
    else:
        telling = abs(centre) > LEAST_TELLING or spread == NARROWEST
        signs = int(telling) + heap.apart + (coded.mean() <= MOST_DOUBTFUL)
        believed = signs >= 2 and coded.sum() >= FEWEST_DOUBTFUL and odds > PRIOR_ODDS
    rows = sample.rows[coded]
    if not believed or (context := Context(batch)).sets_apart(rows, *sample.columns[places]):
        return 0
    # Unlike 999, zero is often true, and a little doubt is enough to leave it as it is.
    if heap.code == 0 and (
        not heap.apart or odds < -ZERO_ODDS or coded.mean() > MOST_MISTAKEN or context.matters(rows)
    ):
        return DISPUTED
    return chance
