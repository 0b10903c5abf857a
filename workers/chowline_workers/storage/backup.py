"""Copies a store while the service runs.

Most of the copying holds nothing up. The last pass takes the store's lock, which stops all that would tie one thing to
another or delete it: a submission, a new version, a pin, a decision, a deletion. It copies what has changed since the
first.
"""

from contextlib import suppress

from chowline_workers.storage import datasets, gates, history, jobs, keys, lock, rulebooks
from chowline_workers.storage.layout import KEY_FILE
from chowline_workers.storage.store import Store

UNLOCKED_PASSES = 2  # the second leaves little for the last, however long the first took

# In this order, work that goes on under the lock (an upload, a fit, a job's ending) is copied whole or is repeated
# after a restore: each record comes before the files that were written ahead of it, and a job's marker before its end.
FOLDERS = (
    jobs.OPEN,
    "jobs",
    "outcomes",
    jobs.ATTEMPTS,
    "models",
    "pins",
    "versions",
    "model-files",
    "reviews",
    rulebooks.FOLDER,
    gates.TEST_TABLES,
    history.FOLDER,
    "datasets",
    "tables",
    datasets.LINEAGES,
    "request-keys",
    keys.KEYS,
)


def back_up(source: Store, target: Store) -> int:
    """Make `target` the same as `source`, and return how many files that is."""
    copied: dict[str, dict[str, object]] = {folder: {} for folder in FOLDERS}
    for _ in range(UNLOCKED_PASSES):
        _copy_changes(source, target, copied)
    with lock.locked(source):
        _copy_changes(source, target, copied)
    if (key := source.read(KEY_FILE)) is not None:
        target.write(KEY_FILE, key)
    return sum(map(len, copied.values())) + (key is not None)


def _copy_changes(source: Store, target: Store, copied: dict[str, dict[str, object]]) -> None:
    for folder, before in copied.items():
        now, copied[folder] = source.stamps(folder), {}
        for name, stamp in now.items():
            with suppress(FileNotFoundError):  # it was deleted since the listing
                if before.get(name) != stamp:
                    with source.workspace() as copies:
                        target.write(f"{folder}/{name}", source.file(f"{folder}/{name}", copies))
                copied[folder][name] = stamp
        for name in before.keys() - copied[folder].keys():
            target.delete(f"{folder}/{name}")
