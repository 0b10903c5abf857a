"""`chowline audit`."""

from argparse import Namespace
from pathlib import Path

from chowline.client.progress import progress_bar
from chowline.core.phrases import count
from chowline.errors import InputError
from chowline.training import train
from chowline_service.audit.page import audit_page
from chowline_service.cli.files import check_outputs, table_of, write_file, write_frame
from chowline_service.cli.rule_files import write_rules
from chowline_service.cli.text import say, warn
from chowline_service.cli.train import spec_of
from chowline_service.quick_start import load_xgboost_alone


def run(arguments: Namespace) -> None:
    spec, file = spec_of(arguments), Path("table" if arguments.file == "-" else arguments.file)
    output = arguments.output or Path(f"{file.stem}-audit.html")
    if arguments.offered and not arguments.typed:
        raise InputError("--offered adds repairs to the table that --typed writes, so it needs --typed.")
    others = {"rules": arguments.write_rules, "cells": arguments.cells, "typed table": arguments.typed}
    check_outputs([output, *others.values()], [arguments.file, arguments.rules], arguments.force)
    with progress_bar() as show:
        show(0, "Reading the table")
        load_xgboost_alone()
        table = table_of(arguments)
        trained = train(table, spec, show)
    page = audit_page(file.name, trained.model, trained.report.lazy(), table.records, filtered=spec.filter)
    write_file(output, lambda path: path.write_bytes(page), arguments.force)
    if arguments.write_rules:
        write_rules(arguments.write_rules, trained.audit.rules, arguments.force)
    if arguments.cells:
        write_frame(arguments.cells, trained.audit.cells, arguments.force)
    if arguments.typed:
        write_frame(arguments.typed, trained.audit.typed(arguments.offered), arguments.force)
    findings = trained.model.findings()
    warn(trained.model.summary.warnings)
    say([*(each.text for each in findings), f"Wrote {count(len(findings), 'finding')} to {output}"])
    say(f"Wrote the {what} to {path}" for what, path in others.items() if path)
