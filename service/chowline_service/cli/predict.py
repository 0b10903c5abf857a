"""`chowline predict`."""

import io
import sys
from argparse import Namespace
from pathlib import Path

import polars as pl

from chowline.client import Client
from chowline.client.frames import prediction_frame
from chowline.client.progress import progress_bar
from chowline.core.phrases import count, nearest_name, quote
from chowline.errors import InputError
from chowline.tables.export import write_csv
from chowline.tables.reading import DEFAULT_LIMITS, read_sheet
from chowline.tables.series import frame_of
from chowline_schemas.summary import Predictions
from chowline_service.cli.files import check_outputs, source_of, write_file, write_frame
from chowline_service.cli.table_commands import service_url
from chowline_service.cli.text import say, visible, warn


def run(arguments: Namespace) -> None:
    if arguments.json and arguments.keep:
        raise InputError("--keep adds columns to a table, so it does not go with --json.")
    check_outputs([arguments.output], [arguments.model, arguments.file], arguments.force)
    source = source_of(arguments.file)
    with progress_bar() as show:
        show(0, "Reading the table")
        kept = _columns(source, arguments.keep)
        show(0.2, "Predicting")
        answer = _predict(arguments, source)
    warn(answer.warnings)
    if arguments.json:
        _give_json(answer.model_dump_json(), arguments)
    else:
        columns = [*kept, *prediction_frame(answer.predictions, answer.classes, answer.probabilities)]
        _give_table(frame_of([column.name for column in columns], columns), arguments)
    if arguments.output:
        print(visible(f"Wrote {count(len(answer.predictions), 'prediction')} to {arguments.output}"), file=sys.stderr)


def _columns(source: Path | bytes, names: list[str]) -> list[pl.Series]:
    if not names:
        return []
    frame = read_sheet(source, DEFAULT_LIMITS).frame
    for name in names:
        if name not in frame.columns:
            raise InputError(f"--keep names {quote(name)}, which is not a column. {nearest_name(name, frame.columns)}")
    return [frame[name] for name in names]


def _predict(arguments: Namespace, source: Path | bytes) -> Predictions:
    if arguments.url is None and Path(arguments.model).is_file():
        from chowline.model import Model  # slow to import, and of no use with a service

        return Predictions.model_validate_json(Model.load(arguments.model).predict(source).to_json())
    if (url := service_url(arguments)) is None:
        raise InputError(f"There is no model file {quote(arguments.model)}. For a model on a service, add --url.")
    with Client(url) as client:
        return client.model(arguments.model).answer(source)


def _give_json(text: str, arguments: Namespace) -> None:
    if arguments.output:
        write_file(arguments.output, lambda path: path.write_text(text, "utf-8"), arguments.force)
    else:
        sys.stdout.buffer.write(f"{visible(text)}\n".encode())


def _give_table(frame: pl.DataFrame, arguments: Namespace) -> None:
    if arguments.output:
        write_frame(arguments.output, frame, arguments.force)
        return
    csv = io.BytesIO()
    write_csv(frame, csv)
    if sys.stdout.isatty():
        say(csv.getvalue().decode().split("\n")[:-1])
    else:
        sys.stdout.buffer.write(csv.getbuffer())
