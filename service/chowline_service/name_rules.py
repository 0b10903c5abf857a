"""Reading, checking and replacing the rules of a model's name."""

from collections.abc import Sequence
from contextlib import suppress

from chowline.encoding.plan import column_types
from chowline.review.seen_rows import brief
from chowline.review.standing import Standing
from chowline.rules.lists import gist, not_among, rejected_by, say_the_same
from chowline_schemas.jobs import JobSpec
from chowline_schemas.models import ModelRecord
from chowline_schemas.review import Decision, ListedDecision, ReviewChange
from chowline_schemas.rules import RULES, Keep, Rule
from chowline_workers.errors import ConflictError, DamagedError, StaleError
from chowline_workers.stated_rules import Types, check_stated, decided_rules, stated_rules
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.ids import digest
from chowline_workers.storage.lock import locked
from chowline_workers.storage.rulebooks import Line


def stated_for(catalog: Catalog, record: ModelRecord) -> list[Rule]:
    """What the name's next version is to have."""
    return stated_rules(catalog.rulebooks.read(record.name), catalog.reviews.of(record).standing.findings.values())


def with_found(stated: Sequence[Rule], of_version: Sequence[Rule]) -> list[Rule]:
    """After the stated rules come those that a version found, and on which nobody has spoken since."""
    kept = {each.column for each in stated if isinstance(each, Keep)}
    found = [each for each in of_version if each.status != "stated" and kept.isdisjoint(each.names)]
    return [*stated, *not_among(found, [*stated, *rejected_by(stated)])]


def tag_of(stated: Sequence[Rule]) -> str:
    return f'"{digest(RULES.dump_json(list(stated)).decode())[:32]}"'


def check_job_rules(catalog: Catalog, spec: JobSpec) -> None:
    """Refuse a job whose rules, with its name's, cannot work on its table."""
    lines = catalog.rulebooks.read(spec.name) if spec.name else []
    own = [] if spec.retrain_of else spec.decisions
    if lines or spec.rules or any(each.rules for each in own):
        standing = catalog.reviews.with_revision(spec.name, spec)[0].standing if spec.name else Standing(spec.target)
        _check(catalog, spec, lines, standing, ReviewChange(decisions=own), spec.rules)


def check_decided_rules(catalog: Catalog, record: ModelRecord, change: ReviewChange) -> None:
    """Refuse decisions with which the next version could not be trained."""
    if decided_rules(change.decisions):
        lines, standing = catalog.rulebooks.read(record.name), catalog.reviews.of(record).standing
        _check(catalog, record.spec, lines, standing, change, [])


def _check(
    catalog: Catalog, spec: JobSpec, lines: list[Line], standing: Standing, change: ReviewChange, rules: list[Rule]
) -> None:
    replaced = {*change.undo, *(each.finding for each in (*change.withdraw, *change.decisions))}
    kept = stated_rules(lines, [each for key, each in standing.findings.items() if key not in replaced])
    decided, types = decided_rules(change.decisions), column_types(catalog.datasets.require(spec.dataset_id), spec)
    check_stated(not_among(kept, rejected_by(decided)), [*rules, *decided], types, spec.target)


def replace_rules(
    catalog: Catalog, record: ModelRecord, rules: list[Rule], types: Types, tags: Sequence[str] | None, by: str
) -> None:
    """With `tags`, only if the stated rules have one of them. A decision is taken back if a rule of its is left out."""
    decisions, wanted = list(catalog.reviews.of(record).standing.findings.values()), set(map(gist, rules))
    undone = [each for each in decisions if not wanted.issuperset(map(gist, decided_rules([each])))]
    if undone:
        catalog.datasets.require(record.spec.dataset_id)  # a review cannot change without its table
    kept = stated_rules(_unless_damaged(catalog, record.name) or [], decisions)
    check_stated([each for each in kept if gist(each) in wanted], rules, types, record.target)  # too slow for the lock
    with locked(catalog.store):
        catalog.models.records.require(record.id)
        old = _unless_damaged(catalog, record.name)
        before = stated_rules(old or [], decisions)
        if not (tags is None or tag_of(before) in tags or say_the_same(before, rules)):  # a repeat does no harm
            raise StaleError("The name's rules have changed since they were read, so nothing was changed.")
        staying = [each for each in decisions if each not in undone]
        if old is None or not say_the_same(stated_rules(old, staying), rules):
            lines = _lines(rules, old or [], before, staying, record.spec.dataset_id)
            catalog.rulebooks.replace(record.name, old or [], lines, by)
    for decision in undone:
        with suppress(ConflictError):  # someone has decided again since, and theirs is the later word
            change = ReviewChange(withdraw=[ListedDecision(**dict(brief(decision)))])
            catalog.reviews.add(record.name, record.spec, change, by)


def _unless_damaged(catalog: Catalog, name: str) -> list[Line] | None:
    with suppress(DamagedError):
        return catalog.rulebooks.read(name)
    return None


def _lines(
    rules: list[Rule], old: list[Line], before: list[Rule], decisions: list[Decision], dataset_id: str
) -> list[Line]:
    """A rule that was there before keeps its author."""
    own = {gist(each.rule): each for each in old if not each.decided}
    signed, decided = {gist(each): each for each in before}, set(map(gist, decided_rules(decisions)))
    return [
        own.get(said) or Line(rule=signed.get(said, rule), dataset_id=dataset_id, decided=said in decided)
        for rule, said in zip(rules, map(gist, rules), strict=True)
    ]
