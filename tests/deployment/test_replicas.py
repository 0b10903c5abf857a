"""Two APIs and two workers that share only Redis and a real S3-compatible server."""

import json
import shutil
from contextlib import ExitStack, suppress

import pytest
from obstore.exceptions import BaseError
from obstore.store import S3Store

from tests.harness import Program, RedisServer, Service, Worker, free_port, until
from tests.service.checks import ANSWERS, ROWS, assert_problem, predictions

ACCESS_KEY, SECRET_KEY = "test-access", "test-secret"

pytestmark = pytest.mark.skipif(shutil.which("weed") is None, reason="needs SeaweedFS (`weed`) on the PATH")


class SeaweedFS(Program):
    def __init__(self, directory):
        ports = {
            f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        }
        self.endpoint = f"http://127.0.0.1:{ports['s3.port']}"
        options = {"ip": "127.0.0.1", "ip.bind": "127.0.0.1", "s3.ip.bind": "127.0.0.1", "master.telemetry": "false"}
        options |= {"s3": "true", "s3.config": "s3.json", "s3.port.iceberg": 0, "dir": ".", **ports}
        options |= {"master.volumeSizeLimitMB": 16, "volume.minFreeSpace": "0.1", "volume.max": 20}
        options |= {"filer.localSocket": "filer.sock", "s3.localSocket": "s3.sock"}
        super().__init__(directory, ["weed", "server", *(f"-{name}={value}" for name, value in options.items())])
        credentials = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
        identity = {"name": "test", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
        (self.directory / "s3.json").write_text(json.dumps({"identities": [identity]}))

    def stop(self):
        self.kill()

    def is_ready(self):
        """An administrator's first write makes the bucket."""
        keys = {"access_key_id": ACCESS_KEY, "secret_access_key": SECRET_KEY}
        options = {"client_options": {"allow_http": True}, "retry_config": {"max_retries": 0}}
        with suppress(BaseError, OSError):
            return S3Store("bucket", endpoint=self.endpoint, region="us-east-1", **keys, **options).put("first", b"x")


def test_replicas_share_nothing_but_redis_and_the_bucket(tmp_path):
    with ExitStack() as running:
        s3 = running.enter_context(SeaweedFS(tmp_path / "s3"))
        settings = {
            "redis_url": running.enter_context(RedisServer(tmp_path / "redis")).url,
            "store_url": "s3://bucket/chowline",
            "AWS_ENDPOINT": s3.endpoint,
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        }
        workers = [running.enter_context(Worker(tmp_path / f"worker{n}", **settings)) for n in (1, 2)]
        one, two = (running.enter_context(Service(tmp_path / f"api{n}", "api", **settings)) for n in (1, 2))
        until(s3.is_ready, "the S3 server")
        until(lambda: one.call("GET", "/health/ready")["workers"] == 2, "both workers")

        dataset_id = one.upload()
        spec = {"dataset_id": dataset_id, "target": "label", "hypothesis": "linear", "name": "shared"}
        repeats = {api.call("POST", "/jobs", json=spec, headers={"Idempotency-Key": "k"})["id"] for api in (one, two)}
        assert len(repeats) == 1
        jobs = [*repeats, *(api.submit(dataset_id, name="shared") for api in (one, two) * 3)]
        assert [two.wait(job)["status"] for job in jobs] == ["succeeded"] * 7
        assert all(worker.events("job.started") for worker in workers)
        assert [model["version"] for model in one.call("GET", "/models?name=shared")["items"]] == [7, 6, 5, 4, 3, 2, 1]
        assert predictions(one, "shared") == predictions(two, "shared") == ANSWERS

        one.call("PATCH", "/models/shared/decisions", json={"decisions": [{"row": 0, "action": "drop"}]})
        assert two.wait(two.call("POST", "/models/shared/retrain")["id"])["status"] == "succeeded"
        (dropped,) = one.call("GET", "/models/shared/rows?kind=dropped&cells=true")["items"]
        assert (dropped["row"], dropped["cells"]["label"]) == (0, "no")

        assert predictions(two, "shared@1") == ANSWERS
        one.call("DELETE", "/models/shared@1")
        until(lambda: two.http.post("/models/shared@1/predict", json={"rows": ROWS}).status_code == 404, "the deletion")
        assert not list(tmp_path.glob("*/chowline-data/store"))

        s3.kill()
        assert_problem(one.http.get("/health/ready"), 503, "store")
        assert_problem(one.http.post("/jobs", json=spec), 503, "store")
        assert SECRET_KEY not in one.output
