"""Facts about the machine that this process runs on."""

import os
import socket
from contextlib import suppress
from pathlib import Path


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def total_memory() -> int:
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def machine_id() -> str:
    """The same for all containers on one Linux host, whose host names differ."""
    boot_id = Path("/proc/sys/kernel/random/boot_id")
    return boot_id.read_text().strip() if boot_id.exists() else socket.gethostname()


def volunteer_for_oom_kill() -> None:
    """Short of memory, Linux should end this process before any that serves others."""
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
