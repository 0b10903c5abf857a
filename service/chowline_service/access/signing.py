"""The name that goes on a decision or a rule. On a service with no key, they have none."""

from chowline.review.seen_rows import brief
from chowline.rules.lists import not_among
from chowline_schemas.keys import LOCAL
from chowline_schemas.review import Decision
from chowline_schemas.rules import Keep, Rule


def signed(decisions: list[Decision], by: str) -> list[Decision]:
    """With the key's name in place of any that was sent, and no `seen`."""
    return [_signed(each, _name(by)) for each in map(brief, decisions)]


def signed_rules(rules: list[Rule], by: str) -> list[Rule]:
    """The stated ones, each once, with the key's name in place of any that was sent."""
    return not_among((_stated(each, _name(by)) for each in rules if each.status == "stated"), ())


def _name(by: str) -> str | None:
    return None if by == LOCAL.name else by


def _signed(decision: Decision, name: str | None) -> Decision:
    rules = decision.rules and [_stated(each, None) for each in decision.rules]
    return decision if decision.by == name and not rules else decision.model_copy(update={"by": name, "rules": rules})


def _stated(rule: Rule, name: str | None) -> Rule:
    rejected = {"rule": _stated(rule.rule, None)} if isinstance(rule, Keep) and rule.rule else {}
    return rule.model_copy(update={"status": "stated", "by": name, **rejected})
