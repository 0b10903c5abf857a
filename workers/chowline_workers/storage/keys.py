"""Named keys. A secret is `chowline_NAME_RANDOM`, so it leads to its own record, which holds only its hash."""

import re
import secrets
from datetime import UTC, datetime

from chowline_schemas.keys import KEY_NAME, Key, KeyRequest, NewKey
from chowline_schemas.pages import Page
from chowline_workers.errors import ConflictError, NotFoundError
from chowline_workers.storage.ids import digest
from chowline_workers.storage.records import Records
from chowline_workers.storage.store import Store

KEYS = "keys"
FILE_NAME = "([2-7][0-9a-f])+"
_RANDOM_BYTES = 24  # far too many to guess, so a quick hash with no salt is enough
_SECRET = re.compile(f"chowline_({KEY_NAME})_[0-9a-f]{{{2 * _RANDOM_BYTES}}}")


class StoredKey(Key):
    sha256: str

    def is_opened_by(self, secret: str) -> bool:
        return secrets.compare_digest(self.sha256, digest(secret))


def name_in(secret: str) -> str | None:
    """None unless the text has the form of a named key."""
    parts = _SECRET.fullmatch(secret)
    return parts[1] if parts else None


class Keys:
    def __init__(self, store: Store) -> None:
        self._records = Records(store, KEYS, StoredKey, "key", "Revoke it, and make it again.")

    def add(self, asked: KeyRequest, by: str) -> NewKey:
        secret = f"chowline_{asked.name}_{secrets.token_hex(_RANDOM_BYTES)}"
        key = Key(**dict(asked), by=by, created_at=datetime.now(UTC))
        if not self._records.create(_file(key.name), StoredKey(**dict(key), sha256=digest(secret))).is_opened_by(
            secret
        ):
            raise ConflictError(f"There is already a key named `{key.name}`. Revoke it, or choose another name.")
        return NewKey(**dict(key), key=secret)

    def find(self, name: str) -> StoredKey | None:
        """A damaged key counts as none."""
        return self._records.find_all([_file(name)]).get(_file(name))

    def page(self, limit: int, offset: int) -> Page[Key]:
        """By name."""
        files = [file for file in reversed(self._records.names()) if re.fullmatch(FILE_NAME, file)]
        page = self._records.page(files, limit, offset)
        damaged = [bytes.fromhex(file).decode() for file in page.damaged]
        return Page(items=[Key(**dict(key)) for key in page.items], total=page.total, damaged=damaged)

    def revoke(self, name: str) -> None:
        if not (re.fullmatch(KEY_NAME, name) and self._records.exists(_file(name))):
            raise NotFoundError(f"There is no key named `{name[:100]}`.")
        self._records.delete(_file(name))


def _file(name: str) -> str:
    """Some file systems would take `Ann` for `ann`."""
    return name.encode().hex()
