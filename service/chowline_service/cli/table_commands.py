"""The commands `train` and `predict`: their flags, and their exit codes."""

import argparse
import os
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from chowline_service.cli.text import fail

# The flags that set a field of the job spec, which checks their values.
SETTINGS = {
    "id_column": ("COLUMN", "a column to echo in the row report; it is not a feature"),
    "task": ("TASK", "auto, classification or regression"),
    "hypothesis": ("KIND", "auto, linear, polynomial, intersection, trees or network"),
    "loss": ("LOSS", "auto, logistic, squared or huber"),
    "noise_rate": ("SHARE", "an upper bound on the corrupted share, such as 0.1"),
    "seed": ("N", "the random seed (default 0)"),
}
_EPILOG = "Exit codes: 0 done, 1 refused or failed, 2 wrong usage, 3 the service is out of reach, 130 interrupted."
_FILE = "a CSV, TSV, Parquet, xlsx or JSON file; - reads standard input"


def add_commands(commands: Any) -> None:
    def add(name: str, purpose: str) -> argparse.ArgumentParser:
        parser: argparse.ArgumentParser = commands.add_parser(
            name, help=purpose, description=f"{purpose.capitalize()}.", epilog=_EPILOG
        )
        parser.set_defaults(run=partial(_run, name))
        parser.add_argument("--url", help="use this service (default CHOWLINE_URL); with none, work on local files")
        parser.add_argument("--json", action="store_true", help="print the result as JSON")
        parser.add_argument("--force", action="store_true", help="replace output files that exist")
        return parser

    train = add("train", "train a model on a table, and show its bad rows")
    train.add_argument("file", metavar="FILE", help=_FILE)
    train.add_argument("--target", required=True, metavar="COLUMN", help="the column to predict")
    train.add_argument("--name", help="the model's name on the service; each fit under it adds a version")
    files = train.add_argument_group("output files", "With no service, the first two are written by default.")
    files.add_argument("-o", "--output", type=Path, metavar="PATH", help="the model (default NAME.chowline)")
    files.add_argument("--report", type=Path, metavar="PATH", help="the verdict on each row (default NAME-rows.csv)")
    files.add_argument("--cleaned", type=Path, metavar="PATH", help="the table without its flagged rows")
    settings = train.add_argument_group("settings")
    settings.add_argument("--ignore", action="append", metavar="COLUMN", help="a column to leave out; may be repeated")
    for name, (metavar, meaning) in SETTINGS.items():
        settings.add_argument(f"--{name.replace('_', '-')}", metavar=metavar, help=meaning)
    settings.add_argument("--no-filter", dest="filter", action="store_false", default=None, help="trust every row")
    settings.add_argument("--spec", metavar="JSON", help="""other fields of the job spec, as in '{"degree": 3}'""")

    predict = add("predict", "predict for each row of a table")
    predict.add_argument("model", metavar="MODEL", help="a model file or, on a service, an id, name or name@version")
    predict.add_argument("file", metavar="FILE", help=_FILE)
    predict.add_argument("-o", "--output", type=Path, metavar="PATH", help="write here instead of printing")
    predict.add_argument(
        "--keep", action="append", default=[], metavar="COLUMN", help="copy a column to the output; may be repeated"
    )


def service_url(arguments: argparse.Namespace) -> str | None:
    return (os.environ.get("CHOWLINE_URL") or None) if arguments.url is None else str(arguments.url)


def _run(command: str, arguments: argparse.Namespace) -> int:
    from chowline.client.errors import UnavailableError

    run: Callable[[argparse.Namespace], None] = import_module(f"{__package__}.{command}").run
    try:
        run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        return fail(f"{error.filename}: {error.strerror}." if error.filename else error, 1)
    except UnavailableError as error:
        return fail(error, 3)
    return 0
