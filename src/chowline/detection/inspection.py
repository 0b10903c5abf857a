"""Running detectors over a batch, each on what the ones before it left."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from chowline.detection.batch import Batch
from chowline.detection.evidence import Detector, Evidence
from chowline.detection.rule_evidence import with_rules_applied
from chowline.detection.treatment import treated


@dataclass(frozen=True)
class Inspection:
    batch: Batch  # repaired, and with the trust that is left
    evidence: tuple[Evidence, ...] = ()
    detectors: tuple[Detector, ...] = ()

    def with_evidence(self, evidence: Evidence) -> "Inspection":
        return Inspection(treated(self.batch, evidence), (*self.evidence, evidence), self.detectors)

    def with_all(self, found: Iterable[Evidence], settle: "Settle") -> "Inspection":
        inspection = self
        for evidence in found:
            evidence = with_rules_applied(evidence, inspection.batch.rows)
            inspection = inspection.with_evidence(settle(evidence, inspection))
        return inspection


Settle = Callable[[Evidence, Inspection], Evidence]  # has the last word on new evidence, before it is acted on


def fit_detectors(
    kinds: Sequence[type[Detector]], batch: Batch, rng: np.random.Generator, settle: Settle
) -> Inspection:
    inspection = Inspection(batch)
    for kind, seed in zip(kinds, rng.spawn(len(kinds)), strict=True):
        detector = kind.fit(inspection.batch, seed)
        inspection = inspection.with_all(detector.score(inspection.batch), settle)
        inspection = replace(inspection, detectors=(*inspection.detectors, detector))
    return inspection
