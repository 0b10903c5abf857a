"""`chowline keys`."""

from argparse import Namespace
from collections.abc import Iterator

from pydantic import TypeAdapter

from chowline.client import Client
from chowline_schemas.keys import LOCAL, Key
from chowline_service.cli.table_commands import service_url
from chowline_service.cli.text import say, warn


def run(arguments: Namespace) -> None:
    with Client(service_url(arguments)) as client:
        if arguments.action == "add":
            key = client.add_key(arguments.name, arguments.role, arguments.models)
            if key.by == LOCAL.name:
                warn(["This service also answers callers with no key, as admins. Start it with CHOWLINE_API_KEY set."])
            say([key.model_dump_json() if arguments.json else key.key])
        elif arguments.action == "list":
            keys = client.list_keys()
            say([TypeAdapter(list[Key]).dump_json(keys).decode()] if arguments.json else _table(keys))
        else:
            client.revoke_key(arguments.name)


def _table(keys: list[Key]) -> Iterator[str]:
    rows = [("name", "role", "models", "made", "by")]
    rows += [(key.name, key.role, ",".join(key.models or "*"), f"{key.created_at:%Y-%m-%d}", key.by) for key in keys]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
