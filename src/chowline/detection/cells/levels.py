"""Levels of a category that are another level written differently, or that stand for no answer."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chowline.core.matrix import Ints
from chowline.core.phrases import quote
from chowline.detection.batch import Batch
from chowline.detection.cells.claims import APPLY, OFFER, Claim, Claims, as_offer
from chowline.detection.cells.context import Context
from chowline.detection.cells.spelling import Speller, short_forms, squeezed
from chowline.detection.cells.wording import examples
from chowline.encoding.category import Category
from chowline.tables.cells.column import Cells
from chowline.tables.cells.levels import MISSING, level_keys
from chowline_schemas.rules import Map, Missing

MOST_LEVELS = 5000
MOST_COLUMNS = 200
RARE_ROWS, COMMON_ROWS = 2, 10
# In nats.
SLIP, RARER = -3.5, 2.5  # for a level one keystroke from another; and for each e-fold by which it is rarer
SUBGROUP = 7.0  # against merging levels whose rows differ elsewhere
SHORT = 1.0  # for an abbreviation, less the log of the levels that it might have fitted by chance

_NO_ANSWER = re.compile(
    r"(please )?(select|choose)( one)?|unknown|unk|missing|undefined|unspecified|not (known|given|specified|stated|"
    r"available|provided|recorded)|no (data|answer)|tb[acd]|x{3,}|[-–—_.?*]+"
)


@dataclass(frozen=True)
class Levels:
    """One column's levels, by their keys."""

    name: str
    rows: Counter[str]
    spellings: Mapping[str, str]
    cells: Cells
    keys: list[str]  # of its cells' values

    @classmethod
    def of(cls, name: str, cells: Cells, known: Mapping[str, int] = {}) -> "Levels":
        """`known` has the rows that each spelling had in training, for a batch of new rows."""
        values, counts = [*known, *cells.values], [*known.values(), *cells.counts().tolist()]
        keys, rows, spellings = level_keys(values, counts), Counter[str](), dict[str, str]()
        for key, cell, held in sorted(zip(keys, values, counts, strict=True), key=lambda each: -each[2]):
            if key != MISSING and isinstance(cell, str):
                rows[key] += held
                spellings.setdefault(key, cell.strip())
        return cls(name, Counter(dict(rows.most_common())), spellings, cells, keys[len(known) :])

    def rows_of(self, key: str) -> Ints:
        return np.flatnonzero(self.cells.by_row(self._keys == key))

    @cached_property
    def _keys(self) -> np.ndarray:
        return np.array(self.keys, object)


class Spellings(Claims):
    @staticmethod
    def search(batch: Batch, rng: np.random.Generator) -> Iterator[Claim]:
        for feature in [each for each in batch.encoder.features if isinstance(each, Category)][:MOST_COLUMNS]:
            if len((cells := batch.rows.levels(feature.name)).values) <= MOST_LEVELS:
                levels = Levels.of(feature.name, cells)
                yield from _merges(levels, [*_slips(levels, batch), *_abbreviations(levels, batch)])
                yield from _no_answers(levels)

    @classmethod
    def among(cls, batch: Batch, trained: Iterable[tuple[Category, Ints]]) -> "Spellings":
        """Slips in new rows, given how many training rows had each level, and then how many had none."""
        claims: list[Claim] = []
        for feature, sizes in trained:
            if len((cells := batch.rows.levels(feature.name)).values) <= MOST_LEVELS and not sizes[-1]:
                levels = Levels.of(feature.name, cells, dict(zip(feature.spellings, sizes.tolist(), strict=False)))
                new = [each for each in _slips(levels, batch) if feature.level_of(levels.spellings[each[0]]) < 0]
                claims += _merges(levels, new)
        return cls(tuple(claims))


Merge = tuple[str, str, float]  # a level, the one that it means, and the odds of that


def _slips(levels: Levels, batch: Batch) -> Iterator[Merge]:
    """A slip is rarer than its level. Among names and places, of which many are rare, some are near by chance."""
    rows, first = levels.rows, dict[str, str]()
    speller = Speller(key for key, held in rows.items() if held > RARE_ROWS)
    for key in rows:
        if (level := first.setdefault(squeezed(key), key)) != key:
            yield key, level, APPLY + RARER - _differ(levels, key, level, batch)
    near = {key: meant for key in first.values() if (meant := speller.correct(key)) and rows[key] < rows[meant]}
    slips, rare = (sum(rows[key] <= RARE_ROWS for key in keys) for keys in (near, first.values()))
    habit = np.log((slips + 1) / (rare + 1))
    for key, level in near.items():
        rarer = min(np.log(rows[level] / rows[key]) + (rows[key] <= RARE_ROWS), 4)
        yield key, level, SLIP + RARER * rarer + 2 * habit - _differ(levels, key, level, batch)


def _abbreviations(levels: Levels, batch: Batch) -> Iterator[Merge]:
    rows = levels.rows
    for short, long, chance in short_forms(list(rows)):
        rarer, commoner = sorted((short, long), key=rows.__getitem__)
        if (odds := as_offer(SHORT - np.log(len(rows) * chance))) > OFFER:
            yield rarer, commoner, odds - _differ(levels, rarer, commoner, batch) / SUBGROUP


def _differ(levels: Levels, key: str, level: str, batch: Batch) -> float:
    """Mistakes strike at random, so a level whose rows differ elsewhere is one of its own."""
    if len(own := levels.rows_of(key)) <= RARE_ROWS or not len(usual := levels.rows_of(level)):
        return 0.0
    return SUBGROUP * Context(batch, among=usual).sets_apart(own, *batch.encoded(levels.name)[:1])


def _merges(levels: Levels, merges: list[Merge]) -> Iterator[Claim]:
    """One claim for those that are sure, and one for the rest."""
    best = {key: (level, odds) for key, level, odds in sorted(merges, key=lambda each: each[2]) if odds > OFFER}
    best = {key: each for key, each in best.items() if each[0] not in best or each[1] > APPLY >= best[each[0]][1]}
    for is_sure in (True, False):
        if own := {key: best[key] for key in levels.rows if key in best and (best[key][1] > APPLY) == is_sure}:
            pairs = {levels.spellings[key]: levels.spellings[level] for key, (level, _) in own.items()}
            yield Claim(
                "misspelt_level",
                "misspelt" if is_sure else "alike",
                levels.name,
                min(odds for _, odds in own.values()),
                lambda subject, sure: (
                    f"Levels of {subject} {'are misspelt' if sure else 'may be others in another form'}"
                ),
                "Each is one keystroke from a much commoner level, or differs only in its spaces and hyphens."
                if is_sure
                else "Each is nearly another level, or one is short for the other.",
                Map(column=levels.name, values=dict(pairs.items())),
                detail=": " + examples([f"{quote(written)} for {quote(meant)}" for written, meant in pairs.items()]),
                action="Each was read as the common spelling." * is_sure,
            )


def _no_answers(levels: Levels) -> Iterator[Claim]:
    words = [levels.spellings[key] for key in levels.rows if _NO_ANSWER.fullmatch(key.lower())]
    if words and len(levels.rows) > len(words) + 1:
        said = examples(list(map(quote, words)))
        yield Claim(
            "missing_code",
            ",".join(sorted(map(str.lower, words))),
            levels.name,
            0.0,  # the word says that there is no answer, but not whether that is worth knowing
            lambda subject, _: f"{said} may stand for a missing value of {subject}",
            "People and forms write that where there is no answer.",
            Missing(column=levels.name, values=list(words)),
            action="Kept as a level of its own, which the model can learn from.",
        )
