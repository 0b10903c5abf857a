"""`chowline train` on small tables, by the clock, beside the imports that no Python command could avoid."""

import statistics
import subprocess
import sys
from functools import partial

from benchmarks.quality.tables import honest_cases
from benchmarks.speed import tables
from benchmarks.speed.figures import Figure, in_turns, seconds
from benchmarks.speed.fits import compile_sources
from tests.harness import CHOWLINE, environment

ROWS = 1000
ROUNDS = 5
IMPORTS = "import numpy, polars, pydantic.main, scipy.optimize"


def measure(setting):
    compile_sources()
    file = setting.directory / "table.csv"

    def run(*command):
        options = {"cwd": setting.directory, "env": environment(), "capture_output": True, "check": True}
        return seconds(partial(subprocess.run, command, **options))

    def times(content):
        file.write_bytes(content)
        train = partial(run, CHOWLINE, "train", file, "--target", "label", "--force")
        return in_turns(setting.scaled(ROUNDS), train, partial(run, sys.executable, "-c", IMPORTS))

    public = [case.x.assign(label=case.y) for case in honest_cases(ROWS) if len(case.y) == ROWS]
    own, imports = zip(*(times(table.to_csv(index=False).encode()) for table in public), strict=True)
    for name, pick in (("median", statistics.median), ("slowest", max)):
        what = f"the {name} of {len(public)} public tables"
        yield Figure(what, pick(own), statistics.median(imports), "s", "its libraries' imports")
    drawn = times(tables.as_csv(tables.mixed(ROWS)))
    yield Figure("a mixed table with flipped labels", *drawn, "s", "its libraries' imports")
