"""`chowline batch`."""

import sys
from argparse import Namespace
from functools import partial

from chowline.errors import InputError
from chowline_service.cli.files import check_outputs, reading_of, source_of, write_file
from chowline_service.cli.models import connected
from chowline_service.cli.table_commands import BAD_BATCH, service_url
from chowline_service.cli.text import say, visible, warn
from chowline_workers.storage.ids import is_id

_OPTIONS = ("keep", "explain", "interval", "tolerance", "part_rows")


def run(arguments: Namespace) -> int:
    if (url := service_url(arguments)) is None:
        raise InputError("A batch job runs on a service. Add --url, or set CHOWLINE_URL.")
    check_outputs([arguments.output], [arguments.file], arguments.force)
    options = {name: getattr(arguments, name) for name in _OPTIONS} | reading_of(arguments)
    with connected(url) as client:
        table = client.dataset(arguments.file) if is_id(arguments.file) else source_of(arguments.file)
        job = client.model(arguments.model).batch(arguments.action, table, **options)
        warn(job.warnings)
        if arguments.output:
            write_file(arguments.output, partial(client.download, job), arguments.force)
            print(visible(f"Wrote the result to {arguments.output}"), file=sys.stderr)
    if arguments.json:
        say([job.model_dump_json()])
    else:
        verdict = [job.screening.text, *(each.text for each in job.screening.drift)] if job.screening else []
        say([*verdict, f"The result is the dataset {job.result_dataset_id}."])
    return BAD_BATCH if job.screening and not job.screening.passed else 0
