"""A service with a key and small limits, whose processes can neither map much memory nor write a large file."""

import gzip
import re
import resource

import httpx
import pytest

from tests.harness import Service, Worker, small_table
from tests.service.checks import (
    ANSWERS,
    ROWS,
    EndlessDataset,
    assert_problem,
    predictions,
    status_before_body,
    suspended,
)

KEY = "a-key-for-tests"
MEGABYTE = 2**20
MEMORY_CAP, FILE_CAP = 1536 * MEGABYTE, 4 * MEGABYTE


def cap_resources():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_FSIZE, (FILE_CAP, resource.RLIM_INFINITY))


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    limits = {"max_upload_bytes": "8MiB", "max_rows": 1000, "max_columns": 20, "max_unpacked_bytes": "2MiB"}
    limits |= {"max_predict_bytes": "1MiB", "max_predict_rows": 10, "max_request_bytes": "2KiB", "max_open_jobs": 2}
    # Each thread's stack counts against the cap, so a machine with many cores would pass it.
    threads = dict.fromkeys(
        ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS", "TOKIO_WORKER_THREADS"), 2
    )
    with Service(
        tmp_path_factory.mktemp("strict"), preexec_fn=cap_resources, api_key=KEY, **limits, **threads
    ) as service:
        service.dataset_id = service.upload()
        service.model_id = service.train(service.dataset_id)
        yield service


def test_the_key_is_checked_before_the_body_and_never_logged(strict):
    with httpx.Client(base_url=strict.url, trust_env=False) as stranger:
        for path in ("/datasets", "/jobs", "/models", f"/models/{strict.model_id}/file", "/metrics", "/nothing"):
            assert_problem(stranger.get(path), 401, "Authorization: Bearer")
        assert_problem(stranger.get("/jobs", headers={"Authorization": f"Bearer {KEY}x"}), 401, "wrong")
        assert stranger.get("/health/ready").status_code == 200
        assert stranger.get("/openapi.json").json()["paths"]["/jobs"]["get"]["security"] == [{"key": []}]
    assert status_before_body(strict, "/datasets", 1000, key="wrong") == 401
    assert strict.http.get("/jobs", headers={"Host": "chowline.example.com"}).status_code == 200
    assert KEY not in strict.output


def test_the_reference_page_needs_neither_the_key_nor_another_site(strict):
    with httpx.Client(base_url=strict.url, trust_env=False) as stranger:
        links = re.findall(r'(?:src|href)="(.*?)"', stranger.get("/docs").text)
        assert not [link for link in links if "//" in link]
        assert {stranger.get(link).status_code for link in links} == {200}


def test_a_body_that_is_too_long_is_refused_unread(strict):
    for path in ("/datasets", "/jobs", f"/models/{strict.model_id}/predict"):
        assert status_before_body(strict, path, 2**40, key=KEY) == 413
    assert_problem(strict.http.post("/datasets", content=b"x" * 9 * MEGABYTE), 413, "8.0 MiB", "MAX_UPLOAD_BYTES")


def test_a_body_of_unstated_length_is_cut_off_at_the_limit(strict):
    assert_problem(strict.http.post("/jobs", content=iter([b" " * 1024] * 3)), 413, "MAX_REQUEST_BYTES")
    chunks = iter([b"a,b\n" * 100_000] * 3)
    assert_problem(strict.http.post(f"/models/{strict.model_id}/predict", content=chunks), 413, "MAX_PREDICT_BYTES")


def test_a_table_past_a_limit_is_refused_by_name(strict):
    wide = "\n".join(",".join(f"{letter}{column}" for column in range(21)) for letter in "h12")
    assert_problem(strict.http.post("/datasets", content=small_table(1001)), 413, "1,000", "rows")
    assert_problem(strict.http.post("/datasets", content=wide), 413, "20", "columns")
    larger_than_memory = gzip.compress(b"1,2\n" * (4 * MEGABYTE)) * 128
    assert_problem(strict.http.post("/datasets", content=larger_than_memory), 413, "unpack")
    assert_problem(strict.http.post(f"/models/{strict.model_id}/predict", json={"rows": ROWS * 6}), 413, "10", "rows")
    assert predictions(strict, strict.model_id) == ANSWERS


def test_a_full_queue_refuses_jobs_until_one_ends(strict):
    with suspended(strict.child("worker")):
        jobs = [strict.submit(strict.dataset_id) for _ in range(2)]
        refusal = strict.http.post("/jobs", json={"dataset_id": strict.dataset_id, "target": "label"})
        assert_problem(refusal, 429, "limit of 2 jobs")
        assert refusal.headers["retry-after"]
        strict.call("POST", f"/jobs/{jobs.pop()}/cancel")
        jobs.append(strict.submit(strict.dataset_id))
    assert [strict.wait(job)["status"] for job in jobs] == ["succeeded"] * 2


@pytest.mark.parametrize(
    ("limit", "words"),
    [
        ({"max_job_seconds": 0.5}, "time limit of 0.5 seconds"),
        ({"max_job_memory": "10MiB"}, "stopped at its memory limit of 10.0 MiB"),
        ({"max_job_memory": "1KiB"}, "needs at least 3.8 KiB"),
    ],
    ids=["time", "memory", "plainly too large"],
)
def test_a_job_is_stopped_at_its_limit(strict, tmp_path, limit, words):
    """On a worker of its own, so that a slow machine cannot push the other tests' jobs past the limit."""
    redis_url = strict.child("api").environ()["CHOWLINE_REDIS_URL"]
    small_worker = Worker(tmp_path, data_dir=strict.data_dir, redis_url=redis_url, **limit)
    with small_worker, suspended(strict.child("worker")):
        small_worker.await_output("worker.started")
        job = strict.wait(strict.submit(EndlessDataset(strict).id))
    assert job["status"] == "failed"
    assert words in job["error"]


def test_a_full_disk_is_reported_and_leaves_nothing_half_written(strict):
    def files():
        return {path for path in strict.data_dir.rglob("*") if path.is_file()}

    before = files()
    assert_problem(strict.http.post("/datasets", content=b"a,b\n" * (FILE_CAP // 3)), 507, "disk is full")
    assert files() == before
    assert strict.train(strict.upload())
