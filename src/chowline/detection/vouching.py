"""A person's word is final: what they have said is right is taken out of all later evidence."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from chowline.core.matrix import Ints, Mask
from chowline.detection.audit import REASON_KINDS
from chowline.detection.batch import Batch
from chowline.detection.evidence import Evidence, Repair
from chowline.detection.rule_evidence import kind_of
from chowline.detection.treatment import narrowed
from chowline.encoding.cleaned_rows import CleanedRows
from chowline.rules.cleaning import Met
from chowline.rules.columns import cells_at
from chowline_schemas.findings import FindingKind
from chowline_schemas.rules import Keep


@dataclass(frozen=True)
class Vouched:
    whole: Mask  # the rows that are right in every way
    cells: Mapping[str, Mask] = field(default_factory=dict)  # by column, the rows whose cell is right too

    def __call__(self, column: str) -> Mask:
        return self.whole | self.cells[column] if column in self.cells else self.whole

    def __getitem__(self, rows: Ints) -> "Vouched":
        return Vouched(self.whole[rows], {name: own[rows] for name, own in self.cells.items()})

    def with_cells(self, columns: Iterable[str], rows: Ints | Sequence[int]) -> "Vouched":
        marked = np.zeros(len(self.whole), bool)
        marked[np.asarray(rows, np.intp)] = True
        return Vouched(self.whole, {**self.cells, **{name: marked | self.cells.get(name, False) for name in columns}})

    def with_finding(self, kind: FindingKind, columns: Sequence[str], rows: Ints, target: str) -> "Vouched":
        if (at_fault := _at_fault(kind, columns, target)) is not None:
            return self.with_cells(at_fault, rows)
        whole = self.whole.copy()
        whole[rows] = True
        return replace(self, whole=whole)

    def with_trust(self, kind: FindingKind, columns: Sequence[str], rows: Ints, target: str) -> "Vouched":
        """A model that took a right value for a fault does not understand its row, and is no judge of the label."""
        is_strange = kind not in ("missing_code", "misspelt_level")
        return self.with_finding(kind, columns, rows, target).with_cells([target] * is_strange, rows)

    def with_rules(self, met: Iterable[Met[CleanedRows]], target: str) -> "Vouched":
        """A stated rule beats a detector, on the cells that it keeps and on those that it has changed."""
        vouched = self
        for each in met:
            rule, breach = each.step.rule, each.breach
            if isinstance(rule, Keep) and rule.rule:
                vouched = vouched.with_trust(kind_of(rule.rule), breach.columns, breach.rows, target)
            elif rule.status == "stated" and (isinstance(rule, Keep) or breach.changes):
                vouched = vouched.with_cells(breach.columns, breach.rows)
        return vouched

    def sparing(self, evidence: Evidence, batch: Batch) -> Evidence:
        """A rule that would change a cell that is right is a wrong rule, so the other cells are repaired one by one."""
        rows, at_fault = evidence.rows, _at_fault(evidence.kind, evidence.columns, batch.target)
        spared = np.all([self(name)[rows] for name in at_fault or [batch.target]], axis=0)
        if evidence.named is not None and at_fault is not None and self.cells.keys() & set(at_fault):
            own = zip(rows.tolist(), evidence.named, strict=True)
            masks = {name: self(name) for name in at_fault}
            spared = np.array([all(masks[name][row] for name in names) for row, names in own], bool)
        if len(evidence.repairs) > 1:
            evidence = replace(evidence, repairs=tuple(self._in_part(each, rows, batch) for each in evidence.repairs))
        return narrowed(evidence, ~spared, "a person's word") if spared.any() else evidence

    def _in_part(self, repair: Repair, rows: Ints, batch: Batch) -> Repair:
        """The repair, with each cell that is vouched for left as it is written."""
        if not (kept := self(repair.column)[rows]).any():
            return repair
        written = cells_at(batch.rows, repair.column, rows)
        cells = [old if is_kept else new for old, new, is_kept in zip(written, repair.values, kept, strict=True)]
        return Repair(repair.column, np.array(cells, float) if isinstance(written, np.ndarray) else cells)


def _at_fault(kind: FindingKind, columns: Sequence[str], target: str) -> Sequence[str] | None:
    """None where it is the row as a whole."""
    reason = REASON_KINDS.get(kind)
    return (target,) if reason == "wrong_label" or tuple(columns) == (target,) else None if reason else columns
