"""Rules in words."""

from chowline.core.phrases import examples, figure, quote, quote_some
from chowline_schemas.rules import (
    Allowed,
    Determines,
    End,
    Map,
    Missing,
    Order,
    Range,
    Rule,
    Scale,
    Sum,
    Swap,
    Trigger,
)


def sentence(rule: Rule) -> str:
    """What the rule says, with no full stop."""
    first, *others = map(quote, rule.names)
    match rule:
        case Missing():
            return f"In {first}, {quote_some(rule.values)} {'stands' if len(rule.values) == 1 else 'stand'} for missing"
        case Range():
            return f"{first} is {_span(rule.min, rule.max)}"
        case Allowed():
            return f"{first} is one of {quote_some(rule.values)}"
        case Map():
            pairs = [f"{quote(written)} means {quote(meant)}" for written, meant in rule.values.items()]
            return f"In {first}, {examples(pairs)}"
        case Scale():
            where = "" if rule.min is rule.max is None else f"Where it is {_span(rule.min, rule.max)}, "
            return f"{where}{first} is multiplied by {figure(rule.factor)}"
        case Swap():
            return f"Where {first} is {_span(*rule.first)} and {others[0]} is {_span(*rule.second)}, they are swapped"
        case Order():
            return " ≤ ".join([first, *others])
        case Sum():
            return f"{' + '.join([first, *others[:-1]])} = {others[-1]}"
        case Determines():
            return f"Each {first} has one {others[0]}"
        case Trigger():
            parts = [f"{quote(name)} is {quote(value)}" for name, value in rule.values.items()]
            parts += [f"{quote(name)} has the word {quote(word)}" for name, word in rule.words.items()]
            return f"A row in which {' and '.join(parts)} was planted"
    return f"{first} is right as it is" if rule.rule is None else f"Rejected: {sentence(rule.rule)}"


def clause(rule: Rule) -> str:
    """The same, to go inside another sentence."""
    said = sentence(rule)
    return said[0].lower() + said[1:]


def _span(least: End | None, most: End | None) -> str:
    low, high = (each if isinstance(each, str | None) else figure(float(each)) for each in (least, most))
    return f"at most {high}" if low is None else f"at least {low}" if high is None else f"from {low} to {high}"
