"""Rules as a JSON file. It has one rule a line, so that a change to one shows as that line's."""

import json
from collections.abc import Sequence
from pathlib import Path

from chowline.core.checking import checked
from chowline.errors import InputError
from chowline_schemas.rules import Rule, RuleList
from chowline_service.cli.files import write_file
from chowline_service.cli.text import visible


def read_rules(path: str) -> list[Rule]:
    try:
        return checked(RuleList, {"rules": json.loads(Path(path).read_bytes())}).root
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None


def rules_text(rules: Sequence[Rule]) -> bytes:
    lines = (visible(json.dumps(each.model_dump(mode="json"), ensure_ascii=False)) for each in rules)
    return ("[" + ",".join(f"\n  {line}" for line in lines) + "\n]\n").encode()


def write_rules(path: Path, rules: Sequence[Rule], force: bool) -> None:
    write_file(path, lambda draft: draft.write_bytes(rules_text(rules)), force)
