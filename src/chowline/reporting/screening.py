"""New rows, judged by a model's rules, its profile of the training table, and the detectors."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from chowline.core.matrix import Ints, Mask, Matrix
from chowline.core.phrases import count, quote_some
from chowline.detection.audit import RowAudit
from chowline.detection.batch import Batch
from chowline.detection.blame import Blame, Judge
from chowline.detection.evidence import Evidence
from chowline.detection.inspection import Inspection
from chowline.detection.new_rows import inspect_new_rows
from chowline.detection.rule_evidence import rule_evidence
from chowline.detection.treatment import only
from chowline.detection.vouching import Vouched
from chowline.encoding.category import Category
from chowline.encoding.encoder import Encoder
from chowline.encoding.meaning.meanings import beside
from chowline.encoding.rows.base import Notes, Rows
from chowline.encoding.rows.padded import PaddedRows
from chowline.errors import InputError
from chowline.prediction.drift import find_drift
from chowline.prediction.groups import pair_share
from chowline.prediction.labels import Labels, read_labels, reading_warnings
from chowline.prediction.pipeline import Pipeline
from chowline.prediction.profile import Profile, Reference
from chowline.prediction.screened import Screening
from chowline.reporting.counting import groups_of, weights_of
from chowline.reporting.findings import findings_of
from chowline.reporting.lacking import keys_left_out, missing_columns
from chowline.reporting.new_levels import new_levels
from chowline.reporting.reasons import reason_columns
from chowline.reporting.unfamiliar import far_cells, unreadable_cells
from chowline.rules.cleaning import apply_rules
from chowline_schemas.screening import Drift
from chowline_schemas.summary import ModelSummary

NO_LABELS_CHECKED = "The labels were not compared with the model, which needs every column for that."
NO_PROFILE = "This model holds no profile of its training table, so drift and far cells were not checked. Retrain it."


def screen(
    given: Rows,
    pipeline: Pipeline,
    judge: Judge | None,
    reference: Reference,
    summary: ModelSummary,
    tolerance: float,
) -> Screening:
    if not 0 <= tolerance <= 1:
        raise InputError("`tolerance` must be a share of the rows, from 0 to 1.")
    encoder, classes, target, notes = pipeline.encoder, pipeline.classes, summary.target, Notes(strict=False)
    lacking, left_out = list(missing_columns(given, encoder, target)), list(keys_left_out(given, encoder))
    missing = [each.columns[0] for each in lacking]
    written = pipeline.reading(PaddedRows(given, missing) if lacking or left_out else given)
    cleaned, met = apply_rules(pipeline.cleaning.steps, written)
    rows = cleaned if pipeline.cleans else written
    blocks = list(pipeline.encode(rows, notes))
    x, scores = Matrix.stacked(blocks), np.concatenate([pipeline.bounded.scores(block) for block in blocks])
    del blocks
    labels = read_labels(rows, target, pipeline, reference) or Labels(np.full(len(rows), np.nan), np.arange(0), [])
    known = [*left_out, *unreadable_cells(notes, labels, target)]
    refused = list(dict.fromkeys(each.columns[0] for each in (*lacking, *known) if each.kind == "broken_cell"))

    counted = weights_of(given, encoder, reference, Notes(strict=False)) != 0
    profile, drift = None, []
    if reference.profile is not None and np.count_nonzero(counted) > 1:  # a single row can be odd, but cannot drift
        profile = Profile.of(encoder, x, np.where(counted, labels.y, np.nan), len(classes or ()), counted)
        pairs = _pair_share(groups_of(given, encoder, reference), counted, reference, summary)
        drift = find_drift(reference, profile, pairs, encoder, target, classes)

    # Without one of its columns, the model is no judge of labels.
    y = np.full(len(rows), np.nan) if missing else labels.y
    batch = Batch(x, y, encoder, target, classes, rows, np.ones(len(rows)), scores)
    grown = _grown(reference.profile, profile) if target in (each.column for each in drift) else None
    vouched = Vouched(np.zeros(len(rows), bool)).with_rules(met, target)
    evidence = _inspected(batch, [*known, *rule_evidence(met)], vouched, pipeline, judge, reference, grown)
    unseen = {name: own for name, own in notes.unseen.items() if name not in (*missing, *reference.moving)}
    evidence += new_levels(rows, encoder, unseen, reference.profile)
    audit = RowAudit.of(evidence, len(rows))

    warnings = reading_warnings(rows, encoder, notes.warnings)
    warnings += [NO_LABELS_CHECKED] * bool(missing and not np.isnan(labels.y).all())
    warnings += [NO_PROFILE] * (reference.profile is None)
    drift = [each for each in drift if each.column not in missing]
    flagged = int(audit.flagged.sum())
    too_many = flagged > tolerance * len(rows)
    return Screening(
        passed=not (refused or drift or too_many),
        text=verdict_in_words(len(rows), flagged, tolerance if too_many else None, drift, refused),
        rows=len(rows),
        flagged=flagged,
        refused=refused,
        drift=drift,
        findings=[*findings_of(lacking, y, None), *findings_of(evidence, labels.y, classes)],
        warnings=warnings,
        items=_items(audit),
    )


def _inspected(
    batch: Batch,
    known: list[Evidence],
    vouched: Vouched,
    pipeline: Pipeline,
    judge: Judge | None,
    reference: Reference,
    grown: Mask | None,
) -> list[Evidence]:
    """`known`, then the faults in cells and rows, and last those in labels."""

    def settle(evidence: Evidence, so_far: Inspection) -> Evidence:
        is_trusted = not evidence.aliases.isdisjoint(reference.trusted)
        return only(evidence, evidence.rows < 0) if is_trusted else vouched.sparing(evidence, so_far.batch)

    levels = _levels(pipeline.encoder, reference.profile)
    inspection = inspect_new_rows(_literal(batch), known, levels, reference.typical, settle)
    inspection = replace(inspection, batch=_with_meaning_of(batch, inspection.batch))
    found = [e for e in inspection.evidence if e.kind != "unlikely_cell" or e.columns[0] not in reference.moving]
    inspection, unexplained = replace(inspection, evidence=tuple(found)), RowAudit.of(found, len(batch)).leading < 0
    endless = set(reference.moving).intersection(batch.number_names)  # a date's range has room for later ones
    far = [settle(e, inspection) for e in far_cells(pipeline, batch.x, unexplained) if e.columns[0] not in endless]
    if judge is None or reference.profile is None or np.isnan(batch.y).all():
        return [*inspection.evidence, *far]
    usual = {
        at: points
        for at, (name, points) in enumerate(zip(batch.number_names, reference.profile.numbers.points, strict=False))
        if name not in reference.moving and not np.isnan(points).any()
    }
    blamed = Blame(judge, pipeline.bounded, usual, grown).assign(inspection, far)
    return blamed[: len(found)] + [vouched.sparing(each, batch) for each in blamed[len(found) :]]


def _literal(batch: Batch) -> Batch:
    """The detectors read only a text's words, as in training."""
    if not (meanings := batch.encoder.layout.meanings):
        return batch
    x = Matrix(batch.x.dense[:, : -sum(map(len, meanings))], batch.x.sparse)
    return replace(batch, x=x, encoder=replace(batch.encoder, meanings=None))


def _with_meaning_of(given: Batch, literal: Batch) -> Batch:
    if not given.encoder.layout.meanings:
        return literal
    meant = given.x.dense[:, literal.x.dense.shape[1] :]
    return replace(literal, x=beside(literal.x, [meant]), encoder=given.encoder)


def _levels(encoder: Encoder, profile: Profile | None) -> Iterator[tuple[Category, Ints]]:
    for feature in encoder.features:
        if isinstance(feature, Category) and profile is not None and feature.keys:
            yield feature, profile.levels(encoder, feature)


def _pair_share(groups: Ints | None, counted: Mask, reference: Reference, summary: ModelSummary) -> float:
    """Rows that do not name their groups are taken to come in groups of training's size."""
    if groups is not None:
        return pair_share(groups[counted])
    return min(1.0, reference.groups.pairs * summary.rows / int(counted.sum())) if reference.groups else 0.0


def _grown(old: Profile | None, new: Profile | None) -> Mask | None:
    if old is None or old.classes is None or new is None or new.classes is None:
        return None
    return np.asarray(new.classes / new.classes.sum() > old.classes / old.classes.sum())


def verdict_in_words(rows: int, flagged: int, exceeded: float | None, drift: list[Drift], refused: list[str]) -> str:
    flags = f"{flagged:,} of {count(rows, 'row')} {'is' if flagged == 1 else 'are'} flagged ({flagged / rows:.1%})"
    if exceeded is not None:
        flags += f", which is more than {exceeded * 100:g}%"
    if drift:
        flags += f", and {quote_some([each.column for each in drift])} {'has' if len(drift) == 1 else 'have'} drifted"
    if refused:
        flags += f". It cannot be predicted, for missing or unreadable cells in {quote_some(refused)}"
    return f"The batch {'fails' if refused or drift or exceeded is not None else 'passes'}: {flags}."


def _items(audit: RowAudit) -> pl.DataFrame:
    entry, told = reason_columns(audit)
    by_row = pl.DataFrame({"row": np.arange(len(entry)), "suspicion": audit.suspicion, "flagged": audit.flagged})
    return by_row.hstack(told[entry])
