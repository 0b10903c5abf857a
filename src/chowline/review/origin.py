"""Where a change to a review was made: its table, and its rows."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from pydantic import BaseModel

from chowline.review.row_keys import IdSample, RowKey, keys_for
from chowline.review.seen_rows import rows_seen
from chowline_schemas.omitted import Omitted
from chowline_schemas.review import Decision, ReviewChange, RowPart

if TYPE_CHECKING:
    from chowline.review.row_index import RowIndex

Indexer = Callable[[tuple[str, ...]], "RowIndex"]  # of one table, by some of its columns


class Origin(BaseModel, frozen=True):
    """The table on which changes were made."""

    dataset_id: str
    target: str
    id_column: str | None
    columns: tuple[str, ...]  # those that make a row's content
    sample: Omitted[IdSample] = None  # version 0.2 stored none


def row_of(undone: int | str | RowPart) -> int | None:
    """None for a finding."""
    return undone.row if isinstance(undone, RowPart) else undone if isinstance(undone, int) else None


def rows_of(change: ReviewChange) -> set[int]:
    named = {row for row in (*map(row_of, change.undo), *(each.row for each in change.decisions)) if row is not None}
    return named.union(*map(rows_seen, change.decisions))


def parts_of(decision: Decision) -> list[str | RowPart]:
    """What takes it back."""
    if decision.row is None:
        return [decision.finding or ""]
    return [RowPart(row=decision.row, column=name) for name in decision.cells or [None]]


def keys_of(change: ReviewChange, origin: Origin, index: Indexer) -> dict[int, RowKey]:
    """What must be kept beside a change, so that its rows can be found in other tables."""
    if not (rows := sorted(rows_of(change))):
        return {}
    keys = keys_for(rows, None if origin.id_column is None else index((origin.id_column,)), index(origin.columns))
    overwritten: dict[str, list[int]] = {}
    for each in change.decisions:
        for name in each.cells or (each.seen.repairs if each.seen else ()):
            decided = rows_seen(each) if each.row is None else [each.row]
            overwritten.setdefault(name, []).extend(row for row in decided if keys[row].id is not None)
    for name, named in overwritten.items():
        for row, digest in zip(named, index((name,)).digests[named].tolist() if named else (), strict=True):
            key = keys[row]
            keys[row] = RowKey(key.id, key.content, key.twin, {**(key.cells or {}), name: digest})
    return keys
