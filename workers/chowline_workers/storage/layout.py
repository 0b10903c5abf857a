"""The parts of a store's keys, and the one file that is not in a folder."""

import re

ID = r"[a-z]+_[0-9a-f]{24}"
DIGEST = r"[0-9a-f]{64}"
KEY_FILE = "api-key"


def is_sound_key(content: bytes) -> bool:
    """Whether the API key could be sent in a header."""
    return re.fullmatch(rb"[ -~]+", content.strip()) is not None
