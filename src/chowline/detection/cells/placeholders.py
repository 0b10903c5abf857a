"""Numbers and dates that stand for "no value": codes such as 0, -1 and 999, and a mean that was filled in."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

from chowline.core.matrix import Ints
from chowline.core.phrases import figure, quote
from chowline.detection.batch import Batch
from chowline.detection.cells.claims import OFFER, Claim, Claims, as_offer
from chowline.detection.cells.context import LABEL, MOST_MISTAKEN, Context
from chowline.detection.cells.heaps import Heap, find_heaps, looks_like_code
from chowline.detection.cells.limits import as_written
from chowline.detection.cells.sample import FEWEST_VALUES, CellSample
from chowline.detection.cells.scores import normal_score
from chowline.detection.cells.wording import span
from chowline.tables.cells.dates import write_date
from chowline_schemas.rules import Missing

SURVEYED_ROWS = 10_000
# In nats. How much likelier a code is than a true heap to be zero, to look like a code, or to be the only negative:
ZERO, CODED, NEGATIVE = -2.5, 2.0, 3.0
RARE, RARE_SHARE = 1.0, 0.05  # for zeros in fewer rows than this: true heaps of them are mostly large
GAP = 8.0  # a true heap leaves a share g of the way empty with chance (1 - g) to this power
SUBGROUP = 0.25  # the share of a gap's evidence that is left if its rows differ in other columns
BEARING = 5.0  # against changing cells that bear on the label, where a mistake costs most
RIVAL = 2.5  # against a code, for each e-fold of the column's other heaps
COMMON = 6.0  # against a code, times the square of its share of the rows
OTHER_CELLS = 2.5  # the most that the rows' other cells can add, since the model of them is rough
REPEATING = 30.0  # against a fill, times the chance that two of the other cells are equal
FAR = 0.9  # a gap that leaves no doubt
MOST_TESTED = 24


class Placeholders(Claims):
    @staticmethod
    def search(batch: Batch, rng: np.random.Generator) -> Iterator[Claim]:
        dense, dates = batch.x.dense[:: 1 + len(batch) // SURVEYED_ROWS], set(batch.encoder.layout.dates)
        columns = [*range(len(batch.number_names)), *sorted(dates)]
        heaps = [(column, heap) for column in columns for heap in find_heaps(dense[:, column], column in dates)]
        codes = [(column, heap) for column, heap in heaps if looks_like_code(heap.value, column in dates)]
        sharing = Counter(heap.value for _, heap in codes if heap.gap > 1 / 3)
        weighed = [
            (_written_odds(heap) + np.log(max(sharing[heap.value], 1)) * (heap.gap > 0.1), column, heap)
            for column, heap in codes
        ]
        weighed = sorted(
            (each for each in weighed if each[0] + _gap_odds(each[2]) + OTHER_CELLS > OFFER),
            key=lambda each: each[2].gap,
        )
        if weighed:
            sample, context = CellSample.of(batch, rng), Context(batch)
        for at, (odds, column, heap) in enumerate(weighed):
            # Measurements tend to be missing together, and one code must not vouch for another as genuine.
            alike = [other for _, other, each in weighed if each.value == heap.value and each.gap and other != column]
            own = _rows_odds(batch, sample, context, heap, [column, *alike]) if at < MOST_TESTED else _gap_odds(heap)
            yield _code_claim(batch.encoder.name_of(column), heap, odds + own, column in dates)
        yield from _target_claims(batch)
        for column, heap in heaps:
            if column not in dates and not looks_like_code(heap.value):
                yield from _fill_claims(batch.encoder.name_of(column), heap)


def _written_odds(heap: Heap) -> float:
    form = (
        CODED + NEGATIVE * (heap.value < 0 <= heap.others[0])
        if not heap.is_zero
        else ZERO + RARE * (heap.share < RARE_SHARE)
    )
    return float(form - COMMON * heap.share**2 - RIVAL * np.log1p(heap.rivals))


def _gap_odds(heap: Heap) -> float:
    """A few levels can lie anywhere, and a true zero can lie any distance from a column's amounts."""
    odds = -GAP * np.log1p(-heap.gap)
    return float(min(odds, 2 * GAP) if not heap.is_zero else min(odds, GAP) * min(1, heap.levels / FEWEST_VALUES) ** 2)


def _rows_odds(batch: Batch, sample: CellSample, context: Context, heap: Heap, columns: list[int]) -> float:
    """The gap's evidence, and what the rest of the rows make of it. None of `columns` is used."""
    rows, gap = np.flatnonzero(batch.x.dense[:, columns[0]] == heap.value), _gap_odds(heap)
    places = np.array([at for column in columns for at in np.flatnonzero(sample.columns == column)], np.intp)
    by_rows = _at_random(sample, heap, places) if columns[0] in sample.columns else 0.0
    by_rows = by_rows if not heap.is_zero else min(by_rows, gap)  # true zeros, too, are unlike the smallest amounts
    if context.sets_apart(rows, *columns, LABEL):
        return SUBGROUP * gap + float(np.clip(by_rows, -OTHER_CELLS, 0))
    return gap + by_rows - min(BEARING, gap / 2) * context.matters(rows)


def _at_random(sample: CellSample, heap: Heap, places: Ints) -> float:
    """Rows with a code are drawn from all rows; rows with a true value are like those with the nearest values."""
    values = sample.cells[:, places[0]]
    coded = values == heap.value
    present = ~coded & ~np.isnan(values)
    if not present.any():
        return 0.0
    fits = sample.regression(sample.scores[:, places[:1]], present.astype(float), places)[1][:, 0]
    fits = normal_score((np.sort(fits[present]).searchsorted(fits) + 0.5) / (present.sum() + 1))
    near = fits[present][np.argsort(abs(values[present] - heap.value), kind="stable")[: 2 + present.sum() // 10]]
    spread = np.clip(near.std(), 0.6, 1)
    by_row = (((fits[coded] - near.mean()) / spread) ** 2 - fits[coded] ** 2) / 2 + np.log(spread)
    # Where the other columns say little of this one, many rows add up to no more than the model's own error.
    return float(
        np.clip(np.minimum(by_row, OTHER_CELLS).sum(), -2 * OTHER_CELLS, OTHER_CELLS)
        * min(1, near.mean() ** 2 + 2 * (1 - spread))
    )


def _target_claims(batch: Batch) -> Iterator[Claim]:
    """Amounts pile up at zero and at list prices, so only a code with nothing near it counts."""
    for name, values in batch.amounts():
        for heap in find_heaps(values, False) if name == batch.target else ():
            if heap.value and looks_like_code(heap.value) and (heap.gap > FAR or heap.value < 0 <= heap.others[0]):
                is_a_kind = Context(batch).sets_apart(np.flatnonzero(values == heap.value), LABEL)
                odds = _written_odds(heap) + _gap_odds(heap) * SUBGROUP**is_a_kind
                yield _code_claim(name, heap, as_offer(odds) if is_a_kind and heap.value > 0 else odds, False)
            elif not looks_like_code(heap.value):
                yield from _fill_claims(name, heap)


def _can_be_sure(heap: Heap) -> bool:
    """Not among the column's values, nor of one cell near them, nor of so many zeros that they may be a kind."""
    return heap.gap > (0 if heap.rows > 1 else FAR) and (not heap.is_zero or heap.share < MOST_MISTAKEN)


def _code_claim(name: str, heap: Heap, odds: float, is_date: bool) -> Claim:
    write = write_date if is_date else figure
    code, others = write(heap.value), span(heap.others[0], heap.others[-1], write)
    return Claim(
        "missing_code",
        repr(heap.value),
        name,
        odds if _can_be_sure(heap) else as_offer(odds),
        lambda subject, is_sure: f"{code} {'stands' if is_sure else 'may stand'} for a missing value of {subject}",
        f"Other rows of {quote(name)} are {others}, and "
        + (f"few come near {code}." if heap.gap else f"no value near {code} is nearly as common."),
        Missing(column=name, values=[code if is_date else as_written(heap.value)]),
        because=f", which looks like a code for missing; other rows are {others}",
    )


def _fill_claims(name: str, heap: Heap) -> Iterator[Claim]:
    """A fill lies at the others' mean or median, to within rounding and the error of a sample; or past them all."""
    others, value = heap.others, figure(heap.value)
    error = 3 * others.std() / len(others) ** 0.5 + 10.0 ** -len(value.partition(".")[2]) / 2
    repeats = np.sum((np.unique(others, return_counts=True)[1] / len(others)) ** 2)
    odds = ZERO - REPEATING * repeats - COMMON * heap.share - RIVAL * np.log1p(heap.rivals)
    claim = partial(Claim, "missing_code", column=name, rule=Missing(column=name, values=[as_written(heap.value)]))
    centres = {"mean": others.mean(), "median": np.median(others)}
    if centre := next((each for each, at in centres.items() if abs(heap.value - at) < error), None):
        off = abs(others - centres[centre])
        yield claim(
            centre,
            odds=as_offer(odds - np.log(np.mean(off <= max(error, off.min() * 2)))),
            says=lambda subject, _: f"Blanks in {subject} may have been filled with the {centre}",
            support=f"{value} is the {centre} of the other rows of {quote(name)}, and no value near it is as common.",
            detail=f", where it is {value}",
            because=f", the column's {centre}",
        )
    if not others[0] < heap.value < others[-1]:
        end, rest = "least" if heap.value < others[0] else "greatest", span(others[0], others[-1])
        yield claim(
            repr(heap.value),
            odds=as_offer(odds + np.log(heap.share / repeats) / 2),
            says=lambda subject, _: f"{value}, the {end} value of {subject}, may be a limit or a stand-in",
            support=f"Other rows of {quote(name)} are {rest}, and none near {value} is as common.",
            because=f", the column's {end} value",
        )
