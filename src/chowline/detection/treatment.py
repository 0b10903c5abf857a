"""What is done about evidence: a review's decisions and the stated bound come first, and then the repairs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from chowline.core.matrix import Floats, Ints, Mask, Matrix
from chowline.core.review import FindingAction
from chowline.detection.batch import Batch
from chowline.detection.evidence import Evidence, Repair
from chowline.encoding.rows.base import Notes
from chowline.tables.cells.column import Cells


def decided(evidence: Evidence, trusted: Mask, decisions: Mapping[str, FindingAction]) -> Evidence:
    """The evidence without the rows that a person trusts, and with any decision on its finding."""
    if trusted[evidence.rows].any():
        evidence = _only(evidence, ~trusted[evidence.rows])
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
        for repair in evidence.repairs:
            batch = _repaired(batch, evidence.rows, repair)
    elif evidence.treatment == "set_aside":
        trust = batch.trust.copy()
        trust[evidence.rows] *= trust_of(evidence.suspicion) if evidence.trust is None else evidence.trust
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

    by_row = {name: part(getattr(evidence, name)) for name in ("rows", "suspicion", "reasons", "suggested", "trust")}
    return replace(evidence, **by_row, repairs=tuple(replace(r, values=part(r.values)) for r in evidence.repairs))


def _repaired(batch: Batch, rows: Ints, repair: Repair) -> Batch:
    if not len(rows):
        return batch
    if repair.column == batch.target:
        y = batch.y.copy()
        y[rows] = repair.values
        return replace(batch, y=y)
    columns = batch.encoded(repair.column)
    if isinstance(repair.values, np.ndarray):
        return replace(batch, x=_with_cells(batch.x, rows, columns[:1], repair.values[:, None]))
    return replace(batch, x=_with_cells(batch.x, rows, columns, _encoded_levels(batch, repair.column, repair.values)))


def _encoded_levels(batch: Batch, column: str, levels: Sequence[str]) -> Any:
    feature = next(each for each in batch.encoder.features if each.name == column)
    return feature.encode(Cells(list(levels)), Notes(strict=False))


def _with_cells(x: Matrix, rows: Ints, columns: Ints, cells: Any) -> Matrix:
    split = x.dense.shape[1]
    if not len(columns):
        return x
    if columns[0] < split:
        dense = x.dense.copy()
        dense[rows[:, None], columns] = cells
        return Matrix(dense, x.sparse)
    assert x.sparse is not None
    change = (sparse.csr_array(cells) - x.sparse[rows][:, columns - split]).tocoo()
    places = rows[change.row], columns[change.col] - split
    return Matrix(x.dense, x.sparse + sparse.csr_array((change.data, places), shape=x.sparse.shape))
