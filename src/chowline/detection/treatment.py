"""What is done about evidence: a review's decisions and the stated bound come first, and then the repairs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from scipy import sparse

from chowline.core.matrix import Floats, Ints, Mask, Matrix, Sparse
from chowline.core.review import FindingAction
from chowline.detection.batch import Batch
from chowline.detection.evidence import BY_ROW, Evidence, Repair
from chowline.encoding.rows.base import Notes
from chowline.tables.cells.column import Cells


def decided(evidence: Evidence, trusted: Ints, decisions: Mapping[str, FindingAction]) -> Evidence:
    """The evidence without the rows that a person trusts, and with any decision on its finding."""
    if (is_trusted := np.isin(evidence.rows, trusted)).any():
        evidence = _only(evidence, ~is_trusted)
    action, sure = decisions.get(evidence.id), np.ones(len(evidence.rows))
    if action is None:
        return evidence
    evidence = replace(evidence, suspicion=sure, trust=None)
    if action == "trust":
        return replace(evidence, treatment="noted", suspicion=0 * sure, hidden=(), action="Trusted in review.")
    if action == "repair" and evidence.repairs:
        return replace(evidence, treatment="repaired", action="Repaired in review.")
    return replace(evidence, treatment="set_aside", action="Dropped in review.")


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
    return replace(_only(evidence, ~np.isin(np.arange(len(evidence.rows)), spared)), doubts=doubts)


def treated(batch: Batch, evidence: Evidence) -> Batch:
    """The batch with the evidence's repairs made, or its rows set aside."""
    if evidence.treatment == "repaired":
        batch = _repaired(batch, evidence.rows, evidence.repairs)
    elif evidence.treatment == "set_aside":
        trust = batch.trust.copy()
        trust[evidence.rows] *= trust_of(evidence.suspicion) if evidence.trust is None else evidence.trust
        trust[evidence.rows[evidence.flagged]] = 0
        batch = replace(batch, trust=trust)
    return batch


def trust_of(suspicion: Floats) -> Floats:
    """Sharper than 1 - suspicion: a group of doubtful rows would otherwise keep enough weight to vindicate itself."""
    return np.asarray((1 - suspicion) ** 2 / ((1 - suspicion) ** 2 + suspicion**2))


def _only(evidence: Evidence, kept: Mask) -> Evidence:
    def part(values: Any) -> Any:
        if values is None or isinstance(values, str):
            return values
        return values[kept] if isinstance(values, np.ndarray) else [values[at] for at in np.flatnonzero(kept)]

    by_row = {name: part(getattr(evidence, name)) for name in BY_ROW}
    return replace(evidence, **by_row, repairs=tuple(replace(r, values=part(r.values)) for r in evidence.repairs))


def _repaired(batch: Batch, rows: Ints, repairs: Sequence[Repair]) -> Batch:
    if not len(rows):
        return batch
    in_features = any(repair.column != batch.target for repair in repairs)
    dense, counts, y = batch.x.dense.copy() if in_features else batch.x.dense, batch.x.sparse, batch.y.copy()
    for repair in repairs:
        if repair.column == batch.target:
            y[rows] = repair.values
        elif len(columns := batch.encoded(repair.column)):
            cells = _encoded(batch, repair)
            if columns[0] < dense.shape[1]:
                dense[rows[:, None], columns[: cells.shape[1]]] = cells
            else:
                counts = _with_cells(counts, rows, columns - dense.shape[1], cells)
    return replace(batch, x=Matrix(dense, counts), y=y)


def _encoded(batch: Batch, repair: Repair) -> Any:
    """The repair's cells as the matrix holds them. A date's are days since 1970."""
    feature = next((each for each in batch.encoder.features if each.name == repair.column), None)
    if feature is None:
        return np.asarray(repair.values)[:, None]
    cells: list[Any] = list(repair.values)
    if isinstance(repair.values, np.ndarray):
        cells = [None if np.isnan(days) else datetime(1970, 1, 1) + timedelta(days) for days in cells]
    return feature.encode(Cells(cells), Notes(strict=False))


def _with_cells(counts: Any, rows: Ints, columns: Ints, cells: Any) -> Sparse:
    change = (sparse.csr_array(cells) - counts[rows][:, columns]).tocoo()
    return counts + sparse.csr_array((change.data, (rows[change.row], columns[change.col])), shape=counts.shape)
