"""Measure Chowline's speed beside its peers.

    python -m benchmarks.speed [SECTION ...] [--scale 0.05]

It needs Linux, wrk, curl, uv and the `benchmarks` extra. It runs on loopback, on drawn and public tables.
`training`, `commands`, `stalls` and `overheads` go by the clock, and need an idle machine. The rest measure CPU time.
"""

import argparse
import importlib
import os
import platform
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.speed.figures import HEADING
from benchmarks.speed.setting import Setting

SECTIONS = ("prediction", "batches", "training", "features", "commands", "growth", "overheads", "stalls")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__.partition("\n")[0])
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--scale", type=float, default=1, help="shrink large tables and long loads, for a quick look")
    parser.add_argument("--mlserver", type=Path, default=Path("build/mlserver"), help="its environment, made if absent")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}")

    sys.stdout.reconfigure(line_buffering=True)
    print(
        f"{os.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()} "
        f"{platform.machine()}, Python {platform.python_version()}, load {os.getloadavg()[0]:.1f}, "
        f"scale {arguments.scale:g}"
    )
    for section in arguments.sections or SECTIONS:
        with tempfile.TemporaryDirectory(prefix="chowline-speed-") as directory:
            run_section(section, Setting(Path(directory), arguments.scale, arguments.mlserver.absolute()))


def run_section(section: str, setting: Setting) -> None:
    print(f"\n{section.upper()}\n{HEADING}")
    started = time.monotonic()
    for figure in importlib.import_module(f"{__package__}.{section}").measure(setting):
        print(figure)
    print(f"({section} took {time.monotonic() - started:.0f} s)")


if __name__ == "__main__":
    main()
