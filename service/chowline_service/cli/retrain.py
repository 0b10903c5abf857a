"""`chowline retrain`."""

from argparse import Namespace

from chowline.errors import InputError
from chowline_service.cli.files import reading_of, source_of
from chowline_service.cli.models import connected
from chowline_service.cli.rule_files import read_rules
from chowline_service.cli.table_commands import service_url
from chowline_service.cli.train import finish_remote


def run(arguments: Namespace) -> int:
    if (url := service_url(arguments)) is None:
        raise InputError("Versions and reviews are kept by a service; add --url. With local files, use `train`.")
    if arguments.append and arguments.file is None:
        raise InputError("--append needs a FILE to append.")
    rules = read_rules(arguments.rules) if arguments.rules else []
    source = None if arguments.file is None else source_of(arguments.file)
    with connected(url) as client:
        model = client.model(arguments.model)
        retrained = model.retrain(source, append=arguments.append, rules=rules, **reading_of(arguments))
        return finish_remote(retrained, client.url, arguments)
