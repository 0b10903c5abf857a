"""What people's words and `noise_rate` make of each piece of a detector's evidence."""

from dataclasses import dataclass, replace

import numpy as np

from chowline.core.matrix import Ints, Mask
from chowline.detection.audit import RowAudit
from chowline.detection.evidence import Evidence
from chowline.detection.inspection import Inspection
from chowline.detection.rows.leaks import BY_SUBJECT
from chowline.detection.treatment import bounded, only
from chowline.detection.vouching import Vouched
from chowline.learning.stating import Stated
from chowline_schemas.rules import Range
from chowline_schemas.training import TrainingSpec

# For a kind of finding, the kind of stated rule that has had its say on the same question.
_RIVALS = {"broken_cell": "range", "misspelt_level": "allowed", "wrong_unit": "scale", "swapped_columns": "swap"}


@dataclass(frozen=True)
class Settling:
    stated: Stated
    spec: TrainingSpec
    vouched: Vouched  # of the batch's rows, as is the next
    checked: Ints  # the rows that a person trusted or relabelled, one by one

    @classmethod
    def among(cls, rows: Ints, stated: Stated, spec: TrainingSpec) -> "Settling":
        review = stated.review
        return cls(
            stated, spec, stated.vouched[rows], np.flatnonzero(np.isin(rows, [*review.trusted, *review.relabelled]))
        )

    def lifted(self, column: str) -> Mask:
        """The rows whose cell no bound may hide: it is vouched for, or lies in a range that a person has stated."""
        ranges = (each.rule for each in self.stated.steps if isinstance(each.rule, Range))
        return self.vouched(column) | any(r.column == column and None not in (r.min, r.max) for r in ranges)

    def __call__(self, evidence: Evidence, so_far: Inspection) -> Evidence:
        evidence, rows = self.vouched.sparing(evidence, so_far.batch), len(so_far.batch)
        decided = {each.finding for each in self.stated.review.findings}
        is_heeded = evidence.key == BY_SUBJECT and self.spec.group_column is not None
        if evidence.is_on_the_table and (evidence.id in decided or is_heeded):
            return replace(only(evidence, np.zeros(0, bool)), kind="outlier")  # which, with no rows, is no finding
        while evidence.id in decided:  # these rows are news, and a finding of their own
            evidence = replace(evidence, key=f"{evidence.key}+")
        rivals = {
            name
            for each in self.stated.steps
            if each.rule.kind == _RIVALS.get(evidence.kind)
            for name in each.rule.names
        }
        if evidence.treatment == "repaired" and rivals.intersection(evidence.columns):
            evidence = replace(
                evidence, treatment="disputed", action="Kept, since a stated rule leaves them as they are."
            )
        if self.spec.noise_rate is None:
            return evidence
        return bounded(evidence, RowAudit.of(so_far.evidence, rows).flagged, int(self.spec.noise_rate * rows))
