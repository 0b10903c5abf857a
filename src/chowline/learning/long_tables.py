"""A table too long to hold encoded: a sample is learned from, and the other rows are audited a part at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from chowline.core.blas import steady_blas
from chowline.core.matrix import Floats, Ints, Matrix
from chowline.core.problem import ignore_progress
from chowline.core.result import Learned
from chowline.core.review import Review
from chowline.detection.evidence import Evidence
from chowline.detection.inspection import Inspection
from chowline.detection.labels.by_analogy import Analogy
from chowline.encoding.meaning.meanings import Meanings
from chowline.encoding.rows.base import Notes
from chowline.encoding.target import Target
from chowline.learning.bounding import Bounded
from chowline.learning.meaning import with_meanings
from chowline.learning.settling import Settling
from chowline.learning.stating import Stated
from chowline_schemas.training import MOST_LEARNED_ROWS, MOST_SAMPLED_CELLS, VAST_CELLS, TrainingSpec

LEAST_CLASS_SHARE = 0.03  # of the rows learned from: a class keeps this many rows, or all that it has
PART_ROWS = 200_000
PART_CELLS = 32_000_000


@dataclass(frozen=True)
class Division:
    """The table's rows that have a label and were not dropped."""

    used: Ints  # those that are learned from
    stands_for: Floats  # how many of the table's rows each of them represents
    others: Ints

    @classmethod
    def of(cls, target: Target, review: Review, spec: TrainingSpec, width: int) -> "Division":
        """By case-control sampling. A stated hypothesis or distribution learns from every row."""
        rows = np.setdiff1d(np.flatnonzero(~np.isnan(target.y)), np.array(review.dropped, np.intp), assume_unique=True)
        most = min(MOST_LEARNED_ROWS, MOST_SAMPLED_CELLS // width if len(rows) * width > VAST_CELLS else len(rows))
        if len(rows) <= most or (spec.hypothesis, spec.distribution) != ("auto", "unknown"):
            return cls(rows, np.ones(len(rows)), rows[:0])
        labels = target.y[rows].astype(np.int16) if target.classes else np.zeros(len(rows), np.int16)
        sizes = np.maximum(np.bincount(labels), 1)
        least = most * min(LEAST_CLASS_SHARE, 1 / len(sizes))
        rates = np.clip(least / sizes, most / len(rows), 1)
        # Not the plain seed, whose stream may be the very one that a drawn table's first column holds.
        # Every row of the table has its draw, so that dropping one in a review does not redraw the others.
        draws = np.random.default_rng([spec.seed, len(target.y)]).random(len(target.y))
        chosen = draws[rows] < rates[labels]
        chosen |= np.isin(rows, [*review.trusted, *review.relabelled])
        return cls(rows[chosen], 1 / rates[labels[chosen]], rows[~chosen])

    def audit_others(
        self,
        stated: Stated,
        target: Target,
        bounded: Bounded,
        meanings: Meanings | None,
        learned: Learned,
        spec: TrainingSpec,
    ) -> Iterator[tuple[Ints, Sequence[Evidence]]]:
        """Each part of the other rows, and the evidence on it. `bounded` and `learned` are of the used rows."""
        if not len(self.others):
            return
        inspection, cuts = bounded.inspection, bounded.cuts
        analogy = learned.held_out and Analogy.fit(bounded.batch, learned.held_out, learned.verdicts)
        set_aside = stated.set_aside
        step = min(PART_ROWS, max(PART_CELLS // max(inspection.batch.x.dense.shape[1], 1), 1))
        for start in range(0, len(self.others), step):
            part = self.others[start : start + step]
            settle = Settling.among(part, stated, spec)
            own, trust, places = stated.rows.take(part), 1.0 - set_aside[part], self.used.searchsorted(part)
            x = Matrix.stacked(list(inspection.batch.encoder.encode(own, Notes(strict=False))))
            found = Inspection(replace(inspection.batch, x=x, y=target.y[part], rows=own, trust=trust, places=places))
            with steady_blas():
                for detector in inspection.detectors:
                    found = found.with_all(detector.score(found.batch), settle)
                found = found.with_all(cuts.evidence(found.batch, found.evidence), settle)
                shown = cuts.applied(found.batch, settle.lifted)
                scores = with_meanings(shown, meanings, ignore_progress).x.by_blocks(learned.predictor.scores)
            yield part, found.with_all(analogy.judge(shown, scores) if analogy else [], settle).evidence
