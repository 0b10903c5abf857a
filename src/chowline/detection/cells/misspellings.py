"""A rare level of a category that is one slip of the keyboard from a common one."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chowline.core.matrix import Ints
from chowline.core.phrases import count, quote
from chowline.detection.batch import Batch
from chowline.detection.cells.context import Context
from chowline.detection.cells.spelling import Speller, has_words
from chowline.detection.evidence import Evidence, Repair
from chowline.encoding.category import Category
from chowline.tables.cells.column import Cells
from chowline.tables.cells.levels import MISSING, LevelFinder, level_keys
from chowline_schemas.rules import Map

COMMON_ROWS = 10
LEAST_RATIO = 8  # of a level's rows to those of its misspelling
MOST_LEVELS = 2000
MOST_COLUMNS = 200
LEAST_SLIPS = 1 / 3  # of a column's rarest levels; among names and places, a few are near a common one by chance
RARE_ROWS = 2
EXAMPLES = 3
SUSPICION = 0.95


@dataclass(frozen=True)
class Vocabulary:
    """Of a column that has a fixed set of levels."""

    name: str
    common: tuple[str, ...]  # keys
    spellings: tuple[str, ...]  # of those
    genuine: tuple[str, ...]  # keys that are near a common one, and are levels of their own

    @classmethod
    def fit(cls, batch: Batch, feature: Category, cells: Cells) -> "Vocabulary | None":
        if len(cells.values) > MOST_LEVELS:
            return None
        counts, rows = cells.counts().tolist(), Counter[str]()
        keys = level_keys(cells.values, counts)
        for key, held in zip(keys, counts, strict=True):
            rows[key] += held
        del rows[MISSING]
        spelling = dict(zip(feature.keys, feature.spellings, strict=True))
        common = [key for key in spelling if rows[key] >= COMMON_ROWS]
        if not common:
            return None
        speller = Speller(common)
        near = {key: level for key in rows if (level := speller.correct(key))}
        slips = [key for key, level in near.items() if LEAST_RATIO * rows[key] <= rows[level]]
        # Mistakes strike at random, so a level whose rows differ elsewhere is one of its own.
        for key in [key for key in slips if rows[key] >= COMMON_ROWS]:
            own, usual = (np.flatnonzero(cells.by_row(np.array(keys) == each)) for each in (key, near[key]))
            if Context(batch, among=usual).sets_apart(own, *batch.encoded(feature.name)[:1]):
                slips.remove(key)
        if len(slips) < LEAST_SLIPS * sum(held <= RARE_ROWS for held in rows.values()):
            return None
        common = [key for key in common if key not in slips]
        return cls(
            feature.name, tuple(common), tuple(spelling[key] for key in common), tuple(sorted(near.keys() - slips))
        )

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self.common)

    @cached_property
    def _finder(self) -> LevelFinder:
        return LevelFinder(self.common + self.genuine)

    @cached_property
    def _spelling(self) -> dict[str, str]:
        return dict(zip(self.common, self.spellings, strict=True))

    def _corrected(self, cell: object) -> str | None:
        key = self._finder.key(cell)
        level = None if key in self._spelling or key in self.genuine else self._speller.correct(key)
        return None if level is None else self._spelling[level]

    def evidence(self, cells: Cells) -> Evidence | None:
        meant = {at: level for at, cell in enumerate(cells.values) if (level := self._corrected(cell))}
        if not meant:
            return None
        index = cells.by_row(np.arange(len(cells.values)))
        (rows,) = np.isin(index, list(meant)).nonzero()
        pairs = {at: (quote(cells.values[at]), quote(level)) for at, level in meant.items()}
        reasons = {at: f"{quote(self.name)} is {typed}: likely {right}" for at, (typed, right) in pairs.items()}
        examples = list(dict.fromkeys(f"{typed} for {right}" for typed, right in pairs.values()))
        some = ", ".join(examples[:EXAMPLES]) + f" and {len(examples) - EXAMPLES:,} more" * (len(examples) > EXAMPLES)
        return Evidence(
            kind="misspelt_level",
            key="misspelt",
            columns=(self.name,),
            treatment="repaired",
            rows=rows,
            suspicion=np.full(len(rows), SUSPICION),
            text=f"{quote(self.name)} is misspelt in {count(len(rows), 'row')}: {some}.",
            action="Each was read as the common spelling.",
            support=f"Each is one keystroke from just one level, which is at least {LEAST_RATIO} times as common.",
            reasons=[reasons[at] for at in index[rows].tolist()],
            repairs=(Repair(self.name, [meant[at] for at in index[rows].tolist()]),),
            rules=(
                Map(column=self.name, values={str(cells.values[at]).strip(): level for at, level in meant.items()}),
            ),
        )


@dataclass(frozen=True)
class Misspellings:
    vocabularies: tuple[Vocabulary, ...]

    @classmethod
    def fit(cls, batch: Batch, rng: np.random.Generator) -> "Misspellings":
        features = [each for each in batch.encoder.features if isinstance(each, Category) and has_words(each.keys)]
        found = (Vocabulary.fit(batch, each, batch.rows.levels(each.name)) for each in features[:MOST_COLUMNS])
        return cls(tuple(filter(None, found)))

    @classmethod
    def among(cls, levels: Iterable[tuple[Category, Ints]]) -> "Misspellings":
        """For new rows, given how many training rows had each of a category's levels, and then how many had none."""
        found = []
        for feature, sizes in levels:
            common = [at for at, key in enumerate(feature.keys) if key != MISSING and sizes[at] >= COMMON_ROWS]
            if common and has_words(feature.keys) and not (sizes[-1] or np.isin(sizes[:-1], (1, RARE_ROWS)).any()):
                keys, spellings = (tuple(each[at] for at in common) for each in (feature.keys, feature.spellings))
                found.append(Vocabulary(feature.name, keys, spellings, tuple(set(feature.keys) - set(keys))))
        return cls(tuple(found))

    def score(self, batch: Batch) -> list[Evidence]:
        return list(filter(None, (each.evidence(batch.rows.levels(each.name)) for each in self.vocabularies)))
