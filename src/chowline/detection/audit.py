"""All the evidence on each row, put together. Training and screening both end here."""

from collections.abc import Sequence
from dataclasses import dataclass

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
class RowReason:
    """What the evidence says of one row."""

    reason: str
    columns: tuple[str, ...]


@dataclass(frozen=True)
class Audit:
    evidence: tuple[Evidence, ...]
    suspicion: Floats  # above a half exactly where the row is flagged
    leading: Ints  # the place in `evidence` of what says most about the row, or -1

    @classmethod
    def of(cls, evidence: Sequence[Evidence], rows: int) -> "Audit":
        convicted, doubted, strongest = np.zeros((3, rows))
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
        return cls(tuple(evidence), np.where(convicted > 0, convicted, _under_a_half(doubted)), leading)

    @property
    def flagged(self) -> Mask:
        return np.asarray(self.suspicion > 0.5)

    def kinds(self, rows: Ints) -> list[ReasonKind | None]:
        """The kind of reason for which each of these rows is flagged, if it is."""
        kinds = [REASON_KINDS.get(each.kind, "broken_cell") for each in self.evidence]
        return [kinds[at] if at >= 0 else None for at in np.where(self.flagged[rows], self.leading[rows], -1).tolist()]

    def row_reasons(self) -> dict[int, RowReason]:
        """By row, for those in a finding: the leading reason, and any other for which the row is flagged."""
        reasons: dict[int, list[str]] = {}
        columns: dict[int, dict[str, None]] = {}
        for place, each in enumerate(self.evidence):
            for at in np.flatnonzero(each.flagged | (self.leading[each.rows] == place)).tolist():
                row = int(each.rows[at])
                reasons.setdefault(row, []).append(each.reasons if isinstance(each.reasons, str) else each.reasons[at])
                columns.setdefault(row, {}).update(
                    dict.fromkeys(each.columns if each.named is None else each.named[at])
                )
        return {row: RowReason(_joined(said), tuple(columns[row])) for row, said in reasons.items()}


def _under_a_half(suspicion: Floats) -> Floats:
    """Keeps the order of rows that are doubted and not flagged, however strong the doubt."""
    return np.where(suspicion < 0.4, suspicion, 0.4 + (suspicion - 0.4) / 6.01)


def _joined(reasons: list[str]) -> str:
    more = len(reasons) - REASONS_SPELT_OUT
    return ". ".join(reasons[:REASONS_SPELT_OUT]) + (f". And {more:,} more" if more > 0 else "")
