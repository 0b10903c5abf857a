"""What a request changes in a review, given the decisions that stand as it arrives."""

from collections.abc import Iterator
from datetime import datetime

from chowline.core.phrases import quote
from chowline.review.followed import Followed, Source
from chowline.review.layers import Layers, root_of
from chowline.review.origin import parts_of
from chowline.review.standing import Standing
from chowline_schemas.review import Decision, ListedDecision, ReviewChange
from chowline_workers.errors import ConflictError


def as_logged(change: ReviewChange) -> ReviewChange:
    """The decisions of this table that it withdraws are plainly undone, once `check_withdrawn` lets them be."""
    own = [part for each in change.withdraw if each.dataset_id is None for part in parts_of(each)]
    return change.model_copy(update={"undo": [*change.undo, *own], "withdraw": []})


def check_withdrawn(change: ReviewChange, review: Followed) -> None:
    """One that is gone already needs no taking back. One that has been replaced is someone's newer word."""
    for decision in change.withdraw:
        if decision.dataset_id is None and (rival := _rival(decision, review.standing)):
            subject = "this finding" if decision.row is None else f"row {decision.row:,}"
            who = quote(rival.by) if rival.by else "Someone"
            raise ConflictError(f"{who} has since decided on {subject}, so nothing was changed.")


def spared_by(change: ReviewChange, review: Followed) -> dict[str, list[datetime]]:
    """A finding's id may also have been decided on rows that this table lacks, which the person does not see.

    A plain `undo` of an id on which nothing stands here can only mean those.
    """
    standing = set(map(root_of, review.standing.findings))
    roots = {root_of(each.finding) for each in (*change.decisions, *change.withdraw) if each.finding}
    roots.update(root for what in change.undo if isinstance(what, str) and (root := root_of(what)) in standing)
    return {root: unseen for root in roots if (unseen := review.layers.get(root, Layers()).unseen())}


def unmatched_rows(change: ReviewChange, review: Followed) -> Iterator[tuple[Source, ReviewChange]]:
    """For each unmatched decision on a row that is withdrawn, what takes it back in the table where it was made."""
    places = {(each.origin.dataset_id, each.row): place for place, each in enumerate(review.sources)}
    for decision in change.withdraw:
        if decision.dataset_id and decision.row is not None:
            place = places.get((decision.dataset_id, decision.row))
            if place is not None and (part := review.unmatched.upheld(decision.model_copy(update={"row": place}))):
                undo = parts_of(part.model_copy(update={"row": decision.row}))
                yield review.sources[place], ReviewChange(undo=list(undo))


def unmatched_findings(change: ReviewChange, review: Followed) -> Iterator[tuple[str, list[datetime]]]:
    """The same on findings: each id, and the decisions on it that stay."""
    for decision in change.withdraw:
        if decision.dataset_id and decision.finding:
            layers = review.layers.get(root := root_of(decision.finding), Layers())
            if (made := layers.unmatched().get(decision.dataset_id)) and made.action == decision.action:
                yield root, layers.unseen(decision.dataset_id)


def _rival(decision: ListedDecision, standing: Standing) -> Decision | None:
    if decision.row is not None and decision.cells is not None:
        now = standing.cells(decision.row)
        replaced = any(now.get(name, cell) != cell for name, cell in decision.cells.items())
        return standing.corrections[decision.row] if replaced else None
    stands = (
        standing.findings.get(decision.finding or "") if decision.row is None else standing.verdicts.get(decision.row)
    )
    return stands if stands and not (standing.upheld(decision) and stands.by == decision.by) else None
