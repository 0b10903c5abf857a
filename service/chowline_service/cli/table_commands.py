"""The commands that work on tables, models and keys: their flags, and their exit codes."""

import argparse
import atexit
import gc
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
    "time_column": ("COLUMN", "a date or number column: later rows are held out"),
    "group_column": ("COLUMN", "rows that share a value here are held out together; it is not a feature"),
    "weight_column": ("COLUMN", "how much each row counts; it is not a feature"),
    "class_weight": ("WEIGHTS", """balanced, or a map from label to weight, as in '{"yes": 5}'"""),
    "positive_class": ("LABEL", "the class that a threshold, recall and average precision are about"),
    "threat": (
        "THREAT",
        "accidents (the default) keeps a coherent group that contradicts the rest; adversary does not",
    ),
    "labels": ("KIND", "outcomes (the default) can honestly surprise; annotations have one right answer"),
    "task": ("TASK", "auto, classification or regression"),
    "hypothesis": ("KIND", "auto, linear, polynomial, intersection, trees or network"),
    "loss": ("LOSS", "auto, logistic, squared or huber"),
    "noise_rate": ("SHARE", "an upper bound on the corrupted share, such as 0.1"),
    "text_model": ("NAME", "read text for its meaning too, with this sentence encoder: a hub's name, or a folder"),
    "seed": ("N", "the random seed (default 0)"),
}
BAD_BATCH, WORSE_MODEL = 4, 5

_EPILOG = (
    "Exit codes: 0 done, 1 refused or failed, 2 wrong usage, 3 the service is out of reach, "
    f"{BAD_BATCH} the batch failed screening, {WORSE_MODEL} the model is clearly worse, 130 interrupted."
)
_FILE = "a CSV, TSV, Parquet, xlsx or JSON file; - reads standard input"
_MODEL = "a model file or, on a service, an id, name or name@version"


def add_commands(commands: Any) -> None:
    def add(name: str, purpose: str) -> argparse.ArgumentParser:
        parser: argparse.ArgumentParser = commands.add_parser(
            name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.", epilog=_EPILOG
        )
        parser.set_defaults(run=partial(_run, name))
        return parser

    _train(add("train", "train a model on a table, and show its bad rows"))
    _audit(add("audit", "find what is wrong with a table, and write it as one HTML page"))
    _predict(add("predict", "predict for each row of a table"))
    _evaluate(add("evaluate", "score a model on rows that have their labels"))
    _screen(add("screen", "look for faults and drift in new rows"))
    _clean(add("clean", "type and repair each row of a table, by a model's rules or a file's"))
    _batch(add("batch", "predict, screen or clean a table of any size, as a job on a service"))
    _rules(add("rules", "print a model's rules, or replace those of its name"))
    _retrain(add("retrain", "train a name's next version on a service, with its review"))
    _threshold(add("threshold", "set the probability from which a model predicts one class"))
    _keys(add("keys", "make, list and revoke a service's keys"))


def _train(parser: argparse.ArgumentParser) -> None:
    _add_file(parser)
    _add_settings(parser)
    _add_service(parser)
    parser.add_argument("--name", help="the model's name on the service; each fit under it adds a version")
    parser.add_argument("--test", metavar="FILE", help="a checked table to score the model on; a name remembers it")
    files = parser.add_argument_group("output files", "With no service, the first two are written by default.")
    _add_output(files, "the model (default NAME.chowline)")
    files.add_argument("--report", type=Path, metavar="PATH", help="the verdict on each row (default NAME-rows.csv)")
    files.add_argument("--cleaned", type=Path, metavar="PATH", help="the table, repaired and without its bad rows")


def _audit(parser: argparse.ArgumentParser) -> None:
    _add_file(parser)
    _add_settings(parser)
    _add_output(parser, "the page (default NAME-audit.html)")
    files = parser.add_argument_group("more output files")
    files.add_argument("--write-rules", type=Path, metavar="PATH", help="the stated and found rules, as JSON")
    files.add_argument("--cells", type=Path, metavar="PATH", help="each cell that a finding names, with its repair")
    files.add_argument("--typed", type=Path, metavar="PATH", help="every row, typed and repaired")
    files.add_argument("--offered", action="store_true", help="make the repairs on offer in --typed too")


def _predict(parser: argparse.ArgumentParser) -> None:
    _add_model(parser)
    _add_file(parser)
    _add_output(parser, "write here instead of printing")
    _add_keep(parser)
    _add_text_model(parser)
    _add_extras(parser)


def _add_extras(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--explain", action="store_true", help="add each column's part of each prediction")
    parser.add_argument("--interval", metavar="SHARE", help="add intervals or label sets of this coverage, such as 0.9")


def _evaluate(parser: argparse.ArgumentParser) -> None:
    _add_model(parser)
    _add_file(parser)
    _add_text_model(parser)
    parser.add_argument("--against", metavar="MODEL", help="test whether it is clearly worse than this model")


def _screen(parser: argparse.ArgumentParser) -> None:
    _add_model(parser)
    _add_file(parser)
    _add_output(parser, "write the verdict on each row here")
    _add_keep(parser)
    _add_text_model(parser)
    _add_tolerance(parser)


def _add_tolerance(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tolerance", metavar="SHARE", help="the largest share of flagged rows (default 0.03)")


def _clean(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=f"{_MODEL}; or a file of rules, NAME.json")
    _add_url(parser)
    _add_file(parser)
    _add_output(parser, "write here instead of printing")


def _batch(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=("predict", "screen", "clean"), help="what to do with each row")
    parser.add_argument("model", metavar="MODEL", help="an id, name or name@version")
    _add_file(parser, f"{_FILE}; or the id of a stored dataset")
    _add_service(parser)
    _add_output(parser, "download the result to this file")
    _add_keep(parser)
    _add_extras(parser)
    _add_tolerance(parser)
    parser.add_argument("--part-rows", metavar="N", help="how many rows a worker takes at a time")


def _rules(parser: argparse.ArgumentParser) -> None:
    _add_model(parser)
    _add_output(parser, "write here instead of printing")
    parser.add_argument("--replace", metavar="FILE", help="make this file's stated rules those of the model's name")


def _retrain(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="an id, name or name@version")
    _add_file(parser, nargs="?")
    _add_service(parser)
    parser.add_argument("--append", action="store_true", help="train on the model's own table followed by FILE")
    _add_rules(parser)
    parser.set_defaults(output=None, report=None, cleaned=None)


def _threshold(parser: argparse.ArgumentParser) -> None:
    _add_model(parser)
    parser.add_argument("threshold", metavar="PROBABILITY", help="between 0 and 1; `none` restores the likeliest class")
    meaning = "the class to predict from there up (default: the second of two)"
    parser.add_argument("--positive-class", metavar="LABEL", help=meaning)
    _add_output(parser, "write the model with its threshold here; a model file needs this")


def _keys(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", dest="action", required=True)
    add = actions.add_parser("add", help="make a key, and print it; it is never shown again")
    listing = actions.add_parser("list", help="list the keys, without their secrets")
    revoke = actions.add_parser("revoke", help="stop a key from working")
    for each in (add, revoke):
        each.add_argument("name", metavar="NAME", help="who or what holds the key")
    add.add_argument("--role", required=True, help="predict, review, train or admin; each includes the one before")
    add.add_argument("--model", dest="models", action="append", help="limit it to this model name; may be repeated")
    for each in (add, listing, revoke):
        each.add_argument("--url", help="the service (default CHOWLINE_URL, or else this machine)")
    for each in (add, listing):
        each.add_argument("--json", action="store_true", help="print the result as JSON")


def _add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=_MODEL)
    _add_service(parser)


def _add_url(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--url", help="use this service (default CHOWLINE_URL); with none, work on local files")


def _add_service(parser: argparse.ArgumentParser) -> None:
    _add_url(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def _add_file(parser: argparse.ArgumentParser, meaning: str = _FILE, **more: Any) -> None:
    parser.add_argument("file", metavar="FILE", help=meaning, **more)
    reading = parser.add_argument_group("reading FILE", "Each is worked out from the content if it is not given.")
    reading.add_argument("--encoding", help="a text file's encoding, such as shift_jis")
    reading.add_argument("--sheet", metavar="NAME", help="the workbook's sheet to read")
    reading.add_argument("--header", action=argparse.BooleanOptionalAction, help="whether the first row holds names")


def _add_output(parser: Any, meaning: str) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="PATH", help=meaning)
    parser.add_argument("--force", action="store_true", help="replace output files that exist")


def _add_keep(parser: argparse.ArgumentParser) -> None:
    meaning = "copy a column to the output; may be repeated"
    parser.add_argument("--keep", action="append", default=[], metavar="COLUMN", help=meaning)


def _add_rules(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rules", metavar="FILE", help="a JSON list of rules: what you know about the cells")


def _add_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--target", metavar="COLUMN", help="the column to predict; with none, it is only an audit")
    _add_rules(parser)
    settings = parser.add_argument_group("settings")
    settings.add_argument("--ignore", action="append", metavar="COLUMN", help="a column to leave out; may be repeated")
    for name, (metavar, meaning) in SETTINGS.items():
        settings.add_argument(f"--{name.replace('_', '-')}", metavar=metavar, help=meaning)
    settings.add_argument("--no-filter", dest="filter", action="store_false", default=None, help="trust every row")
    settings.add_argument("--spec", metavar="JSON", help="""other fields of the job spec, as in '{"degree": 3}'""")


def _add_text_model(parser: argparse.ArgumentParser) -> None:
    meaning = "for a model file whose sentence encoder is not on this machine: a folder, or a hub's name to download"
    parser.add_argument("--text-model", metavar="NAME", help=meaning)


def service_url(arguments: argparse.Namespace) -> str | None:
    return (os.environ.get("CHOWLINE_URL") or None) if arguments.url is None else str(arguments.url)


def _run(command: str, arguments: argparse.Namespace) -> int:
    # Imports make many objects and little garbage; looking for cycles among them, and again at exit, is time lost.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    from chowline.client.errors import UnavailableError

    run: Callable[[argparse.Namespace], int | None] = import_module(f"{__package__}.{command}").run
    try:
        code = run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        return fail(f"{error.filename}: {error.strerror}." if error.filename else error, 1)
    except UnavailableError as error:
        return fail(error, 3)
    return code or 0
