"""Evidence as findings, the most consequential first."""

from collections.abc import Sequence

import numpy as np

from chowline.core.matrix import Floats
from chowline.detection.evidence import Evidence
from chowline.learning.result import TableFit
from chowline_schemas.findings import ClassCount, Finding
from chowline_schemas.tables import Label


def list_findings(fit: TableFit) -> list[Finding]:
    return findings_of(fit.audit.evidence, fit.labels, fit.target.classes)


def findings_of(evidence: Sequence[Evidence], y: Floats, classes: Sequence[Label] | None) -> list[Finding]:
    """`y` has an entry for each row of the evidence's batch, and NaN for a row with no label."""
    stated = [each for each in evidence if len(each.rows) or each.is_on_the_table]
    return [_finding(each, y, classes) for each in sorted(stated, key=_consequence, reverse=True)]


def _consequence(evidence: Evidence) -> tuple[bool, float]:
    """A leak or a backdoor spoils a model whatever its size. The rest count by their expected wrong rows."""
    return evidence.kind in ("leak", "backdoor"), float(evidence.suspicion.sum())


def _finding(evidence: Evidence, y: Floats, classes: Sequence[Label] | None) -> Finding:
    by_class = None
    if classes is not None and not np.isnan(y).all():
        found, sizes = (np.bincount(labels[~np.isnan(labels)].astype(np.intp)) for labels in (y[evidence.rows], y))
        by_class = [
            ClassCount(label=str(classes[at]), rows=found[at], share=found[at] / sizes[at])
            for at in found.nonzero()[0].tolist()
        ]
    return Finding(
        id=evidence.id,
        kind=evidence.kind,
        text=evidence.text,
        rows=len(evidence.rows),
        columns=list(evidence.columns),
        treatment=evidence.treatment,
        action=evidence.action,
        evidence=evidence.support,
        repairable=bool(evidence.repairs or evidence.rules),
        rules=evidence.rules_in_force,
        by_class=by_class,
        plot=evidence.plot,
    )
