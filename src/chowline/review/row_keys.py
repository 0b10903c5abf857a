"""What makes a row the same row in another table: its id, or else its content."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from chowline.review.row_index import RowIndex

BLANK = 0  # the digest of a cell with no value


@dataclass(frozen=True, slots=True)  # a review holds one for each decided row
class RowKey:
    id: int | None  # only if no other row of its table has that id
    content: int
    twin: int  # how many identical rows come before it


def key_of(row: int, ids: "RowIndex | None", contents: "RowIndex") -> RowKey:
    content, own_id = int(contents.digests[row]), BLANK if ids is None else int(ids.digests[row])
    unique = ids is not None and own_id != BLANK and len(ids.rows(own_id)) == 1
    return RowKey(id=own_id if unique else None, content=content, twin=int(contents.rows(content).searchsorted(row)))


def find_row(key: RowKey, ids: "RowIndex | None", contents: "RowIndex | None") -> int | None:
    """An id that several rows share decides nothing. Among identical rows, the second stands for the second."""
    if key.id is not None and ids is not None and len(rows := ids.rows(key.id)) == 1:
        return int(rows[0])
    if contents is not None and key.twin < len(rows := contents.rows(key.content)):
        return int(rows[key.twin])
    return None
