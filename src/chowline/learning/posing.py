"""From an inspected table to the problem that a learner is given."""

from collections import Counter
from dataclasses import replace

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.core.problem import Problem
from chowline.detection.audit import Audit
from chowline.detection.batch import Batch
from chowline.detection.inspection import Inspection
from chowline.errors import InputError
from chowline.hypotheses.markers import Markers
from chowline.learning.roles import row_groups, row_times
from chowline_schemas.learning import LearningSpec
from chowline_schemas.training import TrainingSpec

MOST_FILLERS = 3


def posed(given: Batch, inspection: Inspection, spec: TrainingSpec, weights: Floats) -> tuple[Problem, Markers | None]:
    """Also the markers of blanked cells, which the problem's matrix has and a predictor must add."""
    plain = _as_given(given, spec, weights)
    batch, acted_on = inspection.batch, [each for each in inspection.evidence if each.treatment != "disputed"]
    hidden = np.concatenate([plain.hidden, *(batch.encoded(name) for each in acted_on for name in each.hidden)])
    if batch is given and not len(hidden):
        return plain, None

    flagged = int(Audit.of(inspection.evidence, len(batch)).flagged.sum())
    problem = replace(plain, x=batch.x, y=batch.y, written=batch.y, trust=batch.trust, hidden=hidden, unfiltered=plain)
    problem = replace(problem, most_flagged=max(0, plain.most_flagged - flagged))
    markers, blanked = _markers(given, inspection)
    if not len(markers.columns):
        return problem, None

    def moved(columns: Ints) -> Ints:
        return columns + len(markers.columns) * (columns >= markers.split)

    problem = replace(problem, x=markers.apply(batch.x), blanked=blanked, levels=moved(plain.levels))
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
    return replace(
        Problem.of(batch.x, batch.y, len(batch.classes or ()), settings),
        weights=weights,
        indicators=batch.indicators,
        levels=batch.levels,
        times=row_times(batch.rows, spec),
        groups=row_groups(batch.rows, spec),
    )


def _markers(given: Batch, inspection: Inspection) -> tuple[Markers, Mask]:
    """Also which rows have a blanked cell."""
    split, blanked = given.x.dense.shape[1], np.zeros(len(given), bool)
    columns: set[int] = set()
    codes: dict[tuple[int, float], None] = {}
    far: list[tuple[int, float]] = []
    for evidence in inspection.evidence:
        for repair in evidence.repairs if evidence.treatment == "repaired" else ():
            if repair.column == given.target or not isinstance(repair.values, np.ndarray):
                continue
            column = int(given.encoded(repair.column)[0])
            rows = evidence.rows[np.isnan(repair.values) & ~np.isnan(given.x.dense[evidence.rows, column])]
            if len(rows):
                columns.add(column)
                blanked[rows] = True
                if repair.code is not None:
                    codes[column, repair.code] = None
                elif evidence.kind == "broken_cell":
                    far += [(column, value) for value in given.x.dense[rows, column].tolist()]
    codes |= dict.fromkeys(_fillers(far, inspection.batch.x.dense))
    coded = np.array([column for column, _ in codes], np.intp)
    return Markers(split, np.array(sorted(columns), np.intp), coded, np.array([code for _, code in codes])), blanked


def _fillers(far: list[tuple[int, float]], repaired: Floats) -> list[tuple[int, float]]:
    """A far value that repeats will come again in new rows, though it looks like no code. A review can vouch for it."""
    counts = Counter(value for _, value in far).most_common(MOST_FILLERS)
    repeated = {value for value, cells in counts if cells > 1}
    return [(at, value) for at, value in dict.fromkeys(far) if value in repeated and value not in repaired[:, at]]
