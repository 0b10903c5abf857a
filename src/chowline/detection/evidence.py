"""What a detector is, and what it gives."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.detection.batch import Batch
from chowline.rules.columns import NewCells
from chowline_schemas.findings import FindingKind, Plot, Treatment
from chowline_schemas.rules import Rule, Status

BY_ROW = ("rows", "suspicion", "reasons", "named", "suggested", "trust")  # the fields of `Evidence` that follow `rows`
IF_ANNOTATIONS = "if annotations"  # the key of advice on the labels as a whole


@dataclass(frozen=True)
class Repair:
    """New cells in one table column, or in the target: one for each row of the evidence."""

    column: str
    values: NewCells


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
    rules: tuple[Rule, ...] = ()  # that would treat later rows alike
    is_stated: bool = False  # whether a person stated those rules
    known_id: str | None = None  # for a finding that an earlier fit made

    @property
    def id(self) -> str:
        return self.known_id or finding_id(self.kind, tuple(sorted(self.columns)), self.key)

    @property
    def aliases(self) -> set[str]:
        """Its ids in other fits: 0.2.0 took the columns in their order, and a group's kind follows `threat`."""
        groups: list[FindingKind] = ["planted_group", "disputed_group"]
        kinds = groups if self.kind in groups else [self.kind]
        return {self.id, *(finding_id(kind, self.columns, self.key) for kind in kinds if not self.known_id)}

    @property
    def rules_in_force(self) -> list[Rule]:
        """A detector's rules take their status from the treatment."""
        status: Status = "applied" if self.treatment in ("repaired", "set_aside") else "offered"
        return [rule if self.is_stated else rule.with_status(status) for rule in self.rules]

    @property
    def is_on_the_table(self) -> bool:
        """Whether it is a finding though it has no rows."""
        return self.kind == "leak" or (self.kind, self.key) == ("wrong_label", IF_ANNOTATIONS)

    def rows_of(self, column: str) -> Ints:
        return self.rows if self.named is None else self.rows[np.array([column in each for each in self.named], bool)]

    @property
    def flagged(self) -> Mask:
        """Which of `rows` are more likely wrong than right, and are treated so."""
        return np.asarray((self.suspicion > 0.5) & (self.treatment in ("repaired", "set_aside")))


def finding_id(kind: FindingKind, columns: tuple[str, ...], key: str) -> str:
    return f"{kind}-{hashlib.sha256(repr((columns, key)).encode(errors='replace')).hexdigest()[:8]}"


class Detector(Protocol):
    """Looks for one kind of fault. It is never stored: a model keeps only the rules that its evidence proposes."""

    @classmethod
    def fit(cls, batch: Batch, rng: np.random.Generator) -> "Detector":
        """Learn from a training table what its honest rows look like, and which faults it has."""

    def score(self, batch: Batch) -> list[Evidence]:
        """The faults among these rows, which are those that `fit` saw or more of the same table."""
