"""A learner's verdicts on the labels, as evidence in words."""

import numpy as np

from chowline.core.phrases import count, figure, quote, roughly
from chowline.core.result import Reason, Verdicts
from chowline.detection.batch import Batch
from chowline.detection.evidence import Evidence


def label_evidence(verdicts: Verdicts, batch: Batch) -> list[Evidence]:
    found = []
    for reason, kind in (
        (Reason.WRONG_LABEL, "wrong_label"),
        (Reason.PLANTED_GROUP, "planted_group"),
        (Reason.OUTLIER, "outlier"),
        (Reason.BROKEN_CELL, "broken_cell"),
    ):
        rows = np.flatnonzero(verdicts.reason == reason)
        pairs = zip(batch.y[rows].tolist(), verdicts.expected[rows].tolist(), strict=True)
        reasons = [
            f"{quote(batch.target)} is {figure(label)}; the other rows suggest about {roughly(expected)}"
            if batch.classes is None
            else f"label looks wrong: likely {quote(batch.label(expected))}"
            for label, expected in pairs
        ]
        text = f"{count(len(rows), 'row')} contradict the rest."
        found.append(
            Evidence(
                kind,  # type: ignore[arg-type]
                "",
                (batch.target,),
                "set_aside",
                rows,
                verdicts.suspicion[rows],
                text,
                "Set aside.",
                "A model of the other rows disagrees.",
                reasons,
                suggested=verdicts.expected[rows],
                doubts=verdicts.suspicion,
            )
        )
    return found
