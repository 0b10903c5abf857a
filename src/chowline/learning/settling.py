"""What a review's decisions and `noise_rate` make of each piece of evidence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Ints
from chowline.core.review import Review
from chowline.detection.audit import REASON_KINDS, Audit
from chowline.detection.evidence import Evidence
from chowline.detection.inspection import Inspection
from chowline.detection.treatment import bounded, decided
from chowline_schemas.training import TrainingSpec


@dataclass(frozen=True)
class Settling:
    """A new label vouches for the label alone; trusting a row vouches for its cells too."""

    review: Review
    spec: TrainingSpec
    trusted: Ints  # places in the batch
    checked: Ints  # those, and the rows with a new label

    @classmethod
    def among(cls, rows: Ints, review: Review, spec: TrainingSpec) -> "Settling":
        trusted, checked = np.isin(rows, review.trusted), np.isin(rows, [*review.trusted, *review.relabelled])
        return cls(review, spec, np.flatnonzero(trusted), np.flatnonzero(checked))

    def vouched(self, evidence: Sequence[Evidence], column: str) -> Ints:
        """The rows whose cell in this column a person has said is right."""
        trusted = [e.rows for e in evidence if column in e.columns and self.review.findings.get(e.id) == "trust"]
        return np.concatenate([self.checked if column == self.spec.target else self.trusted, *trusted])

    def __call__(self, evidence: Evidence, so_far: Inspection) -> Evidence:
        decisions, rows = self.review.findings, len(so_far.batch)
        is_about_labels = evidence.columns == (self.spec.target,) or REASON_KINDS.get(evidence.kind) == "wrong_label"
        is_overruled = is_about_labels or decisions.get(evidence.id) == "drop"  # a row's own decision comes first
        evidence = decided(evidence, self.checked if is_overruled else self.trusted, decisions)
        if self.spec.noise_rate is None:
            return evidence
        return bounded(evidence, Audit.of(so_far.evidence, rows).flagged, int(self.spec.noise_rate * rows))
