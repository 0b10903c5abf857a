"""`chowline predict`."""

import sys
from argparse import Namespace
from pathlib import Path

from chowline.client.answers import answer_frame, side_by_side
from chowline.client.progress import progress_bar
from chowline.core.checking import checked
from chowline.core.phrases import count
from chowline.errors import InputError
from chowline_schemas.queries import PredictQuery
from chowline_schemas.summary import Predictions
from chowline_service.cli.files import (
    check_outputs,
    give_table,
    kept_columns,
    reading_of,
    source_of,
    write_file,
)
from chowline_service.cli.models import local_model, local_rows, remote_model
from chowline_service.cli.text import visible, warn


def run(arguments: Namespace) -> None:
    if arguments.json and arguments.keep:
        raise InputError("--keep adds columns to a table, so it does not go with --json.")
    check_outputs([arguments.output], [arguments.model, arguments.file], arguments.force)
    source = source_of(arguments.file)
    with progress_bar() as show:
        show(0, "Reading the table")
        kept = kept_columns(source, arguments)
        show(0.2, "Predicting")
        answer = _predict(arguments, source)
    warn(answer.warnings)
    if arguments.json:
        _give_json(answer.model_dump_json(exclude_unset=True), arguments)
    else:
        give_table(side_by_side([*kept, *answer_frame(answer)]), arguments)
    if arguments.output:
        print(visible(f"Wrote {count(len(answer.predictions), 'prediction')} to {arguments.output}"), file=sys.stderr)


def _predict(arguments: Namespace, source: Path | bytes) -> Predictions:
    query = checked(
        PredictQuery, reading_of(arguments) | {"explain": arguments.explain, "interval": arguments.interval}
    )
    if model := local_model(arguments.model, arguments):
        prediction = model.predict(local_rows(source, query), explain=query.explain, interval=query.interval)
        return Predictions.model_validate_json(prediction.to_json())
    with remote_model(arguments.model, arguments) as remote:
        return remote.answer(source, **query.model_dump())


def _give_json(text: str, arguments: Namespace) -> None:
    if arguments.output:
        write_file(arguments.output, lambda path: path.write_text(text, "utf-8"), arguments.force)
    else:
        sys.stdout.buffer.write(f"{visible(text)}\n".encode())
