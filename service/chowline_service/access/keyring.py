"""From a named key's secret to its holder, reading the store about once a second for each key in use."""

import time

from anyio.to_thread import run_sync

from chowline_service.news import News
from chowline_workers.storage.keys import Keys, StoredKey

# How long a key that another replica has revoked can go on working. This machine's processes stop it at once.
RECHECK_SECONDS = 1.0


class Keyring:
    def __init__(self, keys: Keys, news: News) -> None:
        self._keys, self._news = keys, news
        self._recent: dict[str, tuple[StoredKey, float, bytes]] = {}

    async def holder(self, name: str, secret: str) -> StoredKey | None:
        now, news = time.monotonic(), self._news.latest()
        entry = self._recent.get(name)
        if entry and now < entry[1] and news == entry[2] and entry[0].is_opened_by(secret):
            return entry[0]
        key = await run_sync(self._keys.find, name)
        if key is None or not key.is_opened_by(secret):
            return None
        self._recent[name] = key, now + RECHECK_SECONDS, news
        return key

    def revoke(self, name: str) -> None:
        self._keys.revoke(name)
        self._news.announce()
