"""`chowline evaluate`."""

from argparse import Namespace
from typing import TYPE_CHECKING

from chowline.core.checking import checked
from chowline_schemas.tables import ReadOptions
from chowline_service.cli.files import reading_of, source_of
from chowline_service.cli.models import local_model, local_rows, remote_model
from chowline_service.cli.summary import class_table, metric_table
from chowline_service.cli.table_commands import WORSE_MODEL
from chowline_service.cli.text import say, warn

if TYPE_CHECKING:
    from chowline.model import Model


def run(arguments: Namespace) -> int:
    source, options = source_of(arguments.file), checked(ReadOptions, reading_of(arguments))
    if arguments.against is not None:
        this, other = _at_hand(arguments.model, arguments), _at_hand(arguments.against, arguments)
        test = this.compare(other, local_rows(source, options))
        warn(dict.fromkeys([*test.this.warnings, *test.other.warnings]))
        table = metric_table({"this model": test.this.metrics, "the other": test.other.metrics})
        say([test.model_dump_json()] if arguments.json else [test.text, "", *table])
        return WORSE_MODEL if test.verdict == "worse" else 0
    if model := local_model(arguments.model, arguments):
        evaluation = model.evaluate(local_rows(source, options))
    else:
        with remote_model(arguments.model, arguments) as remote:
            evaluation = remote.evaluate(source, **options.model_dump())
    warn(evaluation.warnings)
    table = metric_table({f"{evaluation.rows:,} rows": evaluation.metrics})
    say([evaluation.model_dump_json()] if arguments.json else [*table, *class_table(evaluation)])
    return 0


def _at_hand(reference: str, arguments: Namespace) -> "Model":
    """Downloaded if need be, so that a file can be compared with what a service serves."""
    if model := local_model(reference, arguments):
        return model
    with remote_model(reference, arguments) as remote:
        return remote.download()
