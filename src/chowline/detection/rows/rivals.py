"""How a trigger compares with the other combinations of values in its columns.

Independence is a poor null for a carrier and its airport, or for round numbers. The columns show their own.
"""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask, Matrix
from chowline.detection.rows.chance import BEYOND_CHANCE, excess, lean
from chowline.detection.rows.origins import FEWEST_PLANTED
from chowline.detection.rows.sample import RowSample
from chowline.detection.rows.trigger_seeds import STARK_LIFT

RIVALRY = 3.0  # times the excess of any other combination
FEWEST_RIVALS = 20


@dataclass(frozen=True)
class Rivals:
    """Each array has an entry for each combination, the trigger's first."""

    counted: Mask  # the others that pile up beyond chance
    together: Floats  # how far its rows exceed chance, in nats
    lifts: Floats  # and as a ratio
    leans: Floats  # how far they lean to one class or range of the target

    @classmethod
    def of(cls, sample: RowSample, values: list[int], rows: Mask, goals: Ints, usual: Floats) -> "Rivals":
        table = sample.values
        cells = table.of_cells[table.column[values]]
        hashes = np.where(rows, 0, Matrix(cells.T.astype(float)).row_hashes())
        _, firsts, combination, totals = np.unique(hashes, return_index=True, return_inverse=True, return_counts=True)
        cells = cells[:, firsts]
        expected = usual[cells[0]] if len(cells) == 1 else len(sample) * (table.count[cells] / len(sample)).prod(axis=0)
        together = excess(totals, expected)
        counted = (
            (together > BEYOND_CHANCE / 2) & (totals >= FEWEST_PLANTED) & ~np.isnan(table.value[cells]).any(axis=0)
        )
        is_number = np.array([sample.columns[at].kind == "number" for at in table.column[values]])
        zeros = (table.value[cells[is_number]] == 0).any(axis=0)
        counted &= zeros[0] | ~zeros  # zeros go together for reasons of their own
        counted[0] = False
        shares, leans = np.bincount(goals) / len(goals), np.zeros(len(totals))
        hits = np.bincount(combination * len(shares) + goals, minlength=len(totals) * len(shares))
        leans[counted] = lean(hits.reshape(len(totals), -1)[counted], totals[counted, None], shares).max(axis=1)
        return cls(counted, together, totals / np.maximum(expected, 1 / STARK_LIFT), leans)

    @property
    def are_far_behind(self) -> bool:
        """Whether there are many other combinations, and none is nearly as far beyond chance."""
        return len(self.counted) > FEWEST_RIVALS and bool(
            self.together[0] > RIVALRY * self.together.max(where=self.counted, initial=0)
            or self.lifts[0] > STARK_LIFT * self.lifts.max(where=self.counted, initial=1)
        )

    def outdoing(self, own_lean: float) -> int:
        """How many both pile up more than the trigger, and lean further to a target."""
        return int(np.count_nonzero(self.counted & (self.together > self.together[0]) & (self.leans > own_lean)))
