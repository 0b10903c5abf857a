"""The commands `serve`, `api`, `worker`, `check` and `backup`."""

import argparse
import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from chowline_schemas.settings import Settings

_FLAGS = {
    "host": "the address to listen on (default 127.0.0.1); any but loopback needs a key",
    "port": "the port to listen on (default 8000)",
    "data_dir": "where datasets, jobs and models are kept (default ./chowline-data)",
    "workers": "how many workers to start (default: one a core, up to 4, as memory allows)",
    "api_processes": "how many processes answer requests (default 1); each can keep a core busy predicting",
}
LONGEST_TMPDIR = 70  # a socket's whole path has about 100 bytes
_EPILOG = "Each flag can also be set as a variable, such as CHOWLINE_DATA_DIR; the flag wins."


def add_commands(commands: Any) -> None:
    def add(name: str, purpose: str, *flags: str) -> Any:
        parser = commands.add_parser(
            name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.", epilog=_EPILOG
        )
        for flag in flags:
            parser.add_argument(f"--{flag.replace('_', '-')}", help=_FLAGS[flag])
        return parser

    serve = add("serve", "run the API, the workers and an embedded queue server", *_FLAGS)
    serve.add_argument("--example", action="store_true", help="train an example, and show what it found")
    serve.set_defaults(run=_serve)
    api = add("api", "run the API alone", "host", "port", "data_dir")
    api.add_argument("--socket-fd", type=int, help=argparse.SUPPRESS)
    api.add_argument("--news-file", type=Path, help=argparse.SUPPRESS)
    api.set_defaults(run=_api)
    add("worker", "run one worker alone", "data_dir").set_defaults(run=_worker)
    add("check", "verify every file of a store, and name the damaged ones", "data_dir").set_defaults(run=_check)
    backup = add("backup", "copy a consistent store, even while the service runs", "data_dir")
    backup.add_argument("directory", type=Path, help="a new or empty directory, which becomes a data directory")
    backup.set_defaults(run=_backup)


def _serve(arguments: argparse.Namespace) -> int:
    from chowline_service.startup.serve import serve

    return serve(_prepare(arguments), arguments.example)


def _api(arguments: argparse.Namespace) -> int:
    settings = _prepare(arguments)
    from chowline_service.startup.api import run_api  # only now, since its libraries read their thread counts once

    run_api(settings, arguments.socket_fd, arguments.news_file)
    return 0


def _worker(arguments: argparse.Namespace) -> int:
    from chowline_workers.worker import run_worker

    run_worker(_prepare(arguments))
    return 0


def _check(arguments: argparse.Namespace) -> int:
    from chowline_service.cli.store_commands import check

    return check(_prepare(arguments))


def _backup(arguments: argparse.Namespace) -> int:
    from chowline_service.cli.store_commands import backup

    return backup(_prepare(arguments), arguments.directory)


def _prepare(arguments: argparse.Namespace) -> "Settings":
    """Set this process up. Flags become variables, so that child processes get the same settings."""
    from pydantic import ValidationError

    from chowline_schemas.settings import Settings
    from chowline_workers.errors import SetupError
    from chowline_workers.logs import start_logging
    from chowline_workers.machine import usable_cores

    for flag in _FLAGS:
        if (value := getattr(arguments, flag, None)) is not None:
            os.environ[f"CHOWLINE_{flag.upper()}"] = value
    os.environ["PYTHONSAFEPATH"] = "1"  # or a user's `random.py` in this directory would be imported by children
    try:
        settings = Settings()
    except ValidationError as error:
        faults = (f"CHOWLINE_{str(fault['loc'][0]).upper()}: {fault['msg']}." for fault in error.errors())
        raise SetupError(" ".join(faults)) from None
    if len(os.fsencode(tempfile.gettempdir())) > LONGEST_TMPDIR:
        raise SetupError(f"TMPDIR must be at most {LONGEST_TMPDIR} characters long, since sockets are made in it.")
    # These libraries count the host's cores, whatever the container allows.
    for variable in ("OMP_NUM_THREADS", "POLARS_MAX_THREADS"):
        os.environ.setdefault(variable, str(usable_cores()))
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # a fit keeps to one, and a prediction is slower with more
    start_logging(settings.log_level)
    return settings
