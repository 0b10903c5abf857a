"""`chowline threshold`."""

from argparse import Namespace

from chowline.core.checking import checked
from chowline.core.phrases import quote
from chowline.errors import InputError
from chowline_schemas.models import Threshold
from chowline_service.cli.files import check_outputs, write_file
from chowline_service.cli.models import local_model, remote_model
from chowline_service.cli.text import say


def run(arguments: Namespace) -> None:
    given = arguments.threshold
    threshold = None if given == "none" else checked(Threshold, {"threshold": given}).threshold
    check_outputs([arguments.output], [arguments.model], arguments.force)
    if model := local_model(arguments.model, arguments):
        if arguments.output is None:
            raise InputError("Name a new model file with --output.")
        model = model.with_threshold(threshold, arguments.positive_class)
        summary = model.summary
    else:
        with remote_model(arguments.model, arguments) as remote:
            summary = remote.set_threshold(threshold, arguments.positive_class).summary
            model = remote.download() if arguments.output else None
    if model is not None:
        write_file(arguments.output, model.save, arguments.force)
    if arguments.json:
        say([summary.model_dump_json()])
    elif threshold is None or summary.classes is None or (place := summary.positive_place) is None:
        say(["The model has no threshold."])
    else:
        say([f"The model predicts {quote(summary.classes[place])} wherever its probability is at least {threshold}."])
