"""`Idempotency-Key`: a repeated request gets what the first one made."""

from dataclasses import dataclass

from pydantic import BaseModel

from chowline.errors import InputError
from chowline_workers.storage.ids import digest, new_id
from chowline_workers.storage.records import Records
from chowline_workers.storage.store import Store

FOLDER = "request-keys"


class Promise(BaseModel):
    id: str
    fingerprint: str


@dataclass(frozen=True)
class RequestKey:
    key: str
    fingerprint: str  # of the request's content


class RequestKeys:
    """Hands out ids with one prefix: a new one, or the one that a key was first given."""

    def __init__(self, store: Store, prefix: str) -> None:
        self._promises = Records(store, f"{FOLDER}/{prefix}", Promise, "`Idempotency-Key`", "Send a new key.")
        self._prefix = prefix

    def known_id(self, request: RequestKey | None) -> str | None:
        if request is None or (promise := self._promises.find(digest(request.key))) is None:
            return None
        return _checked(promise, request)

    def reserve_id(self, request: RequestKey | None) -> str:
        fresh = new_id(self._prefix)
        if request is None:
            return fresh
        promise = self._promises.create(digest(request.key), Promise(id=fresh, fingerprint=request.fingerprint))
        return _checked(promise, request)


def _checked(promise: Promise, request: RequestKey) -> str:
    if promise.fingerprint != request.fingerprint:
        raise InputError("This `Idempotency-Key` was already used for a different request. Send a new key.")
    return promise.id
