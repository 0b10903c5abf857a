"""`chowline screen`."""

from argparse import Namespace
from collections.abc import Iterator

from chowline.client.answers import side_by_side
from chowline.core.checking import checked
from chowline.errors import InputError
from chowline.prediction.screened import Screening, shown_items
from chowline_schemas.queries import ScreenQuery
from chowline_service.cli.files import check_outputs, kept_columns, reading_of, source_of, write_frame
from chowline_service.cli.models import local_model, local_rows, remote_model
from chowline_service.cli.summary import SHOWN_ROWS, finding_lines, suspect_lines
from chowline_service.cli.table_commands import BAD_BATCH
from chowline_service.cli.text import say, warn


def run(arguments: Namespace) -> int:
    if arguments.keep and not arguments.output:
        raise InputError("--keep adds columns to the table that --output writes, so it needs --output.")
    tolerance = {} if arguments.tolerance is None else {"tolerance": arguments.tolerance}
    query = checked(ScreenQuery, reading_of(arguments) | tolerance)
    check_outputs([arguments.output], [arguments.model, arguments.file], arguments.force)
    source = source_of(arguments.file)
    kept = kept_columns(source, arguments)
    if model := local_model(arguments.model, arguments):
        screening = model.screen(local_rows(source, query), query.tolerance)
    else:
        with remote_model(arguments.model, arguments) as remote:
            screening = remote.screen(source, **query.model_dump())
    if arguments.output:
        write_frame(arguments.output, side_by_side([*kept, *screening.items]), arguments.force)
    warn(screening.warnings)
    say([screening.to_json().decode()] if arguments.json else _describe(screening))
    return 0 if screening.passed else BAD_BATCH


def _describe(screening: Screening) -> Iterator[str]:
    yield screening.text
    if screening.drift:
        yield from ("", "Drift", *(f"  {each.text}" for each in screening.drift))
    if screening.findings:
        yield from ("", "Findings", *finding_lines(screening.findings, with_actions=False))
    yield from suspect_lines(shown_items(screening.items, "flagged").head(SHOWN_ROWS).to_dicts())
    if screening.flagged > SHOWN_ROWS:
        yield f"  And {screening.flagged - SHOWN_ROWS:,} more, which --output writes."
