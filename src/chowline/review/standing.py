"""The decisions that stand, once later ones have replaced or taken back earlier ones."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from chowline.core.review import Review
from chowline_schemas.review import Cell, Decision, RowPart
from chowline_schemas.tables import Label
from chowline_schemas.training import TrainingSpec


@dataclass
class Standing:
    """A row has at most one verdict and, beside it, one correction, which holds all its new cells."""

    target: str
    findings: dict[str, Decision] = field(default_factory=dict)
    verdicts: dict[int, Decision] = field(default_factory=dict)
    corrections: dict[int, Decision] = field(default_factory=dict)

    @classmethod
    def of(cls, spec: TrainingSpec) -> "Standing":
        standing = cls(spec.target)
        for decision in spec.decisions:
            standing.add(decision)
        return standing

    def add(self, decision: Decision, overwrite: bool = True) -> Decision | None:
        """Returns the part of it that took effect."""
        added = decision if overwrite else self._undecided(decision)
        if added is None:
            return None
        if added.row is None:
            assert added.finding is not None
            self.findings[added.finding] = added
        elif added.cells is None:
            self.verdicts[added.row] = added
        else:
            cells = dict(added.cells)
            if (label := cells.pop(self.target, None)) is not None:
                self.verdicts[added.row] = Decision(row=added.row, action="relabel", label=label, by=added.by)
            if cells:
                self._correct(added, self.cells(added.row) | cells)
        return added

    def upheld(self, decision: Decision) -> Decision | None:
        """The part of an earlier decision that has not been replaced or taken back."""
        if decision.cells is None:
            return decision if _says(self._rival_of(decision)) == _says(decision) else None
        now = self._decided_cells(decision)
        return with_cells(decision, dict(each for each in decision.cells.items() if each in now.items()))

    def _undecided(self, decision: Decision) -> Decision | None:
        if decision.cells is None:
            return None if self._rival_of(decision) else decision
        taken = self._decided_cells(decision)
        return with_cells(decision, {name: cell for name, cell in decision.cells.items() if name not in taken})

    def _rival_of(self, decision: Decision) -> Decision | None:
        """The verdict that stands on the same row or finding."""
        return self.findings.get(decision.finding or "") if decision.row is None else self.verdicts.get(decision.row)

    def _decided_cells(self, correction: Decision) -> dict[str, Cell]:
        assert correction.row is not None
        verdict = self._rival_of(correction)
        return self.cells(correction.row) | ({self.target: verdict.label} if verdict else {})

    def undo(self, what: int | str | RowPart) -> None:
        if isinstance(what, str):
            self.findings.pop(what, None)
        elif isinstance(what, int):
            self.verdicts.pop(what, None)
            self.corrections.pop(what, None)
        elif what.column in (None, self.target):
            self.verdicts.pop(what.row, None)
        elif correction := self.corrections.get(what.row):
            self._correct(
                correction, {name: cell for name, cell in self.cells(what.row).items() if name != what.column}
            )

    def _correct(self, last: Decision, cells: dict[str, Cell]) -> None:
        """A row's one correction has the name of whoever made the `last` part of it."""
        assert last.row is not None
        if correction := with_cells(last, cells):
            self.corrections[last.row] = correction
        else:
            del self.corrections[last.row]

    def copy(self) -> "Standing":
        return replace(
            self, findings=dict(self.findings), verdicts=dict(self.verdicts), corrections=dict(self.corrections)
        )

    def __len__(self) -> int:
        return len(self.findings) + len(self.verdicts) + len(self.corrections)

    def __iter__(self) -> Iterator[Decision]:
        """Those on findings, and then the others by row."""
        yield from self.findings.values()
        for row in self.rows():
            yield from (part[row] for part in (self.verdicts, self.corrections) if row in part)

    def rows(self) -> list[int]:
        return sorted(self.verdicts.keys() | self.corrections.keys())

    def on_row(self, row: int) -> Decision | None:
        """The row's verdict, or else its correction."""
        return self.verdicts.get(row) or self.corrections.get(row)

    def rows_with(self, action: str) -> list[int]:
        return [row for row, verdict in self.verdicts.items() if verdict.action == action]

    def labels(self) -> dict[int, Label]:
        return {row: verdict.label for row, verdict in self.verdicts.items() if verdict.label is not None}

    def cells(self, row: int) -> dict[str, Cell]:
        return (row in self.corrections and self.corrections[row].cells) or {}

    def cells_by_column(self) -> dict[str, dict[int, Cell]]:
        columns: dict[str, dict[int, Cell]] = {}
        for row in self.corrections:
            for name, cell in self.cells(row).items():
                columns.setdefault(name, {})[row] = cell
        return columns

    def differences(self, other: "Standing") -> int:
        """How many decisions were made, changed or taken back between the two."""
        parts: list[tuple[dict[Any, Decision], dict[Any, Decision]]] = [
            (self.findings, other.findings),
            (self.verdicts, other.verdicts),
            (self.corrections, other.corrections),
        ]
        return sum(_says(own.get(key)) != _says(others.get(key)) for own, others in parts for key in own | others)

    def for_fit(self) -> Review:
        return Review(
            trusted=self.rows_with("trust"),
            relabelled=self.rows_with("relabel"),
            dropped=self.rows_with("drop"),
            corrected={name: list(cells) for name, cells in self.cells_by_column().items()},
            findings=[each for each in self.findings.values() if each.seen is not None],
        )


def with_cells(correction: Decision, cells: dict[str, Cell]) -> Decision | None:
    """None if there are none."""
    if cells == correction.cells:
        return correction
    return correction.model_copy(update={"cells": cells}) if cells else None


def _says(decision: Decision | None) -> object:
    """Whoever made it."""
    return decision and (decision.action, decision.label, decision.cells, decision.rules)
