"""A review's changes, made on any of a name's tables, as they apply to one of them."""

from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pydantic import BaseModel

from chowline.core.phrases import count
from chowline.review.row_keys import RowKey, find_row, key_of
from chowline.review.standing import Standing, with_cells
from chowline_schemas.review import Decision, ReviewChange, RowPart, UnmatchedDecision

if TYPE_CHECKING:
    from chowline.review.row_index import RowIndex

Indexer = Callable[[tuple[str, ...]], "RowIndex"]  # of one table, by some of its columns


class Origin(BaseModel, frozen=True):
    """The table on which changes were made."""

    dataset_id: str
    target: str
    id_column: str | None
    columns: tuple[str, ...]  # those that make a row's content


def row_of(undone: int | str | RowPart) -> int | None:
    """None for a finding."""
    return undone.row if isinstance(undone, RowPart) else undone if isinstance(undone, int) else None


def rows_of(change: ReviewChange) -> set[int]:
    return {row for row in (*map(row_of, change.undo), *(each.row for each in change.decisions)) if row is not None}


def keys_of(change: ReviewChange, origin: Origin, index: Indexer) -> dict[int, RowKey]:
    """What must be kept beside a change, so that its rows can be found in other tables."""
    if not (rows := rows_of(change)):
        return {}
    ids, contents = None if origin.id_column is None else index((origin.id_column,)), index(origin.columns)
    return {row: key_of(row, ids, contents) for row in rows}


@dataclass(frozen=True)
class Followed:
    """A name's review, on one table."""

    standing: Standing
    unmatched: Standing  # its rows are places in `sources`
    sources: list[tuple[str, int]]  # a dataset and one of its rows
    altered: int  # decided rows that were found by their id, and whose cells are no longer those that were seen
    damaged: list[str] = field(default_factory=list)  # stored parts of the review that cannot be read

    def unmatched_decisions(self) -> list[UnmatchedDecision]:
        return [
            UnmatchedDecision(**{**dict(each), "row": row}, dataset_id=dataset_id)
            for each in self.unmatched
            if each.row is not None
            for dataset_id, row in [self.sources[each.row]]
        ]

    def warnings(self) -> list[str]:
        warnings = []
        if unmatched := len(self.unmatched):
            warnings.append(
                f"The review has {count(unmatched, 'decision')} that matched no row of this table, kept for later ones."
            )
        if self.altered:
            warnings.append(
                f"The review followed `id_column` to {count(self.altered, 'row')} whose cells have changed since."
            )
        if self.damaged:
            warnings.append(
                f"The review has {count(len(self.damaged), 'file')} damaged or missing, whose decisions were left out. "
                "Restore from a backup what `chowline check` names, or make those decisions again."
            )
        return warnings


class Follower:
    """Takes a name's changes in their order."""

    def __init__(self, dataset_id: str, columns: Collection[str], index: Indexer, standing: Standing) -> None:
        self._dataset_id, self._columns, self._index = dataset_id, frozenset(columns), index
        self._standing, self._unmatched = standing, Standing(standing.target)
        self._places: dict[Hashable, int] = {}
        self._sources: list[tuple[str, int]] = []
        self._altered: set[int] = set()

    def so_far(self) -> Followed:
        altered = sum(self._standing.on_row(row) is not None for row in self._altered)
        return Followed(self._standing.copy(), self._unmatched.copy(), list(self._sources), altered)

    def apply(self, change: ReviewChange, origin: Origin, keys: Mapping[int, RowKey]) -> ReviewChange:
        """Returns the part of the change that took effect on this table, in its row numbers."""
        applied = ReviewChange(overwrite=change.overwrite)
        same_target = origin.target == self._standing.target
        here = self._rows_here(rows_of(change), origin, keys) if same_target else {}

        def place(row: int) -> int:
            key = keys.get(row)
            identity = (origin.dataset_id, row) if key is None else key.id or (key.content, key.twin)
            if (origin.target, identity) not in self._places:
                self._places[origin.target, identity] = len(self._sources)
                self._sources.append((origin.dataset_id, row))
            return self._places[origin.target, identity]

        for what in change.undo:
            if not isinstance(what, str):
                row = what if isinstance(what, int) else what.row
                self._unmatched.undo(_part_at(what, place(row)))
                if row in here:
                    applied.undo.append(_part_at(what, here[row]))
            elif same_target:
                applied.undo.append(what)
        for what in applied.undo:
            self._standing.undo(what)
        for decision in change.decisions:
            fitting = decision if same_target else None
            if decision.row is not None:
                fitting, rest = self._split(decision) if decision.row in here else (None, decision)
                fitting = fitting and _decision_at(fitting, here[decision.row])
                if rest:
                    self._unmatched.add(_decision_at(rest, place(decision.row)), change.overwrite)
            if fitting and (added := self._standing.add(fitting, change.overwrite)):
                applied.decisions.append(added)
        return applied

    def _rows_here(self, rows: set[int], origin: Origin, keys: Mapping[int, RowKey]) -> dict[int, int]:
        if origin.dataset_id == self._dataset_id:
            self._altered -= rows
            return {row: row for row in rows}
        if not keys:
            return {}
        ids = self._index((origin.id_column,)) if origin.id_column and origin.id_column in self._columns else None
        contents = self._index(origin.columns) if self._columns.issuperset(origin.columns) else None
        here = {row: found for row, key in keys.items() if (found := find_row(key, ids, contents)) is not None}
        self._altered.difference_update(here.values())
        if contents is not None:
            self._altered.update(at for row, at in here.items() if int(contents.digests[at]) != keys[row].content)
        return here

    def _split(self, decision: Decision) -> tuple[Decision | None, Decision | None]:
        """The part that this table has the columns for, and the rest."""
        if decision.cells is None:
            return decision, None
        fitting = {name: cell for name, cell in decision.cells.items() if name in self._columns}
        rest = {name: cell for name, cell in decision.cells.items() if name not in fitting}
        return with_cells(decision, fitting), with_cells(decision, rest)


def _decision_at(decision: Decision, row: int) -> Decision:
    return decision if decision.row == row else decision.model_copy(update={"row": row})


def _part_at(what: int | RowPart, row: int) -> int | RowPart:
    return row if isinstance(what, int) else RowPart(row=row, column=what.column)
