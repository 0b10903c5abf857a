"""A review's changes, made on any of a name's tables, as they apply to one of them."""

from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from chowline.review.followed import Followed, Source
from chowline.review.layers import Layer, Layers, root_of
from chowline.review.origin import Indexer, Origin, parts_of, rows_of
from chowline.review.row_keys import RowKey, find_rows, with_same_id
from chowline.review.seen_rows import on_rows, reworded, rows_seen
from chowline.review.standing import Standing, with_cells
from chowline_schemas.review import Decision, ReviewChange, RowPart

SparedDecisions = Mapping[str, Collection[datetime]]  # by finding, the earlier decisions that a change leaves alone

LONG_AGO = datetime.fromtimestamp(0, UTC)


@dataclass(frozen=True)
class _Match:
    """Where the rows of one change are in this table."""

    origin: Origin
    keys: Mapping[int, RowKey]
    here: dict[int, list[int]]
    by_id: bool = True  # whether the two tables' ids name the same things
    altered: set[int] = field(default_factory=set)  # this table's rows that differ from those that were seen

    def identity(self, row: int) -> Hashable:
        if (key := self.keys.get(row)) is None:
            return self.origin.target, self.origin.dataset_id, row
        return self.origin.target, (self.by_id and key.id) or (key.content, key.twin)


class Follower:
    """Takes a name's changes in their order. `is_renumbered` says whether an origin's ids mean other things here."""

    def __init__(
        self,
        dataset_id: str,
        columns: Collection[str],
        index: Indexer,
        is_renumbered: Callable[[Origin], bool],
        standing: Standing,
    ) -> None:
        self._dataset_id, self._columns = dataset_id, frozenset(columns)
        self._index, self._is_renumbered = index, is_renumbered
        self._standing, self._unmatched = standing, Standing(standing.target)
        self._layers: dict[str, Layers] = {}
        self._held: dict[tuple[str, str], Decision] = {}
        self._places: dict[Hashable, int] = {}
        self._sources: list[Source] = []
        self._altered: set[int] = set()
        self._namesakes: dict[int, int] = {}  # by row, the one with its id that a change was about
        self._renumbered = False
        for key, decision in list(standing.findings.items()):
            layer = Layer(decision, LONG_AGO, dataset_id, on_rows=False, matched=True)
            self._layers[root_of(key)] = Layers((layer,))

    def so_far(self) -> Followed:
        standing = self._standing.copy()
        decided = set(standing.rows()) if self._altered or self._namesakes else set()
        altered = len(decided & self._altered)
        decided.update(*map(rows_seen, standing.findings.values() if self._namesakes else ()))
        return Followed(
            standing,
            self._unmatched.copy(),
            list(self._sources),
            dict(self._layers),
            dict(self._held),
            altered=altered,
            namesakes=sum(other in decided and row not in decided for row, other in self._namesakes.items()),
            renumbered=self._renumbered,
        )

    def apply(
        self, change: ReviewChange, origin: Origin, keys: Mapping[int, RowKey], at: datetime, spared: SparedDecisions
    ) -> ReviewChange:
        """Returns the part of the change that took effect on this table, in its row numbers."""
        applied = ReviewChange(overwrite=change.overwrite)
        same_target = origin.target == self._standing.target
        match = self._match(rows_of(change), origin, keys) if same_target else _Match(origin, keys, {})
        for what in change.undo:
            if not isinstance(what, str):
                row = what if isinstance(what, int) else what.row
                self._forget_unmatched(what, match.identity(row))
                for part in (_part_at(what, here) for here in match.here.get(row, ())):
                    self._standing.undo(part)
                    applied.undo.append(part)
            elif same_target:
                root = root_of(what)
                self._restack(root, self._layers.get(root, Layers()).undo(what, spared.get(root, ())))
                applied.undo.append(what)
        for decision in change.decisions:
            if decision.row is not None:
                self._add_on_row(decision, decision.row, match, applied)
            elif same_target:
                self._add_on_finding(decision, match, at, spared, applied)
        return applied

    def _add_on_row(self, decision: Decision, row: int, match: _Match, applied: ReviewChange) -> None:
        rest: Decision | None = decision
        for here in match.here.get(row, ()):
            fitting, rest = decision, None
            if (cells := decision.cells) is not None:
                fits = {name: cell for name, cell in cells.items() if self._is_as_seen(name, row, here, match)}
                rest = with_cells(decision, {name: cell for name, cell in cells.items() if name not in fits})
                if (part := with_cells(decision, fits)) is None:
                    continue
                fitting = part
            if added := self._standing.add(_decision_at(fitting, here), applied.overwrite):
                applied.decisions.append(added)
                for replaced in parts_of(added) if self._places else ():
                    self._forget_unmatched(replaced, match.identity(row))
        if rest:
            if (identity := match.identity(row)) not in self._places:
                self._places[identity] = len(self._sources)
                self._sources.append(Source(match.origin, row, match.keys.get(row)))
            self._unmatched.add(_decision_at(rest, self._places[identity]), applied.overwrite)

    def _forget_unmatched(self, what: int | str | RowPart, identity: Hashable) -> None:
        if identity in self._places and not isinstance(what, str):
            self._unmatched.undo(_part_at(what, self._places[identity]))

    def _add_on_finding(
        self, decision: Decision, match: _Match, at: datetime, spared: SparedDecisions, applied: ReviewChange
    ) -> None:
        root, rows = root_of(decision.finding or ""), rows_seen(decision)
        if decision.seen and match.origin.dataset_id != self._dataset_id:
            columns = decision.seen.repairs
            places = [
                (here, place)
                for place, row in enumerate(rows)
                for here in match.here.get(row, ())
                if all(self._is_as_seen(name, row, here, match) for name in columns)
            ]
            decision = on_rows(decision, places)
            if not rows or [place for _, place in places] != list(range(len(rows))) or match.altered:
                decision = reworded(decision)
        layers = self._layers.get(root, Layers())
        new = Layer(decision, at, match.origin.dataset_id, bool(rows), matched=not rows or bool(rows_seen(decision)))
        if layer := new if applied.overwrite else layers.undecided(new):
            self._restack(root, layers.add(layer, spared.get(root, ())))
            applied.decisions += [layer.decision] * layer.matched

    def _restack(self, root: str, layers: Layers) -> None:
        self._layers[root], findings, standing = layers, self._standing.findings, layers.standing()
        for key in [key for key in findings if root_of(key) == root and key not in standing]:
            del findings[key]
        findings.update(standing)
        self._held.update({(key, each.action): each for key, each in standing.items()})

    def _match(self, rows: set[int], origin: Origin, keys: Mapping[int, RowKey]) -> _Match:
        if origin.dataset_id == self._dataset_id:
            self._altered -= rows
            return _Match(origin, keys, {row: [row] for row in rows})
        if not keys:
            return _Match(origin, keys, {})
        ids = None
        renumbered = origin.id_column in self._columns and self._is_renumbered(origin)
        if origin.id_column and origin.id_column in self._columns and not renumbered:
            ids = self._index((origin.id_column,))
        contents = self._index(origin.columns) if self._columns.issuperset(origin.columns) else None
        here = find_rows(keys, ids, contents, origin.id_column in origin.columns)
        pairs = [(row, at) for row, found in here.items() for at in found]
        altered = {at for row, at in pairs if contents is None or int(contents.digests[at]) != keys[row].content}
        self._altered.difference_update(at for _, at in pairs)
        self._altered.update(() if contents is None else altered)
        for row, named in with_same_id({row: keys[row] for row in here}, ids).items():
            self._namesakes.update({other: here[row][0] for other in named if other not in here[row]})
        self._renumbered |= renumbered
        return _Match(origin, keys, here, not renumbered, altered)

    def _is_as_seen(self, name: str, row: int, here: int, match: _Match) -> bool:
        """A new value is for the cell that was seen. One that has changed since may well be right."""
        if name not in self._columns:
            return False
        seen = (match.keys[row].cells or {}).get(name) if here in match.altered else None
        return seen is None or seen == int(self._index((name,)).digests[here])


def _decision_at(decision: Decision, row: int) -> Decision:
    return decision if decision.row == row else decision.model_copy(update={"row": row})


def _part_at(what: int | RowPart, row: int) -> int | RowPart:
    return row if isinstance(what, int) else RowPart(row=row, column=what.column)
