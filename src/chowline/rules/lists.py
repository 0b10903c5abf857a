"""Comparing lists of rules by what they say, whoever said it."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from chowline.core.phrases import count
from chowline.rules.sentences import sentence
from chowline_schemas.rules import Keep, Rule

MOST_TOLD = 3  # of the rules that were stated, and of those that were taken back


def gist(rule: Rule) -> Hashable:
    def frozen(part: Any) -> Hashable:
        if isinstance(part, dict):
            return frozenset((key, frozen(value)) for key, value in part.items())
        return tuple(map(frozen, part)) if isinstance(part, list) else part

    return frozen(rule.content)


def say_the_same(rules: Iterable[Rule], others: Iterable[Rule]) -> bool:
    """And in the same order."""
    return list(map(gist, rules)) == list(map(gist, others))


def not_among(rules: Iterable[Rule], others: Iterable[Rule]) -> list[Rule]:
    """In order, and each once."""
    known, rest = set(map(gist, others)), dict[Hashable, Rule]()
    for rule in rules:
        if (said := gist(rule)) not in known:
            rest.setdefault(said, rule)
    return list(rest.values())


def rejected_by(rules: Iterable[Rule]) -> list[Rule]:
    return [each.rule for each in rules if isinstance(each, Keep) and each.rule]


def count_changes(before: Sequence[Rule], after: Sequence[Rule]) -> int:
    """A rule that takes another's place is one change, and so is a new order."""
    return max(len(not_among(before, after)), len(not_among(after, before)), int(not say_the_same(before, after)))


def changes_in_words(before: Sequence[Rule], after: Sequence[Rule]) -> tuple[str, list[str]]:
    """A sentence that quotes no cell, and one each for the first few rules that changed."""
    changes = {"stated": not_among(after, before), "took back": not_among(before, after)}
    done = [f"{verb} {count(len(rules), 'rule')}" for verb, rules in changes.items() if rules]
    told = [f"{verb.capitalize()}: {sentence(rule)}." for verb in changes for rule in changes[verb][:MOST_TOLD]]
    return f"{(' and '.join(done) or 'rearranged the rules').capitalize()}.", told
