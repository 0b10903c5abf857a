"""Runs the API on uvicorn."""

import gc
import logging
import os
import socket
import sys
from pathlib import Path

import uvicorn

from chowline_schemas.settings import Settings
from chowline_service.app import create_app
from chowline_service.news import News
from chowline_service.quick_start import load_xgboost_alone
from chowline_service.services import Services
from chowline_service.startup.listening import api_key, listen, url_of
from chowline_workers.logs import log
from chowline_workers.storage.layout import KEY_FILE
from chowline_workers.storage.store import check_at_start


def run_api(settings: Settings, socket_fd: int | None, news_file: Path | None) -> None:
    """`serve` passes in its own socket, so that connections wait while the API restarts."""
    # A thread that holds the interpreter yields to the event loop after this long; the default is 5 ms.
    sys.setswitchinterval(0.0005)
    services = Services(settings, News(news_file))
    listener = listen(settings) if socket_fd is None else socket.socket(fileno=socket_fd)
    listener.set_inheritable(False)  # or a helper process could keep the port after a crash
    store = services.catalog.store
    check_at_start(store)
    key = api_key(settings, listener, store)
    config = uvicorn.Config(
        create_app(services, key),
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_keep_alive=75,  # longer than a load balancer's usual 60 seconds
        timeout_graceful_shutdown=5,
    )
    server = uvicorn.Server(config)
    services.is_stopping = lambda: server.should_exit
    if key and not settings.api_key:
        log("api.key_required", logging.WARNING, key_file=f"{store.location}/{KEY_FILE}")
    log("api.started", url=url_of(listener), pid=os.getpid())
    load_xgboost_alone()
    # The collector would walk all that is loaded, and every record of a long page, again and again.
    gc.freeze()
    gc.set_threshold(50_000)
    server.run([listener])
