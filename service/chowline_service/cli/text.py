"""Users' text in a terminal."""

import re
import sys
from collections.abc import Iterable

# Control codes, which a terminal obeys; marks that reorder or break a line; and bytes that were not text.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: object) -> str:
    """One line that a terminal shows and does not act on. The escapes are JSON's, so JSON keeps its meaning."""
    return _ACTIVE.sub(lambda found: f"\\u{ord(found[0]):04x}", str(text))


def say(lines: Iterable[str]) -> None:
    for line in lines:
        print(visible(line).encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))


def fail(message: object, code: int) -> int:
    print(f"chowline: {visible(message)}", file=sys.stderr)
    return code


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        print(f"warning: {visible(message)}", file=sys.stderr)
