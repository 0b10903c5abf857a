"""How far each row is trusted: the filters' findings, a person's decisions and the stated bound, put together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chowline.core.matrix import Floats, Mask, Matrix
from chowline.core.problem import Problem
from chowline.core.result import BrokenCells, Reason, Verdicts
from chowline.detection.far_cells import Fences
from chowline.detection.labels.near_duplicates import flagged_group_sizes

MOST_LEFT_OUT = 0.3  # if more rows than this have a broken cell, they are all used, with that cell blank


@dataclass(frozen=True)
class Trust:
    cells: BrokenCells
    broken: Mask
    exempt: Mask  # rows whose labels are never doubted
    most_flagged: int
    bad: Floats  # the chance that the label is corrupt
    depth: Floats  # how flatly the label is contradicted; orders rows of equal chance

    @classmethod
    def at_first(cls, problem: Problem, fences: Fences) -> "Trust":
        rows, bound = len(problem.y), problem.spec.noise_rate
        broken = np.zeros(rows, bool)
        broken[:] = False if problem.trust is None else problem.trust < 0.5
        exempt = np.zeros(rows, bool) if problem.trusted is None else problem.trusted
        most = rows if bound is None else int(bound * rows)
        return cls(fences.cells, broken, exempt, most, np.zeros(rows), np.zeros(rows))

    @cached_property
    def usable(self) -> Mask:
        """The rows that the fit may use, if their labels hold up."""
        return np.asarray(~self.broken | (self.broken.mean() > MOST_LEFT_OUT))

    @cached_property
    def suspicion(self) -> Floats:
        """Above a half exactly where the row is flagged."""
        doubt = 0.998 * self.bad + 0.001 * (1 + np.tanh(self.depth / 5))
        suspicion = np.where(self.broken, 0.0, np.where(self.exempt, doubt / 2, doubt))
        if (suspicion > 0.5).sum() > self.most_flagged:
            spared = np.argsort(-suspicion, kind="stable")[self.most_flagged :]
            suspicion[spared] /= 2
        return suspicion

    @cached_property
    def weights(self) -> Floats:
        flagged = self.suspicion > 0.5
        bad = np.where(self.exempt | (~flagged & (self.bad > 0.5)) | (self.most_flagged == 0), 0, self.bad)
        # Sharper than 1 - bad: a group of doubtful rows would otherwise keep enough weight to vindicate itself.
        weights = (1 - bad) ** 2 / ((1 - bad) ** 2 + bad**2)
        return np.asarray(weights * self.usable)

    def readmits_many_of(self, earlier: "Trust") -> bool:
        suspects = (earlier.weights < 0.5) & self.usable
        return bool((suspects & (self.weights > 0.5)).sum() > max(len(suspects) / 100, suspects.sum() / 4))

    @property
    def corrupted_share(self) -> float:
        expected = np.where(self.broken, 1, self.bad * ~self.exempt).sum()
        return float(min(expected, self.most_flagged) / len(self.bad))

    def audit(self, z: Matrix, expected: Floats, rng: np.random.Generator) -> Verdicts:
        flagged = self.suspicion > 0.5
        sizes = flagged_group_sizes(z, flagged & ~self.broken, rng)
        reasons = [Reason.NONE, Reason.BROKEN_CELL, Reason.PLANTED_GROUP]
        reason = np.select([~flagged, self.broken, sizes > 0], reasons, Reason.WRONG_LABEL)
        return Verdicts(self.suspicion, reason, expected, sizes, self.cells)
