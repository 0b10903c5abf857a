"""The model that a command names: a file, or a version on a service. Only what is needed for one is imported."""

import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from chowline.client.errors import ServiceWarning
from chowline.core.phrases import quote
from chowline.errors import InputError
from chowline.tables.reading import DEFAULT_LIMITS
from chowline_schemas.tables import ReadOptions
from chowline_service.cli.table_commands import service_url
from chowline_service.quick_start import load_xgboost_alone

if TYPE_CHECKING:
    from chowline.client import Client, RemoteModel
    from chowline.encoding.rows.base import Rows
    from chowline.model import Model


def local_model(reference: str, arguments: Namespace) -> "Model | None":
    """A file wins over CHOWLINE_URL, but not over --url."""
    if arguments.url is not None or not Path(reference).is_file():
        return None
    from chowline.model import Model

    load_xgboost_alone()
    return Model.load(reference, text_model=getattr(arguments, "text_model", None))


def local_rows(source: Path | bytes, options: ReadOptions) -> "Rows":
    from chowline.encoding.rows.inputs import from_file

    return from_file(source, DEFAULT_LIMITS, options)


@contextmanager
def remote_model(reference: str, arguments: Namespace) -> Iterator["RemoteModel"]:
    if (url := service_url(arguments)) is None:
        raise InputError(f"There is no model file {quote(reference)}. For a model on a service, add --url.")
    with connected(url) as client:
        yield client.model(reference)


@contextmanager
def connected(url: str) -> Iterator["Client"]:
    """The commands print the service's warnings themselves."""
    from chowline.client import Client

    with Client(url) as client, warnings.catch_warnings(action="ignore", category=ServiceWarning):
        yield client
