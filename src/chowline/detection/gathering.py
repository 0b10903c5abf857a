"""The evidence on several parts of a table, as evidence on the whole."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, repeat
from typing import Any

import numpy as np

from chowline.core.matrix import Ints
from chowline.core.phrases import count
from chowline.detection.audit import RowAudit
from chowline.detection.evidence import BY_ROW, Evidence


class Gathering:
    def __init__(self, rows: int) -> None:
        self._doubts = np.zeros(rows)
        self._pieces: dict[tuple[str, int], list[tuple[int, Evidence]]] = defaultdict(list)  # with each part's size

    def add(self, part: Ints, evidence: Sequence[Evidence]) -> None:
        """`part` holds the numbers that the rows of the evidence's batch have in the table."""
        seen: Counter[str] = Counter()  # two faults of one kind in one column can share an id
        for each in evidence:
            if each.doubts is not None:
                self._doubts[part] = np.maximum(self._doubts[part], each.doubts)
            rows = part[each.rows]
            self._doubts[rows] = np.maximum(self._doubts[rows], each.suspicion)  # in case the finding leaves them out
            self._pieces[each.id, seen[each.id]].append((len(part), replace(each, rows=rows, doubts=None)))
            seen[each.id] += 1

    def audit(self) -> RowAudit:
        return RowAudit.of(list(map(_joined, self._pieces.values())), len(self._doubts), self._doubts)


def _joined(found: list[tuple[int, Evidence]]) -> Evidence:
    """The first part that flags a row, or else that has any, words the finding and decides its treatment."""
    size, first = max(found, key=lambda each: (each[1].flagged.any(), len(each[1].rows) > 0))
    pieces = [each for _, each in found if len(each.rows) and each.treatment == first.treatment]
    if len(pieces) < 2:
        return first
    by_row = {name: _chained([getattr(each, name) for each in pieces], pieces) for name in BY_ROW}
    repairs = tuple(
        replace(repair, values=_chained([each.repairs[at].values for each in pieces], pieces))
        for at, repair in enumerate(first.repairs)
    )
    text = f"{first.text} That is among {count(size, 'row')}; the whole table has {len(by_row['rows']):,} such rows."
    return replace(first, **by_row, repairs=repairs, text=text)


def _chained(fields: list[Any], pieces: list[Evidence]) -> Any:
    """One field of each piece: an entry for each of its rows, one text for them all, or nothing."""
    if any(field is None for field in fields):
        return None
    if isinstance(fields[0], np.ndarray):
        return np.concatenate(fields)
    sizes = (len(each.rows) for each in pieces)
    return list(chain(*(repeat(f, n) if isinstance(f, str) else f for f, n in zip(fields, sizes, strict=True))))
