"""Two APIs and two workers that share only Redis and a real S3-compatible server."""

import shutil
from contextlib import ExitStack

import pytest

from tests.deployment.seaweed import SECRET_KEY, SeaweedFS
from tests.harness import RedisServer, Service, Worker, until
from tests.service.checks import ANSWERS, ROWS, assert_problem, predictions

pytestmark = pytest.mark.skipif(shutil.which("weed") is None, reason="needs SeaweedFS (`weed`) on the PATH")


def test_replicas_share_nothing_but_redis_and_the_bucket(tmp_path):
    with ExitStack() as running:
        s3 = running.enter_context(SeaweedFS(tmp_path / "s3"))
        settings = s3.settings | {"redis_url": running.enter_context(RedisServer(tmp_path / "redis")).url}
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
