"""One lock on the whole store, for the few changes that must check something first. It is not re-entrant."""

import fcntl
import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from chowline_workers.errors import UnavailableError
from chowline_workers.storage.ids import new_id
from chowline_workers.storage.store import Store, translated

FILE = "lock"
TICKETS = "locks"
TICKET_LIFE = timedelta(seconds=30)  # how long a killed holder keeps the others waiting


@contextmanager
def locked(store: Store) -> Iterator[None]:
    with _file_lock(store.directory / FILE) if store.directory else _ticket(store):
        yield


@contextmanager
def _file_lock(path: Path) -> Iterator[None]:
    with translated():
        file = path.open("a")  # NFS locks only what is open for writing
    with file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


@contextmanager
def _ticket(store: Store) -> Iterator[None]:
    """A bucket has no locks. Whoever writes a ticket and then sees no other is alone; of rivals, the first stays."""
    while True:
        mine = new_id("ticket")
        try:
            store.write(f"{TICKETS}/{mine}", b"")
            if (rivals := _rivals(store, mine)) and mine < min(rivals):
                time.sleep(random.uniform(0.02, 0.1))
                rivals = _rivals(store, mine)
            if not rivals:
                with _renewed(store, f"{TICKETS}/{mine}"):
                    yield
                return
        finally:
            store.delete(f"{TICKETS}/{mine}")
        time.sleep(random.uniform(0.05, 0.3))


@contextmanager
def _renewed(store: Store, key: str) -> Iterator[None]:
    done = threading.Event()

    def renew() -> None:
        while not done.wait(TICKET_LIFE.total_seconds() / 3):
            with suppress(UnavailableError):
                store.write(key, b"")

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        done.set()
        renewer.join()


def _rivals(store: Store, mine: str) -> list[str]:
    written = store.modified(TICKETS)  # all by the bucket's clock
    return [name for name in written if name != mine and written[mine] - written[name] < TICKET_LIFE]
