"""What is done about evidence: the stated bound comes first, and then the repairs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from chowline.core.matrix import Floats, Ints, Mask, Matrix, Sparse
from chowline.detection.batch import Batch
from chowline.detection.evidence import BY_ROW, Evidence, Repair
from chowline.encoding.cleaned_rows import as_cells
from chowline.encoding.rows.base import Notes
from chowline.rules.columns import Change
from chowline.tables.cells.column import Cells


def bounded(evidence: Evidence, flagged: Mask, most: int) -> Evidence:
    """The evidence, disputed where flagging it all would take the `flagged` rows past `most`."""
    new = np.flatnonzero(evidence.flagged & ~flagged[evidence.rows])
    spared = new[np.argsort(-evidence.suspicion[new], kind="stable")[max(0, most - int(flagged.sum())) :]]
    if not len(spared) and most:
        return evidence
    if len(spared) == len(new) and evidence.treatment in ("repaired", "set_aside"):
        action = "Kept, since `noise_rate` allows no more rows to be flagged."
        return replace(evidence, treatment="disputed", trust=None, hidden=(), action=action)
    doubts = np.zeros(len(flagged)) if evidence.doubts is None else evidence.doubts.copy()
    doubts[evidence.rows[spared]] = evidence.suspicion[spared]
    kept = ~np.isin(np.arange(len(evidence.rows)), spared)
    return replace(narrowed(evidence, kept, "`noise_rate`"), doubts=doubts)


def treated(batch: Batch, evidence: Evidence) -> Batch:
    """The batch with the evidence's repairs made, or its rows set aside."""
    if evidence.treatment == "repaired":
        batch = _repaired(batch, evidence.rows, evidence.repairs)
    elif evidence.treatment == "set_aside":
        trust = batch.trust.copy()
        trust[evidence.rows] *= trust_of(evidence.suspicion) if evidence.trust is None else evidence.trust
        trust[evidence.rows[evidence.flagged]] = 0
        batch = replace(batch, trust=trust)
    elif evidence.treatment == "disputed":
        more = {name: (*batch.offered.get(name, ()), evidence.rows_of(name)) for name in evidence.columns}
        batch = replace(batch, offered={**batch.offered, **more})
    return batch


def trust_of(suspicion: Floats) -> Floats:
    """Sharper than 1 - suspicion: a group of doubtful rows would otherwise keep enough weight to vindicate itself."""
    return np.asarray((1 - suspicion) ** 2 / ((1 - suspicion) ** 2 + suspicion**2))


def narrowed(evidence: Evidence, kept: Mask, cause: str) -> Evidence:
    """On the `kept` rows. Its text still counts them all, so it gains a sentence; its rules would take in the rest."""
    text = evidence.text if kept.all() else f"{evidence.text} Of those rows, {cause} spares {int((~kept).sum()):,}."
    return replace(only(evidence, kept), text=text, rules=())


def only(evidence: Evidence, kept: Mask) -> Evidence:
    def part(values: Any) -> Any:
        if values is None or isinstance(values, str):
            return values
        return values[kept] if isinstance(values, np.ndarray) else [values[at] for at in np.flatnonzero(kept)]

    by_row = {name: part(getattr(evidence, name)) for name in BY_ROW}
    return replace(evidence, **by_row, repairs=tuple(replace(r, values=part(r.values)) for r in evidence.repairs))


def _repaired(batch: Batch, rows: Ints, repairs: Sequence[Repair]) -> Batch:
    if not len(rows):
        return batch
    features = [each for each in repairs if each.column in batch.encoder.columns]
    dense, counts, y = batch.x.dense.copy() if features else batch.x.dense, batch.x.sparse, batch.y
    for repair in repairs:
        if repair.column == batch.target and batch.classes is None and isinstance(repair.values, np.ndarray):
            y = y.copy()
            y[rows] = repair.values
    for repair in features:
        if len(columns := batch.encoder.places_of(repair.column)):
            cells = _encoded(batch, repair)[:, : len(columns)]
            if columns[0] < dense.shape[1]:
                dense[rows[:, None], columns] = cells
            else:
                counts = _with_cells(counts, rows, columns - dense.shape[1], cells)
    cleaned = batch.rows.changed([Change(each.column, rows, each.values) for each in features])
    return replace(batch, x=Matrix(dense, counts), y=y, rows=cleaned)


def _encoded(batch: Batch, repair: Repair) -> Any:
    """The repair's cells as the encoder would give them. A number has its missing indicator beside it."""
    if feature := next((each for each in batch.encoder.features if each.name == repair.column), None):
        return feature.encode(Cells(as_cells(repair.values, batch.rows.type_of(repair.column))), Notes(strict=False))
    numbers = np.where(np.isinf(repair.values), np.nan, repair.values)  # type: ignore[arg-type]
    return np.column_stack(
        [numbers if repair.column in batch.number_names else np.nan_to_num(numbers), np.isnan(numbers)]
    )


def _with_cells(counts: Any, rows: Ints, columns: Ints, cells: Any) -> Sparse:
    change = (sparse.csr_array(cells) - counts[rows][:, columns]).tocoo()
    return counts + sparse.csr_array((change.data, (rows[change.row], columns[change.col])), shape=counts.shape)
