"""What the commands `check` and `backup` do."""

import logging
import shlex
import shutil
from pathlib import Path

from chowline_schemas.settings import Settings
from chowline_workers.errors import SetupError, is_disk_full
from chowline_workers.storage.backup import back_up
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.checking import check_store
from chowline_workers.storage.store import Store

DAMAGED = 3  # the exit code; 1 is for a store that cannot be read at all


def check(settings: Settings) -> int:
    logging.getLogger("chowline").setLevel(logging.CRITICAL)  # or each fault would be told twice
    catalog, faults = _existing(settings), 0
    for fault in check_store(catalog):
        print(f"{fault.key} is {'missing' if fault.missing else 'damaged'}. {fault.advice}", flush=True)
        faults += 1
    print(f"{catalog.store.location}: {f'{faults:,} damaged or missing' if faults else 'all is sound'}.")
    return DAMAGED if faults else 0


def backup(settings: Settings, directory: Path) -> int:
    source = _existing(settings).store
    if directory.exists() and not (directory.is_dir() and not any(directory.iterdir())):
        raise SetupError(f"{directory} is not an empty directory. Give each backup a new one.")
    # It gets its real name last, so that a backup which was cut off is never taken for a whole one.
    unfinished = directory / "unfinished"
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    target = Store(settings.model_copy(update={"data_dir": unfinished, "store_url": None}))
    try:
        files = back_up(source, target)
    except Exception as error:
        if is_disk_full(error):
            raise SetupError(f"The disk is full, and the backup in {directory} is unfinished.") from error
        raise
    Path(target.location).rename(directory / "store")
    shutil.rmtree(unfinished)
    print(f"Copied {files:,} files. To use them: chowline serve --data-dir {shlex.quote(str(directory))}")
    return 0


def _existing(settings: Settings) -> Catalog:
    """Opening a store would make it, and a mistyped path would then look sound."""
    if not (settings.store_url or (settings.data_dir / "store").is_dir()):
        raise SetupError(f"There is no store in {settings.data_dir}. Name its directory with --data-dir.")
    return Catalog(settings)
