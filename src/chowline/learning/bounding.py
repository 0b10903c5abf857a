"""Bounded influence: what the learner is shown of an inspected table, so that no few values can move it far."""

from dataclasses import dataclass, replace

import numpy as np

from chowline.core.matrix import Mask
from chowline.core.result import Learned
from chowline.detection.batch import Batch
from chowline.detection.inspection import Inspection
from chowline.learning.cuts import NO_CUTS, Cuts, on_targets, unnamed
from chowline.learning.influence import Influence
from chowline.learning.settling import Settling


@dataclass(frozen=True)
class Bounded:
    inspection: Inspection  # with evidence on what was bounded, if no detector had named it
    cuts: Cuts
    batch: Batch  # the inspection's, without the values that were cut off
    influence: Influence

    @property
    def is_cut(self) -> Mask:
        """The rows whose targets the learner is not shown."""
        return np.asarray(self.batch.y != self.inspection.batch.y)


def bound(inspection: Inspection, settle: Settling) -> Bounded:
    """The textbook fit takes every value as it is, and a stated distribution has a bound of its own."""
    batch, in_full = inspection.batch, Influence.in_full(len(inspection.batch))
    if settle.spec.is_textbook or settle.spec.distribution != "unknown":
        return Bounded(inspection, NO_CUTS, batch, in_full)
    cuts = Cuts.fit(batch, settle.spec.sets_groups_aside)
    found = cuts.evidence(batch, inspection.evidence)
    inspection = inspection.with_all(
        (e if settle.spec.filter else replace(e, treatment="noted") for e in found), settle
    )
    shown = cuts.applied(inspection.batch, settle.lifted)
    if batch.classes is not None:
        return Bounded(inspection, cuts, shown, in_full)

    held = Influence.of(shown.y, shown.trust > 0, np.append(cuts.foreseen, np.flatnonzero(settle.lifted(batch.target))))
    if held.is_curbed and len(rows := unnamed(np.flatnonzero(held.weights < 1), batch.target, inspection.evidence)):
        others = shown.y[(held.weights == 1) & (shown.trust > 0)]
        inspection = inspection.with_all([on_targets(batch, rows, others.min(), others.max(), "heavy")], settle)
    return Bounded(inspection, cuts, shown, held)


def with_suggestions(inspection: Inspection, learned: Learned) -> Inspection:
    """What the other rows suggest for a far target is known only once they have been learned from."""
    evidence = (
        replace(each, suggested=learned.verdicts.expected[each.rows])
        if each.kind == "wrong_label" and learned.verdicts.review_order is not None
        else each
        for each in inspection.evidence
    )
    return replace(inspection, evidence=tuple(evidence))
