"""A command's input and output files. An output appears whole or not at all, and replaces nothing unasked."""

import io
import os
import shutil
import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from chowline.core.checking import checked
from chowline.core.phrases import nearest_name, quote
from chowline.errors import InputError
from chowline.tables.export import write_csv
from chowline.tables.reading import DEFAULT_LIMITS, read_sheet, read_table
from chowline.tables.table import Table
from chowline_schemas.tables import ReadOptions
from chowline_service.cli.text import say


def source_of(argument: str) -> Path | bytes:
    """A file's path, or the content of what can be read only once."""
    if argument == "-":
        return sys.stdin.buffer.read()
    path = Path(argument)
    return path if path.is_file() else path.read_bytes()


def reading_of(arguments: Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in ReadOptions.model_fields}


def table_of(arguments: Namespace) -> Table:
    return read_table(source_of(arguments.file), **reading_of(arguments))


def kept_columns(source: Path | bytes, arguments: Namespace) -> list[pl.Series]:
    """Those that `--keep` names."""
    if not arguments.keep:
        return []
    frame = read_sheet(source, DEFAULT_LIMITS, checked(ReadOptions, reading_of(arguments))).frame
    for name in arguments.keep:
        if name not in frame.columns:
            raise InputError(f"--keep names {quote(name)}, which is not a column. {nearest_name(name, frame.columns)}")
    return [frame[name] for name in arguments.keep]


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[str | None], force: bool) -> None:
    """Refuse before the work, not after it."""
    sources, taken = [name for name in inputs if name and os.path.exists(name)], set()
    for path in filter(None, outputs):
        if (place := path.resolve()) in taken:
            raise InputError(f"{path} is named for two outputs.")
        taken.add(place)
        if path.exists():
            if any(path.samefile(source) for source in sources):
                raise InputError(f"{path} is an input of this command; write to another file.")
            if not path.is_file():
                raise InputError(f"{path} is not a plain file.")
            if not force:
                raise InputError(f"{path} exists. Name another file, or add --force to replace it.")
        if not (place.parent.is_dir() and os.access(place.parent, os.W_OK)):
            raise InputError(f"{path} cannot be written: its folder is missing or read-only.")


def write_file(path: Path, write: Callable[[Path], object], force: bool) -> None:
    place = path.resolve()
    with tempfile.TemporaryDirectory(dir=place.parent, prefix=".chowline-") as folder:
        draft = Path(folder) / place.name
        write(draft)
        if force and place.exists():
            shutil.copymode(place, draft)
        else:
            place.touch(exist_ok=False)  # one may have appeared since the check
        draft.replace(place)


def write_frame(path: Path, frame: pl.DataFrame, force: bool) -> None:
    """Parquet if the name says so, and otherwise CSV."""
    write_file(path, frame.write_parquet if path.suffix.lower() == ".parquet" else partial(write_csv, frame), force)


def give_table(frame: pl.DataFrame, arguments: Namespace) -> None:
    """To `--output`, or else printed as CSV."""
    if arguments.output:
        write_frame(arguments.output, frame, arguments.force)
        return
    csv = io.BytesIO()
    write_csv(frame, csv)
    if sys.stdout.isatty():
        say(csv.getvalue().decode().split("\n")[:-1])
    else:
        sys.stdout.buffer.write(csv.getbuffer())
