"""Records that occur more often than chance allows, and copies whose labels conflict.

If the columns were independent, a record would have λ = n ∏ⱼ P(xⱼ) twins among n rows. A blank cell counts as P = 1,
since sharing a blank is no likeness. Columns are rarely independent, so repeats count as copies only when all of these
hold:

- there are five times more of them than the λ of all rows give;
- they are not outnumbered by rows that differ in a single cell;
- the repeated records are about as rare as any rows, since honest repeats pile up on the commonest patterns.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.core.phrases import count
from chowline.detection.batch import Batch
from chowline.detection.evidence import Evidence
from chowline.detection.rows.columns import plain_columns, target_is
from chowline.detection.rows.copy_labels import judge_copies
from chowline.detection.rows.near_copies import are_any_rows, find_near_copies
from chowline.detection.rows.records import Entries, places_in, rarities, repeated
from chowline.detection.rows.reentries import Reentries
from chowline.detection.rows.sample import Values, affordable_rows, some_of, with_labels

SEARCHED = 3  # times as many rows as other detectors search, since a near copy is found only along with its original
MOST_NEAR_COLUMNS = 128
MOST_RECORDS = 20_000  # that are judged, the most copied first
RARE = 0.05  # of a record's copies that chance may account for
MOST_HONEST_REPEATS = 0.5  # of the rows
OFTEN_DISAGREE = 0.2  # of the repeated records
FAR_BEYOND = 5.0  # times the repeats that chance would give

NO_HASHES: Ints = np.zeros(0, np.uint64)


@dataclass(frozen=True)
class SuspectCopies:
    """The entries that were judged, in the order of `keys`: each the hash of a record with a label."""

    keys: Ints
    copies: Ints
    suspicion: Floats
    rivals: Floats
    disputed: Mask


@dataclass(frozen=True)
class Copies:
    """Holds hashes, and no cell of any record."""

    are_copies: bool = False  # whether this table's rows do not honestly repeat
    by_chance: Ints = field(default_factory=NO_HASHES.copy)  # the records that do even so
    variants: Ints = field(default_factory=NO_HASHES.copy)  # near copies, each of the record in `originals`
    originals: Ints = field(default_factory=NO_HASHES.copy)
    suspects: SuspectCopies | None = None
    reentries: Reentries = field(default_factory=Reentries)

    @classmethod
    def fit(cls, batch: Batch, rng: np.random.Generator) -> "Copies":
        copies = cls._of_whole_records(batch, rng)
        rows = some_of(np.arange(len(batch)), affordable_rows(batch.x), rng)
        return replace(copies, reentries=Reentries.fit(batch, rows))

    def score(self, batch: Batch) -> list[Evidence]:
        evidence, named = self._evidence(batch), np.zeros(len(batch), bool)
        for each in evidence:
            named[each.rows] = True
        return evidence + self.reentries.score(batch, named)

    @classmethod
    def _of_whole_records(cls, batch: Batch, rng: np.random.Generator) -> "Copies":
        hashes = batch.x.row_hashes()
        columns = plain_columns(batch)
        is_searched = len(batch.encoder.columns) == len(columns) <= MOST_NEAR_COLUMNS
        rows = some_of(np.arange(len(batch)), (SEARCHED if is_searched else 1) * affordable_rows(batch.x), rng)
        distinct, firsts = np.unique(hashes[rows], return_index=True)
        originals, merely_alike = distinct, 0
        if is_searched:
            likeness = find_near_copies(Values.of(columns, batch.x[rows[firsts]]), batch.y[rows[firsts]])
            originals, merely_alike = distinct[likeness.originals], likeness.merely_alike
        near = cls(variants=distinct[originals != distinct], originals=originals[originals != distinct])
        records = near._records(hashes)
        if not len((entries := Entries.of(records, batch.y)).row):
            return cls()

        repeats = entries.sizes.sum() - len(entries.leading)
        entries = entries.of_records(np.argsort(np.argsort(-entries.sizes, kind="stable")) < MOST_RECORDS)
        rarity, usual_rarity = rarities(batch, columns, rows, entries.row[entries.leading], entries.sizes)
        twins, usual_twins = len(batch) * np.exp(-rarity), len(batch) * np.exp(-usual_rarity)
        rare = twins < RARE * (entries.sizes - 1) ** 2 / np.maximum(entries.sizes - 2, 1)
        seen = np.isin(records[entries.row[entries.leading[rare]]], records[rows[repeated(records[rows])]]).sum()
        expected = -np.expm1(-usual_twins / 2).mean() * len(batch)
        are_copies = bool(repeats > FAR_BEYOND * expected and seen >= merely_alike / 2)
        are_copies = are_copies and are_any_rows(rarity, usual_rarity)
        by_chance = np.sort(records[entries.row[entries.leading[~rare]]]) if are_copies else NO_HASHES
        # Where most rows honestly repeat, the columns are too coarse for independence to say which records are rare.
        # Where they often disagree too, each is an observation of its own.
        is_honest = not are_copies or np.mean(np.bincount(entries.record) > 1) > OFTEN_DISAGREE
        if not rare.any() or (is_honest and repeats > MOST_HONEST_REPEATS * len(batch)):
            return cls()

        entries = entries.of_records(rare)
        _, once, times = np.unique(with_labels(records[rows], batch.y[rows]), return_index=True, return_counts=True)
        others = rows[np.sort(once)]
        usual_copies = float(np.median(times)) if len(rows) == len(batch) else len(batch) / (len(batch) - repeats)
        verdicts = judge_copies(batch, entries, others, usual_copies, are_copies, rng)
        # Rows that draw their own labels, in a table where others are much alike, are different things.
        are_copies = are_copies and not (verdicts.own_labels and merely_alike > RARE * seen)
        judged = entries.row[verdicts.entries]
        keys = with_labels(records[judged], batch.y[judged])
        order = np.argsort(keys)
        suspects = SuspectCopies(
            keys[order],
            entries.copies[verdicts.entries][order],
            verdicts.suspicion[order],
            verdicts.rivals[order],
            verdicts.disputed[order] & are_copies,
        )
        return cls(are_copies, by_chance, near.variants, near.originals, suspects)

    def _evidence(self, batch: Batch) -> list[Evidence]:
        if (suspects := self.suspects) is None or not (self.are_copies or len(suspects.keys)):
            return []
        hashes = batch.x.row_hashes()
        records = self._records(hashes)
        keys = with_labels(records, batch.y)
        places = places_in(suspects.keys, keys)
        rows = np.flatnonzero(places >= 0)
        places, doubts = places[rows], np.zeros(len(batch))
        doubts[rows] = suspects.suspicion[places]
        wrong, alone = doubts[rows] > 0.5, np.isnan(suspects.rivals[places])
        kinds = (wrong & ~alone, wrong & alone, suspects.disputed[places])
        evidence = [_of_labels(batch, suspects, rows[each], places[each]) for each in kinds if each.any()]

        again = repeated(keys) if self.are_copies else np.arange(0)
        again = np.delete(again, np.unique(keys[again], return_index=True)[1])
        again = again[~np.isin(again, rows[np.any(kinds, axis=0)]) & (places_in(self.by_chance, records[again]) < 0)]
        harmless = _harmless(again, len(np.unique(records[again])), records[again] != hashes[again])
        return [*evidence, replace(harmless, doubts=doubts * (doubts <= 0.5))] if len(again) or len(rows) else []

    def _records(self, hashes: Ints) -> Ints:
        """A hash for each row that its near copies share."""
        if not len(self.variants):
            return hashes
        places = places_in(self.variants, hashes)
        return np.where(places >= 0, self.originals[places], hashes)


def _of_labels(batch: Batch, suspects: SuspectCopies, rows: Ints, places: Ints) -> Evidence:
    """About rows that are all wrong against a twin, all wrong with none, or all in conflicts that nothing settles."""
    suspicion, rivals, distinct = suspects.suspicion[places], suspects.rivals[places], np.unique(places)
    wrong, alone = suspicion[0] > 0.5, np.isnan(rivals[0])
    said = {at: _reason(batch, int(suspects.copies[at]), float(suspects.rivals[at])) for at in distinct.tolist()}
    size, records = f"{count(len(rows), 'row')} repeat{'s' * (len(rows) == 1)}", count(len(distinct), "record")
    if alone:
        text = f"{size} {records} whose label the other rows speak against."
    elif wrong:
        text = f"{size} {records} that the table also holds with a likelier label."
    else:
        text = f"{size} another row's cells with a different label, and nothing shows which is right."
    most = int(suspects.copies[distinct].max())
    often = f", and one occurs {most:,} times with the same label" if most > 1 else ""
    return Evidence(
        kind="copies" if alone else "conflicting_copies",
        key="wrong" if wrong else "undecided",
        columns=(),
        treatment="set_aside" if wrong else "disputed",
        rows=rows,
        suspicion=suspicion,
        text=text,
        action="These rows were set aside." if wrong else "Kept, with both labels.",
        support=f"Chance would hardly repeat these records{often}. "
        "Their labels were weighed by a model of the other rows, with each record counted once.",
        reasons=[said[place] for place in places.tolist()],
        suggested=np.where(suspicion > 0.5, rivals, np.nan),
    )


def _reason(batch: Batch, copies: int, rival: float) -> str:
    this = f"One of {copies:,} copies of a record" if copies > 1 else "A record"
    if np.isnan(rival):
        return f"{this} whose label the other rows speak against"
    return f"{this} that also occurs where {target_is(batch, rival)}"


def _harmless(rows: Ints, records: int, changed: Mask) -> Evidence:
    nearly = ", exactly or but for a cell or two" if changed.any() else " in every column"
    return Evidence(
        kind="copies",
        key="harmless",
        columns=(),
        treatment="noted",
        rows=rows,
        suspicion=np.zeros(len(rows)),
        text=f"{count(len(rows), 'row')} repeat{'s' * (len(rows) == 1)} an earlier row{nearly}.",
        action="Kept, so each record counts as often as it occurs.",
        support=f"They are copies of {count(records, 'record')}. Such varied rows would hardly repeat by chance.",
        reasons="Repeats an earlier row",
    )
