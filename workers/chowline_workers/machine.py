"""Facts about the machine that this process runs on."""

import math
import os
import socket
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

ROOT = Path("/")


def usable_cores(root: Path = ROOT) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for group in _cgroups("cpu", root):
        # Version 2 has one file, and version 1 has two. `max` and -1 mean no limit.
        words = _words(group / "cpu.max") or _words(group / "cpu.cfs_quota_us") + _words(group / "cpu.cfs_period_us")
        if len(words) == 2 and words[0].isdecimal():
            cores = min(cores, math.ceil(int(words[0]) / int(words[1])))
    return cores


def total_memory(root: Path = ROOT) -> int:
    """The machine's, or less if a container or a systemd unit sets a limit."""
    files = (group / name for group in _cgroups("memory", root) for name in ("memory.max", "memory.limit_in_bytes"))
    limits = [int(word) for file in files for word in _words(file) if word.isdecimal()]
    return min([os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), *limits])


def _cgroups(controller: str, root: Path) -> Iterator[Path]:
    """This process's group and those above it, whose limits all apply. A container sees its own as the top one."""
    for line in _words(root / "proc/self/cgroup", "\n"):
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            yield from (root / "sys/fs/cgroup" / controllers / group for group in (own, *own.parents))


def _words(file: Path, separator: str | None = None) -> list[str]:
    with suppress(OSError):
        return file.read_text().strip().split(separator)
    return []


def process_space() -> str:
    """The same for processes that see each other's ids: those of one container, or of one machine outside any."""
    namespace = Path("/proc/self/ns/pid")
    return f"{machine_id()}:{os.readlink(namespace) if namespace.exists() else ''}"


def machine_id() -> str:
    """The same for all containers on one Linux host, whose host names differ."""
    boot_id = Path("/proc/sys/kernel/random/boot_id")
    return boot_id.read_text().strip() if boot_id.exists() else socket.gethostname()


def volunteer_for_oom_kill() -> None:
    """Short of memory, Linux should end this process before any that serves others."""
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
