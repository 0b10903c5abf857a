"""Two API processes behind one port must answer as one."""

import httpx
import psutil

from tests.harness import Service, until
from tests.service.checks import ROWS, suspended
from tests.service.test_operations import sample


def test_each_sees_the_others_pin_at_once_and_their_counts_add_up(tmp_path):
    with Service(tmp_path, api_processes=2) as service:
        dataset_id = service.upload()
        for _ in range(2):
            service.train(dataset_id, name="shared")
        until(lambda: len(service.events("api.started")) == 2, "both processes")
        apis = [psutil.Process(event["pid"]) for event in service.events("api.started")]

        with (
            httpx.Client(base_url=service.url, trust_env=False, timeout=60) as one,
            httpx.Client(base_url=service.url, trust_env=False, timeout=60) as two,
        ):
            for client, other in ((one, apis[1]), (two, apis[0])):
                with suspended(other):  # so that this connection is the other one's
                    client.get("/health/live")
            for version in (1, 2, 1):
                one.put(f"/models/shared@{version}/pin")
                for client in (one, two):
                    answer = client.post("/models/shared/predict", json={"rows": ROWS}).json()
                    assert answer["model"]["version"] == version
        assert sample(service, "chowline_predictions_total", model="shared") == 6 * len(ROWS)
