"""The API's socket, and the key that it needs unless only this machine can reach it."""

import ipaddress
import os
import secrets
import socket

from chowline_schemas.settings import Settings
from chowline_workers.errors import SetupError
from chowline_workers.storage.layout import KEY_FILE, is_sound_key
from chowline_workers.storage.store import Store


def listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise SetupError(
            f"Cannot listen on {settings.host} port {settings.port}: {os.strerror(error.errno or 0)}. "
            "Choose another with --host and --port, or CHOWLINE_HOST and CHOWLINE_PORT."
        ) from error


def url_of(listener: socket.socket) -> str:
    """Where a client on this machine finds the API."""
    host, port = listener.getsockname()[:2]
    if listener.family == socket.AF_INET6:
        return f"http://[{'::1' if host == '::' else host}]:{port}"
    return f"http://{'127.0.0.1' if host == '0.0.0.0' else host}:{port}"


def api_key(settings: Settings, listener: socket.socket, store: Store) -> str | None:
    """The key that was set; or else none on loopback, and elsewhere one that all replicas share through the store."""
    if settings.api_key:
        return settings.api_key.get_secret_value()
    if ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
        return None
    key = (store.read(KEY_FILE) or store.create(KEY_FILE, f"{secrets.token_urlsafe(32)}\n".encode())).strip()
    if not is_sound_key(key):
        raise SetupError(f"The key in {store.location}/{KEY_FILE} is damaged. Delete the file to get a new one.")
    return key.decode()
