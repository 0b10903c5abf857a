import os
import re
import stat
import subprocess

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from chowline_schemas.settings import Settings
from tests.harness import CHOWLINE, environment, until
from tests.service.checks import ROWS, assert_problem, predictions, suspended


def sample(service, name, **labels):
    families = text_string_to_metric_families(service.http.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return sum(sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items())


def test_metrics_count_requests_by_route_and_jobs_by_ending(service, dataset_id, model_id):
    counts = [
        ("chowline_http_requests_total", {"route": "/models/{model}/predict", "status": "200"}),
        ("chowline_jobs_total", {"status": "succeeded"}),
        ("chowline_job_duration_seconds_count", {}),
    ]
    before = [sample(service, name, **labels) for name, labels in counts]
    with suspended(service.child("worker")):
        job_id = service.submit(dataset_id)
        assert sample(service, "chowline_queue_depth") == 1
    predictions(service, service.wait(job_id)["model_id"])
    until(lambda: service.events("job.succeeded", job_id=job_id), "the worker's count")
    assert [sample(service, name, **labels) - 1 for name, labels in counts] == before
    assert service.call("GET", "/health/ready") == {"status": "ok", "workers": 1}
    assert model_id not in service.http.get("/metrics").text


def test_logs_tie_requests_to_jobs_and_hold_no_cells(service, dataset_id, model_id):
    spec = {"dataset_id": dataset_id, "target": "label", "hypothesis": "linear"}
    response = service.http.post("/jobs", json=spec, headers={"X-Request-ID": "trace-1"})
    assert response.headers["x-request-id"] == "trace-1"
    service.wait(response.json()["id"])
    assert service.events("job.accepted", request_id="trace-1", job_id=response.json()["id"])

    refusal = service.http.post(f"/models/{model_id}/predict", json={"rows": [{**ROWS[0], "a": "confidential"}]})
    assert_problem(refusal, 422, "confidential")
    until(lambda: service.events("request", request_id=refusal.headers["x-request-id"], status=422), "the log line")
    assert "confidential" not in service.output


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "example.com"}, 403),
        ({"Host": "localhost.example.com:8000"}, 403),
        ({"Origin": "https://example.com"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:3000"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
    ],
)
def test_without_a_key_only_local_callers_are_answered(service, headers, status):
    assert service.http.get("/datasets", headers=headers).status_code == status


def test_by_default_only_the_api_listens_and_only_on_loopback(service):
    sockets = [connection for process in service.family() for connection in process.net_connections("inet")]
    listening = {tuple(connection.laddr) for connection in sockets if connection.status == psutil.CONN_LISTEN}
    assert listening == {("127.0.0.1", service.http.base_url.port)}
    redis_socket = service.child("api").environ()["CHOWLINE_REDIS_URL"].removeprefix("unix://")
    for private in (redis_socket, os.path.dirname(redis_socket), service.data_dir):
        assert not os.stat(private).st_mode & (stat.S_IRWXG | stat.S_IRWXO)


def test_unknown_routes_get_a_problem(service):
    assert_problem(service.http.get("/nothing"), 404, "/docs")
    assert_problem(service.http.put("/jobs"), 405, "PUT /jobs", "takes POST or GET")
    assert service.http.put("/jobs").headers["allow"] == "POST, GET"


def test_every_route_refuses_an_unknown_query_parameter(service):
    for path, operations in service.call("GET", "/openapi.json")["paths"].items():
        for method in operations:
            refusal = service.http.request(method, re.sub(r"\{.*?\}", "x", path), params={"limt": 1})
            assert (refusal.status_code, "`limt`" in refusal.text) == (422, True), (method, path)


def test_metrics_count_each_models_unusual_rows_on_every_path(service, dataset_id):
    service.train(dataset_id, name="counted")
    rows = [ROWS[0], {**ROWS[0], "a": 1e6}, {**ROWS[0], "colour": "mauve"}, {**ROWS[0], "colour": "teal"}]
    service.call("POST", "/models/counted/predict", json={"rows": rows})
    service.call("POST", "/models/counted/predict", json={"rows": rows * 20_000})
    service.call("POST", "/models/counted/invocations", json={"instances": rows})
    names = [f"chowline_predictions{kind}_total" for kind in ("", "_out_of_range", "_unseen_level")]
    assert [sample(service, name, model="counted", version="1") for name in names] == [80_008, 20_002, 40_004]


def test_a_start_that_cannot_work_says_why(service, tmp_path):
    def complaint(*arguments, **settings):
        command = [CHOWLINE, *map(str, arguments)]
        ended = subprocess.run(command, cwd=tmp_path, env=environment(**settings), capture_output=True, timeout=60)
        assert ended.returncode == 1
        return ended.stderr.decode()

    assert "in use" in complaint("serve", "--port", service.http.base_url.port, port=0)
    assert "Another `chowline serve`" in complaint("serve", "--data-dir", service.data_dir, port=0)
    assert "CHOWLINE_MAX_UPLOAD_BYTES" in complaint("serve", max_upload_bytes="lots")
    assert "CHOWLINE_REDIS_URL" in complaint("worker")


def test_the_operations_page_lists_every_setting(pytestconfig):
    page = (pytestconfig.rootpath / "docs" / "operations.md").read_text()
    assert [name for name in Settings.model_fields if f"`CHOWLINE_{name.upper()}`" not in page] == []


def test_the_api_page_lists_every_route(service, pytestconfig):
    page = (pytestconfig.rootpath / "docs" / "api.md").read_text()
    paths = service.call("GET", "/openapi.json")["paths"]
    own = [path for path in paths if not path.startswith("/v2") and not path.endswith("/invocations")]
    assert [f"{verb} {path}" for path in own for verb in paths[path] if f"`{verb.upper()} {path}`" not in page] == []
