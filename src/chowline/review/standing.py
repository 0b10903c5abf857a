"""The decisions that stand, once later ones have replaced or taken back earlier ones."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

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

    def add(self, decision: Decision, overwrite: bool = True) -> None:
        row = decision.row
        if row is None:
            assert decision.finding is not None
            if overwrite or decision.finding not in self.findings:
                self.findings[decision.finding] = decision
        elif decision.cells is not None:
            cells = dict(decision.cells)
            if (label := cells.pop(self.target, None)) is not None:
                self.add(Decision(row=row, action="relabel", label=label), overwrite)
            self._correct(row, self.cells(row) | cells if overwrite else cells | self.cells(row))
        elif overwrite or row not in self.verdicts:
            self.verdicts[row] = decision

    def undo(self, what: int | str | RowPart) -> None:
        if isinstance(what, str):
            self.findings.pop(what, None)
        elif isinstance(what, int):
            self.verdicts.pop(what, None)
            self.corrections.pop(what, None)
        elif what.column in (None, self.target):
            self.verdicts.pop(what.row, None)
        else:
            self._correct(what.row, {name: cell for name, cell in self.cells(what.row).items() if name != what.column})

    def _correct(self, row: int, cells: dict[str, Cell]) -> None:
        if cells:
            self.corrections[row] = Decision(row=row, action="correct", cells=cells)
        else:
            self.corrections.pop(row, None)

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
        return (
            len({key for key, _ in self.findings.items() ^ other.findings.items()})
            + sum(self.verdicts.get(row) != other.verdicts.get(row) for row in self.verdicts | other.verdicts)
            + sum(self.cells(row) != other.cells(row) for row in self.corrections | other.corrections)
        )

    def for_fit(self) -> Review:
        return Review(
            trusted=self.rows_with("trust"),
            relabelled=self.rows_with("relabel"),
            dropped=self.rows_with("drop"),
            findings={key: each.action for key, each in self.findings.items()},  # type: ignore[misc]  # as validated
        )
