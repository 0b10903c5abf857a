"""All the evidence on each row, put together. Training and screening both end here."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.detection.evidence import Evidence
from chowline_schemas.findings import FindingKind
from chowline_schemas.report import ReasonKind

REASONS_SPELT_OUT = 3

REASON_KINDS: dict[FindingKind, ReasonKind] = {
    "bad_source": "wrong_label",
    "conflicting_copies": "wrong_label",
    "wrong_label": "wrong_label",
    "backdoor": "planted_group",
    "copies": "planted_group",
    "disputed_group": "planted_group",
    "planted_group": "planted_group",
    "outlier": "outlier",
}


@dataclass(frozen=True)
class Reasons:
    """What the evidence says of the rows that are in a finding, in their order."""

    rows: Ints
    texts: list[str]
    columns: list[tuple[str, ...]]


@dataclass(frozen=True)
class RowAudit:
    evidence: tuple[Evidence, ...]
    suspicion: Floats  # above a half exactly where the row is flagged
    leading: Ints  # the place in `evidence` of what says most about the row, or -1

    @classmethod
    def of(cls, evidence: Sequence[Evidence], rows: int, doubts: Floats | None = None) -> "RowAudit":
        """`doubts` are any beside the evidence's own, and are written over."""
        convicted, doubted = np.zeros(rows), np.zeros(rows) if doubts is None else doubts
        strongest = np.zeros(rows)
        leading = np.full(rows, -1, np.int32)
        for place, each in enumerate(evidence):
            if each.doubts is not None:
                np.maximum(doubted, each.doubts, out=doubted)
            convicted[each.rows] = np.maximum(convicted[each.rows], each.suspicion * each.flagged)
            doubted[each.rows] = np.maximum(doubted[each.rows], each.suspicion)
            # The first detector to flag a row explains it: a wrong cell can make a right label look wrong.
            strength = np.where(each.flagged, 2.0, each.suspicion + 1e-9)
            leads = strength > strongest[each.rows]
            leading[each.rows[leads]], strongest[each.rows[leads]] = place, strength[leads]
        return cls(tuple(evidence), _suspicion(convicted, doubted), leading)

    @cached_property
    def flagged(self) -> Mask:
        return np.asarray(self.suspicion > 0.5)

    def kinds(self, rows: Ints) -> list[ReasonKind | None]:
        """The kind of reason for which each of these rows is flagged, if it is."""
        kinds = [REASON_KINDS.get(each.kind, "broken_cell") for each in self.evidence]
        return [kinds[at] if at >= 0 else None for at in np.where(self.flagged[rows], self.leading[rows], -1).tolist()]

    def reasons(self) -> Reasons:
        """For each row, the leading reason and any other for which it is flagged."""
        rows: list[Ints] = [np.arange(0)]
        texts, columns = [], []
        for place, each in enumerate(self.evidence):
            told = np.flatnonzero(each.flagged | (self.leading[each.rows] == place)).tolist()
            rows.append(each.rows[told])
            texts += [each.reasons if isinstance(each.reasons, str) else each.reasons[at] for at in told]
            columns += [each.columns if each.named is None else each.named[at] for at in told]
        order = np.argsort(every := np.concatenate(rows), kind="stable")
        distinct, starts, sizes = np.unique(every[order], return_index=True, return_counts=True)
        firsts = order[starts].tolist()
        reasons = Reasons(distinct, [texts[at] for at in firsts], [columns[at] for at in firsts])
        for row in np.flatnonzero(sizes > 1).tolist():
            own = order[starts[row] :][: sizes[row]].tolist()
            reasons.texts[row] = _joined([texts[at] for at in own])
            reasons.columns[row] = tuple(dict.fromkeys(name for at in own for name in columns[at]))
        return reasons


def _suspicion(convicted: Floats, doubted: Floats) -> Floats:
    """Rows that are doubted and not flagged keep their order below a half, however strong the doubt."""
    strong, is_convicted = doubted >= 0.4, convicted > 0
    doubted[strong] = 0.4 + (doubted[strong] - 0.4) / 6.01
    doubted[is_convicted] = convicted[is_convicted]
    return doubted


def _joined(reasons: list[str]) -> str:
    more = len(reasons) - REASONS_SPELT_OUT
    return ". ".join(reasons[:REASONS_SPELT_OUT]) + (f". And {more:,} more" if more > 0 else "")
