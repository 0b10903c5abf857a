"""`chowline train`."""

import json
import shlex
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from chowline.client.progress import progress_bar
from chowline.core.checking import checked
from chowline.errors import InputError
from chowline.tables.reading import read_table
from chowline_schemas.findings import Finding
from chowline_schemas.report import ReasonKind
from chowline_schemas.summary import ModelSummary
from chowline_schemas.training import TrainingSpec
from chowline_service.cli.files import check_outputs, reading_of, source_of, write_file, write_frame
from chowline_service.cli.models import connected
from chowline_service.cli.rule_files import read_rules
from chowline_service.cli.summary import SHOWN_ROWS, describe
from chowline_service.cli.table_commands import SETTINGS, WORSE_MODEL, service_url
from chowline_service.cli.text import say, warn
from chowline_service.quick_start import load_xgboost_alone

if TYPE_CHECKING:
    from chowline.client import RemoteModel
    from chowline.model import Model


@dataclass(frozen=True)
class Result:
    """A fit, wherever it ran. The large parts are fetched only if they are wanted."""

    summary: ModelSummary
    findings: Sequence[Finding]
    first_rows: Callable[[ReasonKind], pl.DataFrame]  # the most suspect of one kind
    model: Callable[[], "Model"]
    report: Callable[[], pl.DataFrame]
    cleaned: Callable[[], pl.DataFrame]


def run(arguments: Namespace) -> int:
    spec, url = spec_of(arguments), service_url(arguments)
    if arguments.file == arguments.test == "-":
        raise InputError("Only one table can come from standard input.")
    if arguments.test and not spec.target:
        raise InputError("--test scores predictions, so it needs --target.")
    source, test = source_of(arguments.file), None if arguments.test is None else source_of(arguments.test)
    if url is None:
        name = arguments.name or (source.stem if isinstance(source, Path) else "model")
        arguments.output = arguments.output or Path(f"{name}.chowline")
        arguments.report = arguments.report or arguments.output.with_name(f"{arguments.output.stem}-rows.csv")
    inputs = [arguments.file, arguments.test, arguments.rules]
    check_outputs([arguments.output, arguments.report, arguments.cleaned], inputs, arguments.force)
    if url is None:
        _finish(_train_here(source, test, spec, reading_of(arguments)), arguments, [str(arguments.output)], {})
        return 0
    with connected(url) as client:
        settings = spec.model_dump(exclude_unset=True) | reading_of(arguments)
        return finish_remote(client.train(source, name=arguments.name, test=test, **settings), client.url, arguments)


def finish_remote(remote: "RemoteModel", url: str, arguments: Namespace) -> int:
    """Show a fit on a service, and give the exit code."""
    result = Result(
        remote.summary,
        remote.findings(),
        lambda kind: remote.rows(kind=kind, limit=SHOWN_ROWS),
        remote.download,
        remote.rows,
        remote.cleaned,
    )
    onward, gate = {"Review": f"{url}/#/models/{remote.id}/review"}, remote.summary.gate
    if gate is not None:
        onward["Gate"] = gate.reason
    _finish(result, arguments, [f"{remote.name}@{remote.version}", "--url", url], onward)
    return 0 if gate is None or gate.passed else WORSE_MODEL


def spec_of(arguments: Namespace) -> TrainingSpec:
    fields = _json_object(arguments.spec or "{}", """--spec must be a JSON object, such as '{"degree": 3}'.""")
    flags = {name: getattr(arguments, name) for name in (*SETTINGS, "target", "ignore", "filter")}
    flags["rules"] = read_rules(arguments.rules) if arguments.rules else None
    if flags["class_weight"] not in (None, "balanced"):
        refusal = """--class-weight must be `balanced` or a JSON object, such as '{"yes": 5}'."""
        flags["class_weight"] = _json_object(flags["class_weight"], refusal)
    return checked(TrainingSpec, fields | {name: value for name, value in flags.items() if value is not None})


def _json_object(text: str, refusal: str) -> dict[str, Any]:
    try:
        return {**json.loads(text)}
    except (TypeError, ValueError):
        raise InputError(refusal) from None


def _train_here(source: Path | bytes, test: Path | bytes | None, spec: TrainingSpec, reading: dict[str, Any]) -> Result:
    with progress_bar() as show:
        show(0, "Reading the table")
        # Slow to import, and of no use with a service.
        from chowline.reporting.cleaned_table import cleaned_table
        from chowline.reporting.row_evidence import EVIDENCE
        from chowline.training import train

        load_xgboost_alone()
        table, test_table = read_table(source, **reading), None if test is None else read_table(test, **reading)
        trained = train(table, spec, show)
    model, report = trained.model, trained.report
    if test_table is not None:
        model = model.with_test(model.evaluate(test_table))
    return Result(
        model.summary,
        model.findings(),
        lambda kind: report.filter(kind=kind).head(SHOWN_ROWS).drop(EVIDENCE),
        lambda: model,
        lambda: report.drop(EVIDENCE),
        lambda: cleaned_table(table, report, spec),
    )


def _suspects(result: Result) -> list[dict[str, Any]]:
    """The kinds of fault take turns, or a hundred copies of one would hide the rest."""
    kinds = [kind for kind in result.summary.reasons if kind not in ("no_label", "dropped")]
    turns = zip_longest(*(result.first_rows(kind).to_dicts() for kind in kinds))
    shown = [row for turn in turns for row in turn if row][:SHOWN_ROWS]
    return sorted(shown, key=lambda row: -row["suspicion"])


def _finish(result: Result, arguments: Namespace, reference: list[str], more: dict[str, str]) -> None:
    if arguments.output:
        write_file(arguments.output, result.model().save, arguments.force)
    for path, frame in ((arguments.report, result.report), (arguments.cleaned, result.cleaned)):
        if path:
            write_frame(path, frame(), arguments.force)
    paths = {"model": arguments.output, "report": arguments.report, "cleaned": arguments.cleaned}
    files = {kind: str(path) for kind, path in paths.items() if path}
    suspects = _suspects(result)
    warn(result.summary.warnings[bool(result.summary.caution and not arguments.json) :])  # the text opens with that
    if arguments.json:
        findings = [finding.model_dump(mode="json", exclude={"plot"}) for finding in result.findings]
        extra = {"findings": findings, "most_suspect": suspects, "files": files}
        say([json.dumps(result.summary.model_dump(mode="json") | extra)])
        return
    onward = {kind.capitalize(): path for kind, path in files.items()}
    command = "predict" if result.summary.target else "clean"
    onward[command.capitalize()] = shlex.join(["chowline", command, reference[0], "FILE", *reference[1:]])
    lines = describe(result.summary, result.findings, suspects)
    say([*lines, "", *(f"{title:<9}{text}" for title, text in (onward | more).items())])
