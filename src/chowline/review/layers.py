"""The decisions on one finding, as they apply to one table.

A finding's id recurs in other versions and tables, on other rows. A later decision replaces an earlier one only on the
rows that it holds on, so the decisions lie in layers, and those that say the same stand as one.
"""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from datetime import datetime

from chowline.review.seen_rows import joined, rows_seen, without_rows
from chowline_schemas.review import Decision

BESIDE = "~"  # `ID~trust` holds the rows that stay trusted when `ID` is decided otherwise on other rows


def root_of(finding_id: str) -> str:
    return finding_id.partition(BESIDE)[0]


@dataclass(frozen=True)
class Layer:
    decision: Decision  # on this table's rows, less those of later layers
    at: datetime  # when it was made, which names it in every table
    dataset_id: str  # where it was made
    on_rows: bool  # or else it holds in any table
    matched: bool  # whether any of its rows is in this table

    @property
    def stands(self) -> bool:
        return not self.on_rows or bool(rows_seen(self.decision))


@dataclass(frozen=True)
class Layers:
    """Oldest first. A change leaves alone the `spared` layers, which the person could not see from their table."""

    layers: tuple[Layer, ...] = ()

    def add(self, new: Layer, spared: Collection[datetime]) -> "Layers":
        if not new.on_rows:
            return Layers((*(each for each in self.layers if each.at in spared), new))
        rows = set(rows_seen(new.decision))
        earlier = (replace(each, decision=without_rows(each.decision, rows)) for each in self.layers if each.on_rows)
        return Layers((*earlier, new))

    def undecided(self, new: Layer) -> Layer | None:
        """The part of it that replaces nothing."""
        standing = [each for each in self.layers if each.stands]
        if standing and not all(each.on_rows for each in (*standing, new)):
            return None
        rows = {row for each in standing for row in rows_seen(each.decision)}
        rest = replace(new, decision=without_rows(new.decision, rows))
        return rest if rest.stands or not rest.matched else None

    def undo(self, finding_id: str, spared: Collection[datetime]) -> "Layers":
        named = self.layers if finding_id == root_of(finding_id) else self._groups().get(finding_id, [])
        undone = {id(each) for each in named if each.at not in spared}
        return Layers(tuple(each for each in self.layers if id(each) not in undone))

    def standing(self) -> dict[str, Decision]:
        return {
            key: joined([each.decision for each in group]).model_copy(update={"finding": key})
            for key, group in self._groups().items()
        }

    def unmatched(self) -> dict[str, Decision]:
        """By dataset, the last that was made on it."""
        return {each.dataset_id: each.decision for each in self.layers if not each.matched}

    def unseen(self, unmatched_from: str | None = None) -> list[datetime]:
        """What is spared by a change to those that stand here, or else to the unmatched ones from one dataset."""
        if unmatched_from is None:
            return [each.at for each in self.layers if not each.matched]
        return [each.at for each in self.layers if each.matched or each.dataset_id != unmatched_from]

    def _groups(self) -> dict[str, list[Layer]]:
        """The latest decision keeps the id on which it was made."""
        alike: dict[Hashable, list[Layer]] = {}
        for each in reversed(self.layers):
            if each.stands:
                columns = frozenset(each.decision.seen.repairs if each.decision.seen else ())
                alike.setdefault((each.decision.action, columns) if each.on_rows else None, []).insert(0, each)
        groups: dict[str, list[Layer]] = {}
        for group in alike.values():
            key = group[-1].decision.finding or ""
            while key in groups:
                key += BESIDE + group[-1].decision.action
            groups[key] = group
        return groups
