"""What containers, clusters and a badly set Redis do to the service."""

import shutil
import tempfile
from pathlib import Path

import pytest
from pydantic import ValidationError
from redis import Redis

from chowline_schemas.settings import Settings
from chowline_workers.budget import Budget, default_workers, in_bytes
from chowline_workers.errors import SetupError
from chowline_workers.machine import total_memory, usable_cores
from tests.harness import RedisServer, Service, small_table
from tests.service.checks import assert_problem

CGROUPS = {
    "version 2, in a container": {"proc/self/cgroup": "0::/", "memory.max": "700000000", "cpu.max": "50000 100000"},
    "version 2, limited higher up": {
        "proc/self/cgroup": "0::/pod/app",
        "pod/app/memory.max": "max",
        "pod/app/cpu.max": "max 100000",
        "pod/memory.max": "700000000",
        "pod/cpu.max": "100000 100000",
    },
    "version 1, whose path a container cannot see": {
        "proc/self/cgroup": "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n1:name=systemd:/",
        "memory/memory.limit_in_bytes": "700000000",
        "cpu,cpuacct/cpu.cfs_quota_us": "100000",
        "cpu,cpuacct/cpu.cfs_period_us": "100000",
    },
}


@pytest.mark.parametrize("files", CGROUPS.values(), ids=CGROUPS)
def test_memory_and_cores_come_from_the_cgroup(tmp_path, files):
    assert total_memory(tmp_path) > 700_000_000
    for name, content in files.items():
        path = tmp_path / (name if name.startswith("proc") else f"sys/fs/cgroup/{name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content + "\n")
    assert (total_memory(tmp_path), usable_cores(tmp_path)) == (700_000_000, 1)


def test_memory_may_be_a_share(monkeypatch):
    monkeypatch.setenv("CHOWLINE_MAX_JOB_MEMORY", "80%")
    assert in_bytes(Settings().max_job_memory) == pytest.approx(0.8 * total_memory())


@pytest.mark.parametrize("given", [{"max_upload_bytes": "80%"}, {"memory": "1,5GB"}, {"memory": "120%"}, {"memory": 0}])
def test_a_size_is_never_half_understood(given):
    with pytest.raises(ValidationError):
        Settings(**given)


def test_a_small_budget_gets_one_worker_and_too_small_a_one_is_refused():
    assert default_workers(Settings(memory="2GB")) == 1
    with pytest.raises(SetupError, match="fewer workers"):
        Budget.of(Settings(memory="2GB"), workers=4)


def test_a_kubernetes_service_of_the_same_name_sets_no_port(monkeypatch):
    monkeypatch.setenv("CHOWLINE_PORT", "tcp://10.0.0.11:80")
    assert Settings().port == 8000


def test_sockets_go_where_tmpdir_says(tmp_path):
    with tempfile.TemporaryDirectory() as short, Service(tmp_path, TMPDIR=short, workers=0) as service:
        socket = Path(service.child("api").environ()["CHOWLINE_REDIS_URL"].removeprefix("unix://"))
        assert socket.is_relative_to(short)
        assert service.upload()


def test_readiness_needs_writes_and_names_the_cause(tmp_path):
    with (
        RedisServer(tmp_path / "redis") as server,
        Service(tmp_path, "api", redis_url=server.url, root_path="/ml") as api,
        Redis.from_url(server.url) as redis,
    ):
        assert api.http.post("/ml/datasets", content=small_table()).headers["location"].startswith("/ml/datasets/")
        for option, words in (("maxmemory", "maxmemory"), ("min-replicas-to-write", "replicas")):
            assert api.http.get("/health/ready").status_code == 200
            redis.config_set(option, 1)
            assert_problem(api.http.get("/health/ready"), 503, "Redis refuses", words)
            redis.config_set(option, 0)

        # A file in its place stops root too, whom permissions would not.
        shutil.rmtree(api.store / "staging")
        (api.store / "staging").touch()
        assert_problem(api.http.get("/health/ready"), 503, "store")
        assert api.http.get("/v2/health/ready").status_code == 200
        (api.store / "staging").unlink()

        redis.config_set("requirepass", "another")
        redis.client_kill_filter(_type="normal")
        assert_problem(api.http.get("/health/ready"), 503, "password")
