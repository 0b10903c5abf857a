"""A name's stated rules as one list: its own, and those that its review's decisions state or reject."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from chowline.core.phrases import quote_some
from chowline.errors import InputError
from chowline.learning.stating import rules_of
from chowline.rules.checking import check_rules
from chowline.rules.lists import gist, not_among, rejected_by
from chowline_schemas.review import Decision
from chowline_schemas.rules import MOST_RULES, Rule
from chowline_schemas.tables import ColumnType
from chowline_workers.storage.rulebooks import Line

Types = Mapping[str, ColumnType]


def decided_rules(decisions: Iterable[Decision]) -> list[Rule]:
    return [step.rule for each in decisions for step in rules_of(each)]


def placed_rules(lines: Sequence[Line], decisions: Iterable[Decision]) -> list[Rule]:
    """The name's own, and those of decisions that a person has given a place among them."""
    decided = {gist(rule): rule for rule in decided_rules(decisions)}
    return [rule for each in lines if (rule := decided.get(gist(each.rule)) if each.decided else each.rule)]


def stated_rules(lines: Sequence[Line], decisions: Collection[Decision]) -> list[Rule]:
    """In the order in which they run, and without any that a decision rejects."""
    decided = decided_rules(decisions)
    return not_among([*placed_rules(lines, decisions), *decided], rejected_by(decided))


def fitting(rules: Sequence[Rule], types: Types) -> tuple[list[Rule], list[str]]:
    """Those whose columns a table has, and a warning of the others, which are kept for tables that have them."""
    lacking = sorted({name for rule in rules for name in rule.names} - types.keys())
    warnings = [f"The name has rules for columns that this table lacks: {quote_some(lacking)}."] * bool(lacking)
    return [rule for rule in rules if all(name in types for name in rule.names)], warnings


def check_stated(kept: Sequence[Rule], new: Sequence[Rule], types: Types, target: str) -> None:
    """Only a rule that the name already has may be for a column that this table lacks."""
    added = not_among(new, kept)
    check_count(len(kept) + len(added))
    check_rules([*fitting(kept, types)[0], *added], types, target)


def check_count(rules: int) -> None:
    if rules > MOST_RULES:
        raise InputError(f"The name would have {rules:,} rules, and the most is {MOST_RULES:,}. Take some back first.")
