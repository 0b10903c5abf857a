"""The `chowline` command. Commands import what they need when they run, so that `--help` is quick."""

import argparse
import os
from collections.abc import Sequence

from chowline.errors import ChowlineError
from chowline_service.cli import service_commands, table_commands
from chowline_service.cli.text import fail


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"chowline {version('chowline')}")
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="chowline", description="Train a good model on a table with bad rows, and see which rows were bad."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    # Each command sets `run`, which takes the parsed arguments and returns the exit code.
    service_commands.add_commands(commands)
    table_commands.add_commands(commands)
    arguments = parser.parse_args(argv)
    # Idle OpenMP and BLAS threads spin for milliseconds by default. Where processes share the cores, that makes a
    # fit or a tree model's prediction many times slower.
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    try:
        return int(arguments.run(arguments))
    except ChowlineError as error:
        return fail(error, 1)
    except KeyboardInterrupt:
        return 130
