"""Give the file readers damaged files. Each must end in a table or in an `InputError`.

    python -m benchmarks.fuzz [READER ...] [--seconds 60] [--seed 0]

It needs Linux. The input of each crash, hang or abort is saved, and the exit status is then 1.
"""

import argparse
import sys
from pathlib import Path

from benchmarks.fuzz.readers import READERS
from benchmarks.fuzz.running import fuzz


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fuzz", description=__doc__.partition("\n")[0])
    parser.add_argument("readers", nargs="*", metavar="READER", help=f"any of {', '.join(READERS)} (default: all)")
    parser.add_argument("--seconds", type=float, default=60, help="CPU seconds for each reader")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("build/fuzz"), help="where inputs that fail are saved")
    arguments = parser.parse_args()
    if unknown := set(arguments.readers) - set(READERS):
        parser.error(f"there is no reader {unknown.pop()}")
    faults = [fuzz(reader, arguments.seconds, arguments.seed, arguments.out) for reader in arguments.readers or READERS]
    sys.exit(1 if any(faults) else 0)


if __name__ == "__main__":
    main()
