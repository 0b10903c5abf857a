"""What a detector is, and what it gives."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.detection.batch import Batch
from chowline_schemas.findings import FindingKind, Plot, Treatment

BY_ROW = ("rows", "suspicion", "reasons", "named", "suggested", "trust")  # the fields of `Evidence` that follow `rows`


@dataclass(frozen=True)
class Repair:
    """New cells in one table column, or in the target: one for each row of the evidence."""

    column: str
    values: Floats | Sequence[str]  # numbers, with NaN to make a cell blank; or a category's levels
    code: float | None = None  # a number that stands for "missing" in this column, also when predicting


@dataclass(frozen=True)
class Evidence:
    """One fault, and the rows that have it. With no rows it makes no finding, and only its `doubts` count."""

    kind: FindingKind
    key: str  # with `kind` and `columns`, names the fault in later tables too; so it holds no count or row number
    columns: tuple[str, ...]
    treatment: Treatment
    rows: Ints  # positions in the batch, each once
    suspicion: Floats  # for each of `rows`, the chance that it is wrong
    text: str  # what was found, and in how many rows
    action: str  # what is done about it
    support: str  # why it is believed
    reasons: str | Sequence[str]  # for all of `rows`, or for each
    named: Sequence[tuple[str, ...]] | None = None  # for each of `rows`, its own columns; unset, all of `columns`
    repairs: tuple[Repair, ...] = ()  # made if the treatment is `repaired`, and otherwise offered to a review
    suggested: Floats | None = None  # for each of `rows`, a likelier label, or NaN
    trust: Floats | None = None  # for each of `rows`, its weight in the fit; unset, it follows from the rest
    hidden: tuple[str, ...] = ()  # table columns that the model must not use
    doubts: Floats | None = field(default=None, repr=False)  # for every row of the batch; only ranks the others
    plot: Plot | None = None

    @property
    def id(self) -> str:
        return finding_id(self.kind, self.columns, self.key)

    @property
    def flagged(self) -> Mask:
        """Which of `rows` are more likely wrong than right, and are treated so."""
        return np.asarray((self.suspicion > 0.5) & (self.treatment in ("repaired", "set_aside")))


def finding_id(kind: FindingKind, columns: tuple[str, ...], key: str) -> str:
    return f"{kind}-{hashlib.sha256(repr((columns, key)).encode(errors='replace')).hexdigest()[:8]}"


class Detector(Protocol):
    """Looks for one kind of fault: a frozen dataclass, registered with `stored`."""

    @classmethod
    def fit(cls, batch: Batch, rng: np.random.Generator) -> "Detector":
        """Learn from a training table what its honest rows look like, and which faults it has."""

    def score(self, batch: Batch) -> list[Evidence]:
        """The faults among these rows, whether or not `fit` saw them."""
