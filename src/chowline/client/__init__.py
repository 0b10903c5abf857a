"""A Python client for the service."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from chowline.client.errors import (
    AccessError,
    ConflictError,
    JobError,
    NotFoundError,
    ServiceError,
    ServiceWarning,
    UnavailableError,
)

if TYPE_CHECKING:
    from chowline.client.client import Client
    from chowline.client.remote_model import RemoteModel

__all__ = [
    "AccessError",
    "Client",
    "ConflictError",
    "JobError",
    "NotFoundError",
    "RemoteModel",
    "ServiceError",
    "ServiceWarning",
    "UnavailableError",
]

# Imported on first use, so that a command on local files does not wait for an HTTP library.
_MODULES = {"Client": "client", "RemoteModel": "remote_model"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
