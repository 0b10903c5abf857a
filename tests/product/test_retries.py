"""The client behind a proxy that fails in the ways that real ones do."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from chowline import Client
from chowline.client import UnavailableError
from tests.harness import small_table


class Proxy(BaseHTTPRequestHandler):
    """Each request meets the next of `server.faults`: `lost` loses the answer, and `busy` refuses."""

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = self.server.faults.pop(0) if self.server.faults else None
        status, content = 503, b"<html>Busy</html>"
        if fault != "busy":
            answer = self.server.service.http.request(self.command, self.path, content=body, headers=dict(self.headers))
            status, content = answer.status_code, answer.content
        if fault != "lost":
            self.send_response_only(status)
            self.send_header("Retry-After", "7")
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_DELETE = relay


@pytest.fixture
def proxy(service, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Proxy) as server:
        server.service, server.faults, server.pauses = service, [], []
        monkeypatch.setattr("tenacity.nap.time", type("Clock", (), {"sleep": server.pauses.append}))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        with Client(f"127.0.0.1:{server.server_port}", api_key="", retries=3) as server.client:
            yield server
        server.shutdown()


def test_a_lost_answer_makes_nothing_twice(proxy, service, tmp_path):
    def totals():
        return [service.call("GET", f"/{kind}?limit=0")["total"] for kind in ("datasets", "jobs")]

    before = totals()
    (tmp_path / "table.csv").write_text(small_table())
    proxy.faults += ["lost", "lost", None, "lost", None, "lost"]
    model = proxy.client.train(tmp_path / "table.csv", "label", hypothesis="linear")
    assert (model.summary.rows, proxy.faults) == (80, [])
    assert totals() == [total + 1 for total in before]

    proxy.faults.append("lost")
    model.delete()
    assert service.http.get(f"/models/{model.id}").status_code == 404


def test_a_busy_service_is_given_the_time_that_it_asks_for_and_then_given_up(proxy, model_id):
    proxy.faults += ["busy"] * 3
    assert proxy.client.model(model_id).id == model_id
    assert proxy.pauses == [7, 7, 7]
    proxy.faults += ["busy"] * 4
    with pytest.raises(UnavailableError, match="answered 503"):
        proxy.client.model(model_id)


def test_a_service_that_is_gone_is_waited_for_only_if_it_once_answered(proxy, model_id):
    proxy.client.model(model_id)
    proxy.shutdown()
    proxy.server_close()
    with Client(proxy.client.url) as fresh, pytest.raises(UnavailableError, match="does not answer"):
        fresh.models()
    assert proxy.pauses == []
    with pytest.raises(UnavailableError, match="does not answer"):
        proxy.client.models()
    assert len(proxy.pauses) == 3


def test_a_download_is_repeated_like_any_other_call(proxy, tmp_path):
    dataset = proxy.client.upload(small_table().encode())
    proxy.faults += ["busy", "lost"]
    proxy.client.download(dataset, tmp_path / "table.csv")
    assert (len((tmp_path / "table.csv").read_text().splitlines()), proxy.faults) == (81, [])

    proxy.faults += ["busy"] * 4
    with pytest.raises(UnavailableError, match="answered 503"):
        proxy.client.download(dataset, tmp_path / "other.csv")
    assert [each.name for each in tmp_path.iterdir()] == ["table.csv"]
