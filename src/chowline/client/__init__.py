"""A Python client for the service."""

from chowline.client.client import Client
from chowline.client.errors import (
    AccessError,
    ConflictError,
    JobError,
    NotFoundError,
    ServiceError,
    ServiceWarning,
    UnavailableError,
)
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
