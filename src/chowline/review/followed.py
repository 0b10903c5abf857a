"""A name's review as it stands on one table, and what of it does not apply there."""

from dataclasses import dataclass, field

from chowline.core.phrases import count
from chowline.review.layers import Layers
from chowline.review.origin import Origin
from chowline.review.row_keys import RowKey
from chowline.review.seen_rows import brief
from chowline.review.standing import Standing
from chowline_schemas.review import Decision, UnmatchedDecision


@dataclass(frozen=True)
class Source:
    """The row on which an unmatched decision was made."""

    origin: Origin
    row: int
    key: RowKey | None


@dataclass(frozen=True)
class Followed:
    """A name's review, on one table."""

    standing: Standing
    unmatched: Standing  # its rows are places in `sources`
    sources: list[Source] = field(default_factory=list)
    layers: dict[str, Layers] = field(default_factory=dict)  # by finding
    held: dict[tuple[str, str], Decision] = field(default_factory=dict)  # the last to stand, by finding and action
    altered: int = 0  # decided rows that were found by their id, and whose cells are no longer those that were seen
    namesakes: int = 0  # undecided rows that have a decided row's id
    renumbered: bool = False  # whether an earlier table gave this one's ids to other things
    damaged: list[str] = field(default_factory=list)  # stored parts of the review that cannot be read

    def unmatched_decisions(self) -> list[UnmatchedDecision]:
        """Those on findings, and then the others."""
        made = [(each, None, table) for layers in self.layers.values() for table, each in layers.unmatched().items()]
        sources = ((each, self.sources[each.row]) for each in self.unmatched if each.row is not None)
        return [
            UnmatchedDecision(**{**dict(brief(each)), "row": row}, dataset_id=table)
            for each, row, table in (*made, *((each, at.row, at.origin.dataset_id) for each, at in sources))
        ]

    def count_unmatched(self) -> int:
        return len(self.unmatched) + sum(len(layers.unmatched()) for layers in self.layers.values())

    def warnings(self) -> list[str]:
        warnings = []
        if unmatched := self.count_unmatched():
            why = " Its ids name other rows than they did, so rows were found by their content." * self.renumbered
            kept = (
                f"The review has {count(unmatched, 'decision')} that matched no row of this table, kept for later ones."
            )
            warnings.append(kept + why)
        if self.altered:
            warnings.append(
                f"The review followed `id_column` to {count(self.altered, 'row')} whose cells have changed since."
            )
        if self.namesakes:
            warnings.append(
                f"The review does not apply to {count(self.namesakes, 'row')} with a decided row's id and other cells."
            )
        if self.damaged:
            warnings.append(
                f"The review has {count(len(self.damaged), 'file')} damaged or missing, whose decisions were left out. "
                "Restore from a backup what `chowline check` names, or make those decisions again."
            )
        return warnings
