"""What makes a row the same row in another table: its id, or else its content."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import BaseModel

if TYPE_CHECKING:
    from chowline.review.row_index import RowIndex

BLANK = 0  # the digest of a cell with no value


@dataclass(frozen=True, slots=True)  # a review holds one for each decided row
class RowKey:
    id: int | None  # only if no other row of its table has that id
    content: int
    twin: int  # how many identical rows come before it
    cells: dict[str, int] | None = None  # if it has an id, the digests of the cells that were given new values


class IdSample(BaseModel, frozen=True):
    """Some rows of a table, which tell whether another table gives their ids to the same things."""

    ids: tuple[int, ...]
    cells: tuple[tuple[str, str], ...]  # a column, and in hexadecimal one byte of each row's digest


def keys_for(rows: Sequence[int], ids: "RowIndex | None", contents: "RowIndex") -> dict[int, RowKey]:
    digests = contents.digests[rows].tolist()
    own_ids = [None] * len(rows) if ids is None else ids.own_digests(rows)
    return {
        row: RowKey(own_id, content, int(twins.searchsorted(row)))
        for row, own_id, content, twins in zip(rows, own_ids, digests, contents.rows(digests), strict=True)
    }


def find_rows(
    keys: Mapping[int, RowKey], ids: "RowIndex | None", contents: "RowIndex | None", content_has_id: bool
) -> dict[int, list[int]]:
    """An id that several rows share decides nothing. Among identical rows, the second stands for the second.

    A row that had an id of its own was one record, so all its copies stand for it.
    """
    found: dict[int, list[int]] = {}
    if contents is not None:
        for (row, key), same in zip(keys.items(), contents.rows([key.content for key in keys.values()]), strict=True):
            if len(rows := same if key.id is not None and content_has_id else same[key.twin : key.twin + 1]):
                found[row] = rows.tolist()
    return found | {row: rows for row, rows in with_same_id(keys, ids).items() if len(rows) == 1}


def with_same_id(keys: Mapping[int, RowKey], ids: "RowIndex | None") -> dict[int, list[int]]:
    if ids is None:
        return {}
    named = {row: key.id for row, key in keys.items() if key.id is not None}
    return {row: rows.tolist() for row, rows in zip(named, ids.rows(list(named.values())), strict=True)}
