"""Levels of a category that are another level written differently, or that stand for no answer."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from chowline.core.matrix import Ints
from chowline.core.phrases import examples, quote
from chowline.detection.batch import Batch
from chowline.detection.cells.claims import APPLY, OFFER, Claim, Claims, as_offer
from chowline.detection.cells.context import LABEL, Context
from chowline.detection.cells.spelling import FEWEST_LETTERS, Speller, band_of, garbled, short_forms, squeezed
from chowline.encoding.category import Category
from chowline.encoding.text import Text
from chowline.tables.cells.column import Cells
from chowline.tables.cells.levels import MISSING, level_keys
from chowline_schemas.rules import Map, Missing

MOST_LEVELS = 5000
MOST_COLUMNS = 200
RARE_ROWS = 2
CLOSED_LEVELS = 30  # a column with no more has a closed list of answers
# In nats.
SLIP, RARER = -3.5, 2.5  # for a level one keystroke from another; and for each e-fold by which it is rarer
SUBGROUP = 7.0  # against merging levels whose rows differ elsewhere
STRAY = -5.0  # for a level outside a closed list; plus the log of how much rarer it is
SHORT = 1.0  # for an abbreviation, less the log of the levels that it might have fitted by chance

_BAND = re.compile(r"(?i)(\W*|under |over |less than |more than )\d")
_NO_ANSWER = re.compile(
    r"(please )?(select|choose)( one)?|unknown|unk|missing|undefined|unspecified|not (known|given|specified|stated|"
    r"available|provided|recorded)|no (data|answer)|prefer not to \w+|tb[acd]|x{3,}|[-–—_.?*]+"
)

Merge = tuple[str, str, float]  # a level, the one that it means, and the odds of that


@dataclass(frozen=True)
class Levels:
    """One column's levels, by their keys."""

    name: str
    rows: Counter[str]
    spellings: Mapping[str, str]
    cells: Cells
    keys: np.ndarray  # of its cells' values

    @classmethod
    def of(cls, name: str, batch: Batch, known: Mapping[str, int] = {}, most: int = MOST_LEVELS) -> "Levels | None":
        """`known` has the rows that each spelling had in training, for a batch of new rows."""
        if len((cells := batch.rows.levels(name)).values) > min(most, MOST_LEVELS):
            return None
        values, counts = [*known, *cells.values], [*known.values(), *cells.counts().tolist()]
        keys, rows, spellings = level_keys(values, counts), Counter[str](), dict[str, str]()
        for key, cell, held in sorted(zip(keys, values, counts, strict=True), key=lambda each: -each[2]):
            if key != MISSING and isinstance(cell, str):
                rows[key] += held
                spellings.setdefault(key, cell.strip())
        return cls(name, Counter(dict(rows.most_common())), spellings, cells, np.array(keys[len(known) :], object))

    def without(self, merges: Iterable[Merge]) -> "Levels":
        """Those that are not explained as another, or as no answer."""
        merged = {key for key, _, odds in merges if odds > OFFER}
        rows = Counter({key: n for key, n in self.rows.items() if key not in merged and not _NO_ANSWER.fullmatch(key)})
        return replace(self, rows=rows, spellings={key: self.spellings[key] for key in rows})

    def rows_of(self, key: str) -> Ints:
        return np.flatnonzero(self.cells.by_row(self.keys == key))


class Spellings(Claims):
    @staticmethod
    def search(batch: Batch, rng: np.random.Generator) -> Iterator[Claim]:
        names = [each.name for each in batch.encoder.features if isinstance(each, Category)][:MOST_COLUMNS]
        for name in [each.name for each in batch.encoder.features if isinstance(each, Text)][:MOST_COLUMNS]:
            if levels := Levels.of(name, batch, most=len(batch) // 2):  # products or places, read word by word
                yield from _merges(levels, [(key, level, 0.0) for key, level in _variants(levels).items()])
        for name in names + [batch.target] * (batch.classes is not None and batch.rows.has(batch.target)):
            if levels := Levels.of(name, batch):
                merges = [*_slips(levels, batch), *_garbles(levels, batch)]
                merges += _abbreviations(levels.without(merges))
                if name == batch.target:  # only a person may take a class away
                    merges = [(key, level, as_offer(odds)) for key, level, odds in merges]
                yield from (*_merges(levels, merges), *_no_answers(levels), *_as_dates(levels))
                yield from _strays(levels.without(merges))

    @classmethod
    def among(cls, batch: Batch, trained: Iterable[tuple[Category, Ints]]) -> "Spellings":
        """Slips in new rows, given how many training rows had each level, and then how many had none."""
        claims: list[Claim] = []
        for feature, sizes in trained:
            if sizes[-1] or all(feature.level_of(cell) >= 0 for cell in batch.rows.levels(feature.name).values):
                continue
            known = dict(zip(feature.spellings, sizes.tolist(), strict=False))
            if levels := Levels.of(feature.name, batch, known):
                new = [each for each in _slips(levels, batch) if feature.level_of(levels.spellings[each[0]]) < 0]
                claims += _merges(levels, new)
        return cls(tuple(claims))


def _variants(levels: Levels) -> dict[str, str]:
    first: dict[str, str] = {}
    return {key: level for key in levels.rows if (level := first.setdefault(squeezed(key), key)) != key}


def _slips(levels: Levels, batch: Batch) -> Iterator[Merge]:
    """A slip is rarer than its level. Among names and places, of which many are rare, some are near by chance."""
    rows, variants = levels.rows, _variants(levels)
    speller, others = Speller(key for key in rows if rows[key] > RARE_ROWS), [k for k in rows if k not in variants]
    near = {key: meant for key in others if (meant := speller.correct(key)) and 0 < rows[key] < rows[meant]}
    rare = [key for key in others if rows[key] <= RARE_ROWS]
    # Slips come from common levels, so rare ones that are a slip from each other show how close true names lie.
    names = [key for key in rare if key not in near] if near or variants else []
    crowding = np.log1p(sum(map(len, map(Speller(names).near, names))))
    for key, level in variants.items():
        # Kept case, an accent, or a mark in a short code or a rare name, can be all that tells two things apart.
        is_clear = sum(map(str.isalpha, key)) >= FEWEST_LETTERS and key.casefold() != level.casefold()
        is_sure = is_clear and (key + level).isascii() and rows[level] > RARE_ROWS
        yield key, level, (APPLY + RARER - crowding) * is_sure - _differ(levels, key, level, batch)
    habit = _habit(near, rare)
    for key, level in near.items():
        is_turned = sorted(key) == sorted(level)  # two letters that changed places seldom make another name
        rarer = min(np.log(rows[level] / rows[key]) + (rows[key] <= RARE_ROWS) + is_turned, 4)
        yield key, level, SLIP + RARER * rarer + habit - crowding - _differ(levels, key, level, batch)


def _garbles(levels: Levels, batch: Batch) -> Iterator[Merge]:
    rows = levels.rows if len(levels.rows) <= CLOSED_LEVELS else {}
    commoner = {key: [each for each in rows if rows[each] > rows[key] * np.exp(OFFER - STRAY)] for key in rows}
    near = {key: level for key in rows if (level := garbled(key, commoner[key]))}
    habit = _habit(near, [key for key in rows if commoner[key]])
    for key, level in near.items():
        yield key, level, as_offer(STRAY + np.log(rows[level] / rows[key]) + habit) - _differ(levels, key, level, batch)


def _habit(near: Mapping[str, str], rare: list[str]) -> float:
    """Against a mistake, where few of the `rare` levels are `near` another: the column has true rare ones."""
    return float(2 * np.log((sum(key in near for key in rare) + 1) / (len(rare) + 1)))


def _abbreviations(levels: Levels) -> Iterator[Merge]:
    """Two names for one thing often come from two sources, so their rows may well differ elsewhere."""
    rows = levels.rows
    for short, long, chance in short_forms(levels.spellings):
        rarer, commoner = sorted((short, long), key=rows.__getitem__)
        yield rarer, commoner, as_offer(SHORT - np.log(len(rows) * chance))


def _differ(levels: Levels, key: str, level: str, batch: Batch) -> float:
    """Mistakes strike at random, so a level whose rows differ elsewhere is one of its own."""
    if len(own := levels.rows_of(key)) <= RARE_ROWS or not len(usual := levels.rows_of(level)):
        return 0.0
    itself = [LABEL] if levels.name == batch.target else batch.encoder.places_of(levels.name)[:1]
    return SUBGROUP * Context(batch, among=usual).sets_apart(own, *itself)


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
                lambda subject, sure: f"Values of {subject} {'are misspelt' if sure else 'may be variants of others'}",
                "Each is one keystroke from a much commoner level, or differs only in its spaces and hyphens."
                if is_sure
                else "Each is nearly another level, or one is short for the other.",
                Map(column=levels.name, values=dict(pairs.items())),
                detail=": " + examples([f"{quote(written)} for {quote(meant)}" for written, meant in pairs.items()]),
                repaired="Each was read as the common spelling.",
            )


def _strays(levels: Levels) -> Iterator[Claim]:
    """True levels grow rare by degrees, and a list of more than two is likelier to have further ones."""
    rare = [levels.spellings[key] for key, rows in levels.rows.items() if rows <= RARE_ROWS]
    if 0 < len(rare) < len(levels.rows) - 1 and len(levels.rows) <= CLOSED_LEVELS:
        sizes = list(levels.rows.values())
        yield Claim(
            "broken_cell",
            "stray",
            levels.name,
            as_offer(STRAY + np.log(sizes[-len(rare) - 1] / sum(sizes[-len(rare) :])) + 2 - (len(sizes) - len(rare))),
            lambda subject, _: f"Values of {subject} are none of the usual ones",
            f"Each other value of {quote(levels.name)} is in {sizes[-len(rare) - 1]:,} rows or more.",
            Missing(column=levels.name, values=list(rare)),
            detail=f": {examples(list(map(quote, rare)))}",
        )


def _as_dates(levels: Levels) -> Iterator[Claim]:
    """A spreadsheet turns `4-5` into `04-May`, and leaves `>5` and `15-20` alone."""
    written = [levels.spellings[key] for key in levels.rows if not _NO_ANSWER.fullmatch(key)]
    bands = {each: band for each in written if (band := band_of(each))} if len(written) <= CLOSED_LEVELS else {}
    if bands and (others := [each for each in written if each not in bands]) and all(map(_BAND.match, others)):
        yield Claim(
            "misspelt_level",
            "dates",
            levels.name,
            0.0,
            lambda subject, _: f"A spreadsheet may have turned ranges in {subject} into dates",
            f"The column's other values are such as {examples(list(map(quote, others)))}.",
            Map(column=levels.name, values=dict(bands.items())),
            detail=": " + examples([f"{quote(date)} for {quote(band)}" for date, band in bands.items()]),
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
            kept="Kept as a level of its own, which the model can learn from.",
        )
