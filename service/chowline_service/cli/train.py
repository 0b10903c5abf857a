"""`chowline train`."""

import json
import shlex
import warnings
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from chowline.client import Client, ServiceWarning
from chowline.client.progress import progress_bar
from chowline.core.checking import checked
from chowline.errors import InputError
from chowline_schemas.report import ReasonKind
from chowline_schemas.summary import ModelSummary
from chowline_schemas.training import TrainingSpec
from chowline_service.cli.files import check_outputs, source_of, write_file, write_frame
from chowline_service.cli.summary import describe
from chowline_service.cli.table_commands import SETTINGS, service_url
from chowline_service.cli.text import say, warn

if TYPE_CHECKING:
    from chowline.model import Model

SHOWN_ROWS = 5


@dataclass(frozen=True)
class Result:
    """A fit, wherever it ran. The large parts are fetched only if they are wanted."""

    summary: ModelSummary
    first_rows: Callable[[ReasonKind], pl.DataFrame]  # the most suspect of one kind
    model: Callable[[], "Model"]
    report: Callable[[], pl.DataFrame]
    cleaned: Callable[[], pl.DataFrame]


def run(arguments: Namespace) -> None:
    spec, url = _spec(arguments), service_url(arguments)
    source = source_of(arguments.file)
    if url is None:
        name = arguments.name or (source.stem if isinstance(source, Path) else "model")
        arguments.output = arguments.output or Path(f"{name}.chowline")
        arguments.report = arguments.report or arguments.output.with_name(f"{arguments.output.stem}-rows.csv")
    check_outputs([arguments.output, arguments.report, arguments.cleaned], [arguments.file], arguments.force)
    if url is None:
        _finish(_train_here(source, spec), arguments, [str(arguments.output)])
        return
    with Client(url) as client, warnings.catch_warnings(action="ignore", category=ServiceWarning):
        remote = client.train(source, name=arguments.name, **spec.model_dump(exclude_unset=True))
        result = Result(
            remote.summary,
            lambda kind: remote.rows(kind=kind, limit=SHOWN_ROWS),
            remote.download,
            remote.rows,
            remote.cleaned,
        )
        reference = [f"{remote.name}@{remote.version}", "--url", client.url]
        _finish(result, arguments, reference, f"{client.url}/#/models/{remote.id}/review")


def _spec(arguments: Namespace) -> TrainingSpec:
    try:
        fields: dict[str, Any] = {**json.loads(arguments.spec or "{}")}
    except (TypeError, ValueError):
        raise InputError("""--spec must be a JSON object, such as '{"degree": 3}'.""") from None
    flags = {name: getattr(arguments, name) for name in (*SETTINGS, "target", "ignore", "filter")}
    return checked(TrainingSpec, fields | {name: value for name, value in flags.items() if value is not None})


def _train_here(source: Path | bytes, spec: TrainingSpec) -> Result:
    with progress_bar() as show:
        show(0, "Reading the table")
        # Slow to import, and of no use with a service.
        from chowline.reporting.cleaned_table import cleaned_table
        from chowline.tables.reading import read_table
        from chowline.training import train

        table = read_table(source)
        trained = train(table, spec, show)
    model, report = trained.model, trained.report
    return Result(
        model.summary,
        lambda kind: report.filter(kind=kind).head(SHOWN_ROWS),
        lambda: model,
        lambda: report,
        lambda: cleaned_table(table, report, spec),
    )


def _suspects(result: Result) -> list[dict[str, Any]]:
    """The kinds of fault take turns, or a hundred copies of one would hide the rest."""
    kinds = [kind for kind in result.summary.reasons if kind not in ("no_label", "dropped")]
    turns = zip_longest(*(result.first_rows(kind).to_dicts() for kind in kinds))
    shown = [row for turn in turns for row in turn if row][:SHOWN_ROWS]
    return sorted(shown, key=lambda row: -row["suspicion"])


def _finish(result: Result, arguments: Namespace, reference: list[str], console: str | None = None) -> None:
    if arguments.output:
        write_file(arguments.output, result.model().save, arguments.force)
    for path, frame in ((arguments.report, result.report), (arguments.cleaned, result.cleaned)):
        if path:
            write_frame(path, frame(), arguments.force)
    paths = {"model": arguments.output, "report": arguments.report, "cleaned": arguments.cleaned}
    files = {kind: str(path) for kind, path in paths.items() if path}
    suspects = _suspects(result)
    warn(result.summary.warnings)
    if arguments.json:
        extra = {"most_suspect": suspects, "files": files}
        say([json.dumps(result.summary.model_dump(mode="json") | extra)])
        return
    onward = {kind.capitalize(): path for kind, path in files.items()}
    onward["Predict"] = shlex.join(["chowline", "predict", reference[0], "FILE", *reference[1:]])
    if console:
        onward["Review"] = console
    say([*describe(result.summary, suspects), "", *(f"{title:<9}{text}" for title, text in onward.items())])
