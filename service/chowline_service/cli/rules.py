"""`chowline rules`."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence

from chowline.errors import InputError
from chowline.rules.lists import changes_in_words
from chowline_schemas.rules import Rule
from chowline_service.cli.files import check_outputs
from chowline_service.cli.models import local_model, remote_model
from chowline_service.cli.rule_files import read_rules, rules_text, write_rules
from chowline_service.cli.text import say


def run(arguments: Namespace) -> None:
    check_outputs([arguments.output], [arguments.model, arguments.replace], arguments.force)
    if model := local_model(arguments.model, arguments):
        if arguments.replace:
            raise InputError("A model file's rules are part of its fit. Train again with --rules.")
        before = rules = model.rules()
    else:
        with remote_model(arguments.model, arguments) as remote:
            before = rules = remote.rules()
            if arguments.replace:
                rules = remote.set_rules(read_rules(arguments.replace), replacing=before)
    if arguments.output:
        write_rules(arguments.output, rules, arguments.force)
    if arguments.json or not (arguments.output or arguments.replace):
        sys.stdout.buffer.write(rules_text(rules))
    elif arguments.replace:
        say(_describe(before, rules))


def _describe(*lists: Sequence[Rule]) -> Iterator[str]:
    before, after = ([each for each in rules if each.status == "stated"] for rules in lists)
    if before == after:
        yield "The stated rules were these already."
    else:
        text, details = changes_in_words(before, after)
        yield from (text, *details, "The name's next version will have them: see `chowline retrain`.")
