"""Ids that sort by age, and safe keys for text that users chose."""

import hashlib
import re
import secrets
import time
from datetime import UTC, datetime

from chowline_workers.storage.layout import ID

_ID = re.compile(ID)


def new_id(prefix: str) -> str:
    return f"{prefix}_{time.time_ns() // 1000:014x}{secrets.token_hex(5)}"


def first_id_at(prefix: str, seconds: float) -> str:
    """Sorts before every id that is made from that time on."""
    return f"{prefix}_{int(seconds * 1e6):014x}"


def time_of(made_id: str) -> datetime:
    return datetime.fromtimestamp(int(made_id.rpartition("_")[2][:14], 16) / 1e6, UTC)


def is_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


def digest(text: str) -> str:
    """Stands for `text` in a key, so that no user's text becomes a path."""
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()
