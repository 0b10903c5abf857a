"""From an inspected table to the problem that a learner is given."""

from dataclasses import replace

import numpy as np

from chowline.core.matrix import Floats, Ints
from chowline.core.problem import Problem
from chowline.detection.audit import RowAudit
from chowline.detection.batch import Batch
from chowline.errors import InputError
from chowline.hypotheses.markers import Markers
from chowline.learning.bounding import Bounded
from chowline.learning.roles import row_groups, row_times
from chowline_schemas.learning import LearningSpec
from chowline_schemas.training import TrainingSpec


def posed(given: Batch, bounded: Bounded, spec: TrainingSpec, weights: Floats) -> tuple[Problem, Markers | None]:
    """Also the markers of blanked cells, which the problem's matrix has and a predictor must add."""
    batch, evidence, influence = bounded.batch, bounded.inspection.evidence, bounded.influence
    plain, acted_on = _as_given(given, spec, weights), [each for each in evidence if each.treatment != "disputed"]
    hidden = np.concatenate(
        [plain.hidden, *(batch.encoder.places_of(name) for each in acted_on for name in each.hidden)]
    )
    problem = replace(plain, influence=influence.weights, most_loading=influence.most_loading)
    if batch is given and not len(hidden):
        return problem, None

    flagged = int(RowAudit.of(evidence, len(batch)).flagged.sum())
    problem = replace(problem, x=batch.x, y=batch.y, written=batch.y, trust=batch.trust, hidden=hidden)
    problem = replace(problem, unfiltered=plain, most_flagged=max(0, plain.most_flagged - flagged))
    if batch.x.dense is given.x.dense or not (cells := np.isnan(batch.x.dense) & ~np.isnan(given.x.dense)).any():
        return problem, None
    markers = Markers(cells.shape[1], np.flatnonzero(cells.any(axis=0)))

    def moved(columns: Ints) -> Ints:
        return columns + len(markers.columns) * (columns >= markers.split)

    problem = replace(
        problem, x=markers.apply(batch.x), blanked=np.asarray(cells.any(axis=1)), levels=moved(plain.levels)
    )
    return replace(problem, hidden=moved(hidden), indicators=tuple(map(moved, plain.indicators))), markers


def _as_given(batch: Batch, spec: TrainingSpec, weights: Floats) -> Problem:
    if spec.distribution != "unknown":
        for name, is_set in (
            ("weights", np.ptp(weights) > 0),
            ("`time_column`", spec.time_column),
            ("`group_column`", spec.group_column),
        ):
            if is_set:
                raise InputError(
                    f"A stated `distribution` takes the rows as alike and independent, so it has no use for {name}."
                )
    settings = LearningSpec.model_construct(**{name: getattr(spec, name) for name in LearningSpec.model_fields})
    meanings = batch.encoder.layout.meanings
    meant = np.concatenate([np.arange(0), *meanings])
    return replace(
        Problem.of(batch.x, batch.y, len(batch.classes or ()), settings),
        weights=weights,
        trust=batch.trust,
        indicators=tuple(own for each in batch.indicators if len(own := np.setdiff1d(each, meant))),
        meanings=meanings,
        levels=batch.levels,
        times=row_times(batch.rows, spec),
        groups=row_groups(batch.rows, spec),
    )
