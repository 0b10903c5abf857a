"""From rows and a target to a rule: the part of training that a job and an estimator share."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from chowline.core.blas import steady_blas
from chowline.core.matrix import Ints, Matrix
from chowline.core.phrases import count, quote
from chowline.core.problem import FEWEST_ROWS, Problem, Progress, ignore_progress, within
from chowline.core.result import Learned
from chowline.detection.audit import RowAudit
from chowline.detection.batch import Batch
from chowline.detection.blame import Judge
from chowline.detection.gathering import Gathering
from chowline.detection.inspection import Inspection, fit_detectors
from chowline.detection.labels.new_labels import NewClasses, NewValues
from chowline.detection.labels.statements import label_evidence
from chowline.detection.registry import AGAINST_AN_ADVERSARY, DETECTORS, WITHOUT_A_TARGET
from chowline.detection.rows.leaks import Leaks
from chowline.encoding.cleaned_rows import CleanedRows
from chowline.encoding.encoder import Encoder
from chowline.encoding.readers import Readers
from chowline.encoding.target import Target
from chowline.hypotheses.mapped import Mapped
from chowline.learning import learner
from chowline.learning.bounding import bound, with_suggestions
from chowline.learning.extents import fit_bounds
from chowline.learning.features import encode_features, without_identifiers
from chowline.learning.influence import bounded_weights
from chowline.learning.long_tables import Division
from chowline.learning.meaning import NO_TEXT, as_learned, fit_meanings
from chowline.learning.posing import posed
from chowline.learning.result import TableFit
from chowline.learning.roles import row_weights, with_class_weights
from chowline.learning.settling import Settling
from chowline.learning.stating import Stated
from chowline.prediction.pipeline import Pipeline
from chowline.rules.cleaning import Cleaning, Step
from chowline_schemas.tables import ColumnInfo
from chowline_schemas.training import TrainingSpec

READ_AT = 0.5  # the share of the work that reading texts for their meaning counts as
SAMPLED = "The model learned from a sample of {}. To learn from every row, with more memory, state a `hypothesis`."
CURBED = "The weight of {} would outweigh all the rest, and counts for less. The first is row {:,}."


def fit_table(
    stated: Stated,
    columns: list[ColumnInfo],
    target: Target,
    spec: TrainingSpec,
    *,
    sample_weight: ArrayLike | None = None,
    progress: Progress = ignore_progress,
) -> tuple[TableFit, Matrix]:
    """Encode `columns` and learn. Also returns the used rows' repaired matrix, too large to keep in the result."""
    rows, review = stated.rows, stated.review
    division = Division.of(target, review, spec, sum(each.length or 1 for each in columns))
    used, others = division.used, division.others
    columns, identifiers = without_identifiers(rows, columns, spec)
    settle, rng = Settling.among(used, stated, spec), np.random.default_rng(spec.seed)
    asked = row_weights(rows, spec, sample_weight, used)
    weights = asked if spec.is_textbook else bounded_weights(asked, settle.lifted(spec.weight_column or ""))
    curbed, weights = used[weights < asked], weights * division.stands_for
    own = rows.take(used) if len(used) < len(rows) else rows
    encoder, x, encoding_warnings = encode_features(own, columns, spec)
    trust = 1.0 - stated.set_aside[used]
    given = Batch(x, target.y[used], encoder, target.name, target.classes, own, trust, places=np.arange(len(x)))

    if meanings := fit_meanings(given, spec, within(progress, 0, READ_AT)):
        progress = within(progress, READ_AT, 1)

    inspection, is_inspected = Inspection(given), spec.filter and spec.distribution == "unknown"
    if len(given) >= FEWEST_ROWS:
        progress(0.0, "Looking for faults")
        with steady_blas():  # a leak changes no row, so it is named even with no filter
            every = DETECTORS + AGAINST_AN_ADVERSARY * (spec.threat == "adversary")
            kinds = (every if is_inspected else (Leaks,)) if target.name else WITHOUT_A_TARGET * is_inspected
            inspection = fit_detectors(kinds, given, rng, settle)

    literal = bound(inspection, settle)
    given, bounded = as_learned(given, literal, meanings, within(progress, 0.1, 0.1))
    inspection, encoder = bounded.inspection, given.encoder

    learned_at = 0.5 if len(others) else 1.0
    problem, markers = posed(given, bounded, spec, with_class_weights(weights, target, used, spec))
    problem = _reviewed(problem, target, used, settle)
    learned = learner.learn(problem, within(progress, 0.1, learned_at)) if target.name else learner.nothing(problem)
    if markers is not None:
        learned = replace(learned, predictor=Mapped(markers, learned.predictor))
    sound = (bounded.batch.trust * weights > 0) & ~learned.verdicts.flagged
    bounds = fit_bounds(inspection.batch, bounded.batch.x, sound, spec, problem.times)

    gathering = Gathering(len(rows))
    labels = label_evidence(learned.verdicts, literal.batch, used)
    gathering.add(np.arange(len(rows)), stated.evidence)
    gathering.add(used, with_suggestions(inspection, learned).with_all(labels, settle).evidence)
    if is_inspected:
        for part, evidence in division.audit_others(stated, target, literal, meanings, learned, spec):
            gathering.add(part, evidence)
            within(progress, learned_at, 1)(part[-1] / len(rows), "Auditing the other rows")
    audit = gathering.audit()

    share = learned.corrupted_share + np.mean(
        RowAudit.of(inspection.evidence, len(given)).flagged | RowAudit.of(stated.evidence, len(rows)).flagged[used]
    )
    unlabelled = len(rows) - len(used) - len(others) - len(review.dropped)
    warnings = [
        *stated.warnings,
        *target.warnings,
        *[f"Left out {count(unlabelled, 'row')} with no label."] * bool(unlabelled),
        *[SAMPLED.format(count(len(used), "row"))] * bool(len(others)),
        *(f"Column {quote(name)} looks like an id and was left out." for name in identifiers),
        *[CURBED.format(count(len(curbed), "row"), row) for row in curbed[:1]],
        *encoding_warnings,
        *[NO_TEXT] * bool(spec.text_model and target.name and not meanings),
        *(each.text for each in inspection.evidence if each.kind == "leak"),
        *learned.warnings,
    ]
    fit = TableFit(
        pipeline=Pipeline(
            encoder, learned.predictor, target.classes, bounds, _cleaning(stated, inspection), _readers(rows, encoder)
        ),
        judge=_judge(bounded.batch, learned) if is_inspected else None,
        learned=learned,
        audit=audit,
        columns=columns,
        target=target,
        used=used,
        dropped=np.array(review.dropped, np.intp),
        weights=weights,
        influence=bounded.influence.weights * ~bounded.is_cut,
        review_order=_review_order(learned, audit, division, settle.checked),
        corrupted_share=min(float(share), 1.0 if spec.noise_rate is None else spec.noise_rate),
        warnings=warnings,
        spec=spec,
    )
    return fit, inspection.batch.x


def _cleaning(stated: Stated, inspection: Inspection) -> Cleaning:
    """The stated rules, and then the found ones in the order in which they were applied."""
    found = [Step(rule, each.id) for each in inspection.evidence for rule in each.rules_in_force]
    return Cleaning.of([*stated.steps, *found])


def _readers(rows: CleanedRows, encoder: Encoder) -> Readers:
    used = set(encoder.columns)
    return Readers(tuple(rows.readers[name] for name in rows.readers if name not in used))


def _reviewed(problem: Problem, target: Target, used: Ints, settle: Settling) -> Problem:
    review = settle.stated.review
    is_relabelled = np.isin(used, review.relabelled) & ~np.isnan(target.written[used])
    return replace(
        problem,
        checked=np.isin(np.arange(len(used)), settle.checked),
        written=np.where(is_relabelled, target.written[used], problem.y),
        dropped=len(review.dropped),
        vouched=settle.vouched(target.name),
    )


def _review_order(learned: Learned, audit: RowAudit, division: Division, checked: Ints) -> Ints:
    """Rows that were learned from come first: only they have an estimate of what a check would teach."""
    used, others, order = division.used, division.others, learned.verdicts.review_order
    if order is None:
        order = np.argsort(-audit.suspicion[used], kind="stable")
    by_suspicion = others[np.argsort(-audit.suspicion[others], kind="stable")]
    return np.append(used[order[~np.isin(order, checked)]], by_suspicion)


def _judge(batch: Batch, learned: Learned) -> Judge | None:
    if (held_out := learned.held_out) is None:
        return None
    rows = held_out.rows
    y = np.where(batch.trust[rows] > 0.5, batch.y[rows], np.nan)
    held = replace(batch, x=batch.x[rows], y=y, trust=1.0 - learned.verdicts.flagged[rows], scores=held_out.scores)
    return (NewValues if batch.classes is None else NewClasses).fit(held)
