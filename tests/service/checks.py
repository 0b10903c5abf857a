"""Assertions and helpers that the service's tests share."""

import os
import socket
from contextlib import contextmanager, suppress

import psutil

from tests.harness import until

ROWS = [{"a": 2, "b": 0, "colour": "red"}, {"a": -2, "b": 0, "colour": "blue"}]
ANSWERS = ["yes", "no"]


def assert_problem(response, status, *words):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    problem = response.json()
    assert problem["status"] == status
    for word in words:
        assert word in problem["detail"]


def predictions(service, model):
    return service.call("POST", f"/models/{model}/predict", json={"rows": ROWS})["predictions"]


def status_before_body(service, path, length, key):
    """The status line that a POST gets while none of its body has been sent."""
    with socket.create_connection(("127.0.0.1", service.http.base_url.port), timeout=30) as connection:
        head = [f"POST {path} HTTP/1.1", "Host: localhost", f"Authorization: Bearer {key}", f"Content-Length: {length}"]
        connection.sendall("\r\n".join([*head, "", ""]).encode())
        return int(connection.recv(4096).split()[1])


class EndlessDataset:
    """A dataset whose file is a pipe that nobody writes to, so that its jobs run until something stops them."""

    def __init__(self, service):
        self.id = service.upload()
        self._file = service.store / "tables" / f"{self.id}.parquet"
        self._content = self._file.read_bytes()
        self._file.unlink()
        os.mkfifo(self._file)

    def mend(self):
        """Later tries find the real table; one that is waiting at the pipe goes on waiting."""
        self._file.unlink()
        self._file.write_bytes(self._content)


def horse_of(service, job_id, attempt=1):
    started = until(lambda: service.events("job.started", job_id=job_id, attempt=attempt), f"try {attempt} of {job_id}")
    return psutil.Process(started[-1]["pid"])


@contextmanager
def suspended(process):
    process.suspend()
    try:
        yield
    finally:
        with suppress(psutil.NoSuchProcess):
            process.resume()
