"""Measure Chowline's speed beside its peers.

    python -m benchmarks.speed [SECTION ...] [--scale 0.05]

It needs Linux, wrk, curl, uv and the `benchmarks` extra. It runs on loopback, on tables that it draws itself.
It exits with 1 if a section fails or a figure is short of its goal.
"""

import argparse
import importlib
import os
import platform
import sys
import tempfile
import time
import traceback
from pathlib import Path

import psutil

from benchmarks.speed.figures import HEADING
from benchmarks.speed.setting import Setting

SECTIONS = ("prediction", "stalls", "overheads", "features", "training", "growth")


def main() -> int:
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
    faults = []
    for section in arguments.sections or SECTIONS:
        with tempfile.TemporaryDirectory(prefix="chowline-speed-") as directory:
            faults += run_section(section, Setting(Path(directory), arguments.scale, arguments.mlserver.absolute()))
    print("\nShort or failed:" if faults else "\nEvery goal is met.", *faults, sep="\n  ")
    return int(bool(faults))


def run_section(section: str, setting: Setting) -> list[str]:
    """Print each figure as it comes, and return what went wrong."""
    print(f"\n{section.upper()}\n{HEADING}")
    started, faults = time.monotonic(), []
    try:
        for figure in importlib.import_module(f"{__package__}.{section}").measure(setting):
            print(figure)
            if figure.is_short:
                faults.append(f"{section}: {figure.what}")
    except Exception:
        traceback.print_exc()
        faults.append(f"{section}: failed")
    print(f"({section} took {time.monotonic() - started:.0f} s)")
    return faults


if __name__ == "__main__":
    sys.exit(main())
