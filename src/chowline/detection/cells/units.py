"""Cells in another unit, or with a slipped decimal point: some rows of a column are a common factor too large."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints
from chowline.core.phrases import count, figure, quote, roughly
from chowline.detection.batch import Batch
from chowline.detection.cells.conversions import describe
from chowline.detection.cells.limits import round_between
from chowline.detection.cells.mixture import Mixture
from chowline.detection.cells.sample import CellSample
from chowline.detection.cells.unit_search import find_candidates
from chowline.detection.cells.wording import column_name, histogram, span
from chowline.detection.evidence import Evidence, Repair
from chowline_schemas.rules import Scale

MOST_TRIED = 6
FEWEST_ROWS = 4
REROUNDED, REROUNDED_IF_TRACED = 0.5, 0.98
USUAL = 0.05, 0.95
DISPUTED_CHANCE = 0.45
LEAST_GAP, ROOM = 1.25, 4.0  # as ratios: between the two units, and past the usual values in the wrong one


@dataclass(frozen=True)
class WrongUnit:
    mixture: Mixture
    traced: bool  # found in the repeated values, and not as a second mode
    certain: bool  # otherwise the factor is no known one, or a genuine second kind of row would look the same
    low: float  # most right values lie from here
    high: float

    def evidence(self, batch: Batch, posteriors: Floats) -> Evidence:
        mixture = self.mixture
        factor, name = mixture.factor, column_name(batch, mixture.columns.item())
        (rows,) = (posteriors > 0.5).nonzero()
        values = batch.x.dense[:, mixture.columns.item()]
        repaired = _rounded(values[rows] / factor, mixture.step)
        rules = self._rules(name, values, rows)
        size = f"{roughly(max(factor, 1 / factor))} times too {'large' if factor > 1 else 'small'}"
        undone = f"{'divided' if factor > 1 else 'multiplied'} by {roughly(max(factor, 1 / factor))}"
        cause, verb = describe(factor), "is" if self.certain else "may be"
        posteriors *= 1 if self.certain else DISPUTED_CHANCE
        return Evidence(
            kind="wrong_unit",
            key=f"{factor:.4g}" if cause else "larger" if factor > 1 else "smaller",
            columns=(name,),
            treatment="repaired" if self.certain else "disputed",
            rows=rows,
            suspicion=posteriors[rows],
            text=f"{quote(name)} {verb} {size} in {count(len(rows), 'row')}{f', as with {cause}' if cause else ''}.",
            action=f"Those cells were {undone}." if self.certain else "Kept, since such rows could be genuine.",
            support=f"Most other rows are {span(self.low, self.high, roughly)}. Once {undone}, these cells "
            + (
                "land on the column's usual values far more often than chance allows."
                if self.traced
                else "are spread like the others. As written they form a second peak that no other column explains."
            ),
            reasons=[
                f"{quote(name)} is {figure(value)}, which looks {size}: likely {figure(right)}"
                for value, right in zip(values[rows].tolist(), repaired.tolist(), strict=True)
            ],
            repairs=(Repair(name, repaired),),
            rules=rules,
            doubts=posteriors,
            plot=histogram(name, values, rows, size),
        )

    def _rules(self, name: str, values: Floats, rows: Ints) -> tuple[Scale, ...]:
        """A range tells the two units apart only if a gap lies between them."""
        if not len(rows) or values[rows].min() <= 0:
            return ()
        factor, right = self.mixture.factor, np.delete(values, rows)
        least, most = float(values[rows].min()), float(values[rows].max())
        below, above = float(right[right < least].max(initial=0)), float(right[right > most].min(initial=np.inf))
        if least < LEAST_GAP * below or above < LEAST_GAP * most:
            return ()
        low = round_between(max(below, min(least, self.low * factor) / ROOM), least)
        high = round_between(most, min(above, max(most, self.high * factor) * ROOM))
        undoing = float(f"{1 / factor:.12g}")
        return (Scale(column=name, factor=undoing, min=low, max=high, decimals=_decimals(self.mixture.step)),)


@dataclass(frozen=True)
class Units:
    faults: tuple[WrongUnit, ...]

    @classmethod
    @np.errstate(all="ignore")  # values near the ends of the float range overflow, and then match nothing
    def fit(cls, batch: Batch, rng: np.random.Generator) -> "Units":
        sample, faults = CellSample.of(batch, rng), []
        tried: set[tuple[int, int]] = set()
        # A wrong cell makes the columns that it predicts look wrong too, so each repair is followed by a new search.
        while len(tried) < MOST_TRIED:
            found = next((each for each in find_candidates(batch, sample, rng) if each.key not in tried), None)
            if found is None:
                break
            tried.add(found.key)
            places = np.array([found.place])
            rerounded = REROUNDED_IF_TRACED if found.traced else REROUNDED
            mixture, ratios = Mixture.fit(sample, places, found.start, found.factor, rerounded)
            wrong = mixture.posterior(ratios) > 0.5
            if wrong.sum() >= FEWEST_ROWS:
                faults.append((found, mixture))
                sample = sample.with_cells(wrong, places, mixture.restored(sample.cells[np.ix_(wrong, places)]))
        return cls(
            tuple(
                WrongUnit(
                    mixture,
                    found.traced,
                    found.certain and bool(describe(mixture.factor)),
                    *_usual(sample.cells[:, found.place]),
                )
                for found, mixture in faults
            )
        )

    @np.errstate(all="ignore")
    def score(self, batch: Batch) -> list[Evidence]:
        found: list[Evidence] = []
        for fault in self.faults:
            posteriors, name = fault.mixture.posteriors(batch), column_name(batch, fault.mixture.columns.item())
            for earlier in found:
                posteriors[earlier.rows] *= earlier.columns != (name,)  # a cell is converted once
            found.append(fault.evidence(batch, posteriors))
        return found


def _usual(values: Floats) -> list[float]:
    return list(np.nanquantile(values, USUAL, method="nearest").tolist())


def _decimals(step: float) -> int | None:
    return max(0, int(np.ceil(-np.log10(step) - 1e-6))) if step > 1e-12 else None


def _rounded(values: Floats, step: float) -> Floats:
    """To as many decimals as the column has."""
    digits = _decimals(step)
    return values if digits is None else np.where(abs(values) < 1e15, values.round(digits), values)
