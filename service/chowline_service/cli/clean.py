"""`chowline clean`."""

from argparse import Namespace
from pathlib import Path

import polars as pl

from chowline.core.checking import checked
from chowline.tables.reading import read_table
from chowline.tables.table import Table
from chowline_schemas.rules import Rule
from chowline_schemas.tables import NO_TARGET, ReadOptions
from chowline_service.cli.files import check_outputs, give_table, reading_of, source_of
from chowline_service.cli.models import local_model, local_rows, remote_model
from chowline_service.cli.rule_files import read_rules


def run(arguments: Namespace) -> None:
    check_outputs([arguments.output], [arguments.model, arguments.file], arguments.force)
    give_table(_cleaned(arguments, source_of(arguments.file)), arguments)


def _cleaned(arguments: Namespace, source: Path | bytes) -> pl.DataFrame:
    reading, reference = reading_of(arguments), arguments.model
    if arguments.url is None and reference.lower().endswith(".json") and Path(reference).exists():
        return _by_rules(read_table(source, **reading), read_rules(reference))
    if model := local_model(reference, arguments):
        return model.clean(local_rows(source, checked(ReadOptions, reading)))
    with remote_model(reference, arguments) as remote:
        cleaned: pl.DataFrame = remote.clean(source, **reading)
        return cleaned


def _by_rules(table: Table, rules: list[Rule]) -> pl.DataFrame:
    """No detector runs, so the file's applied rules act too, as they do in the model that it came from."""
    # Slow to import, and of no use with a service.
    from chowline.encoding.cleaned_rows import CleanedRows
    from chowline.encoding.readers import TableReaders
    from chowline.encoding.rows.frame import FrameRows
    from chowline.encoding.typed import typed_frame
    from chowline.rules.checking import check_rules
    from chowline.rules.cleaning import Step, apply_rules

    types, steps = {each.name: each.type for each in table.info.columns}, [s for s in map(Step, rules) if s.acts]
    check_rules([each.rule for each in steps], types, NO_TARGET)
    given = FrameRows(table.cells, table.info.rows, table.info.decimal)
    rows = CleanedRows(given, TableReaders(given, types, None), {name: at for at, name in enumerate(given.names)})
    return typed_frame(apply_rules(steps, rows)[0], given.names, {})
