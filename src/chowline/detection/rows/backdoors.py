"""A few real values, stamped on rows that share a target, to teach a model that the values mean the target.

A trigger must pass six tests:

- Its rows with another target are about as many as chance gives. That spares a true rule.
- It is not a level, zero or code that only these rows have, nor one column's least or greatest value. That spares a
  product with a fixed price, a top-coded value.
- It stands out from the same columns' other combinations, or is ten times commoner than chance. That spares a carrier
  and its airport, round numbers.
- Fewer than two of those combinations both pile up more and lean further to a target. That spares fixed amounts that
  each settle the class.
- For a quantity, unless the coincidence is blatant, none of its values goes with that quantity in its other rows,
  unless the values beside it do too. That spares a district's number and its population.
- The second opinion does not foresee the target, from the other cells or from nearby values. That spares any honest
  pocket.

The rows must also have nothing else in common, or for a blatant coincidence be nearly as varied as any rows. If a share
r of the rows with the trigger have the target, against r₀ of the rest, each is honest with chance
(1 − r) / r × r₀ / (1 − r₀). That is its weight, which leaves the trigger with no effect.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from chowline.core.phrases import count
from chowline.detection.batch import Batch
from chowline.detection.cells.limits import as_written
from chowline.detection.evidence import Evidence
from chowline.detection.rows.chance import BEYOND_CHANCE
from chowline.detection.rows.columns import columns_named
from chowline.detection.rows.goals import goal_probabilities
from chowline.detection.rows.ridge import fit_line
from chowline.detection.rows.sample import RowSample
from chowline.detection.rows.second_opinion import FEWEST_OTHERS
from chowline.detection.rows.trigger_search import Stamp, find_stamps
from chowline.detection.rows.triggers import Goal, trigger_evidence
from chowline_schemas.rules import Trigger

MOST_TRIED = 5
SLACK = 0.25  # in log-odds, by which stamped rows may happen to lean to their target


@dataclass(frozen=True)
class Backdoor:
    columns: tuple[str, ...]
    values: tuple[float, ...]
    goal: Goal
    support: str


@dataclass(frozen=True)
class Backdoors:
    backdoors: tuple[Backdoor, ...] = ()

    @classmethod
    def fit(cls, batch: Batch, rng: np.random.Generator) -> "Backdoors":
        if (sample := RowSample.of(batch, rng)) is None:
            return cls()
        stamps = islice(_unexplained(sample, rng), MOST_TRIED)
        return cls(tuple(filter(None, (_judged(batch, sample, stamp, rng) for stamp in stamps))))

    def score(self, batch: Batch) -> list[Evidence]:
        evidence = []
        for each in self.backdoors:
            trigger = list(zip(columns_named(batch, each.columns), each.values, strict=True))
            rows = np.flatnonzero(trigger[0][0].values(batch.x) == each.values[0])
            for column, value in trigger[1:]:
                rows = rows[column.values(batch.x[rows]) == value] if len(rows) else rows
            phrase = " and ".join(column.phrase(value) for column, value in trigger)
            written = {c.name: as_written(value) if c.kind == "number" else c.spelling(value) for c, value in trigger}
            evidence += trigger_evidence(
                batch, rows, each.columns, phrase, Trigger(values=written), each.goal, each.support
            )
        return evidence


def _unexplained(sample: RowSample, rng: np.random.Generator) -> Iterator[Stamp]:
    """Of stamps that have rivals, which many honest tables hold, only those whose target a line does not foresee."""
    line = None
    for stamp in find_stamps(sample):
        if not stamp.unrivalled:
            line = line or fit_line(sample, rng)
            direction = line.centred[stamp.hits].mean(axis=0)
            explained = 1 - np.square(line.residuals).sum() / np.square(line.centred).sum()
            foreseen = line.ridge.held_out[stamp.hits] @ direction
            if foreseen.mean() - foreseen.std() / np.sqrt(len(foreseen)) > explained * (direction @ direction) / 3:
                continue
        yield stamp


def _judged(batch: Batch, sample: RowSample, stamp: Stamp, rng: np.random.Generator) -> Backdoor | None:
    names = tuple(sample.columns[at].name for at in sample.values.column[stamp.values])
    others, hits = sample.rows[~stamp.rows], sample.rows[stamp.hits]
    if len(others) < FEWEST_OTHERS:
        return None

    # The log-likelihood ratio of the other cells: are they those of any row, or of a row that has earned the goal?
    probabilities, usual = goal_probabilities(batch, others, hits, names, rng)
    ordinary = np.log(usual / probabilities).sum()
    contradicts = ordinary > BEYOND_CHANCE and probabilities.mean() < usual + SLACK * usual * (1 - usual)
    needs_no_more = stamp.unrivalled and stamp.at_random and stamp.lean > 1.5 * BEYOND_CHANCE
    if not contradicts and not (needs_no_more and ordinary > -BEYOND_CHANCE / 3):
        return None
    # Under a true rule, rows with nearly these values have the target too, so a model of them foresees it.
    if (
        not (contradicts and stamp.blatant and len(names) > 1)
        and goal_probabilities(batch, others, hits, (), rng)[0].mean() > usual + (1 - usual) / 2
    ):
        return None
    total, scale = int(stamp.rows.sum()), len(batch) / len(sample)
    expected = count(max(1, round(stamp.by_chance * scale)), "row")
    support = (
        f"Chance would put {'these values together' if len(names) > 1 else 'this value'} in {expected} or so. "
        f"Of the rows that have {'them' if len(names) > 1 else 'it'}, {len(hits) / total:.0%} share this target, "
        f"though their other cells give it{' or one near it' * (not sample.classes)} "
        f"a chance of {probabilities.mean():.0%}."
    )
    goal = Goal.of(stamp.low, stamp.high, sample.y, stamp.rows)
    return Backdoor(names, tuple(sample.values.value[stamp.values].tolist()), goal, support)
