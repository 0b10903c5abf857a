"""Jobs that predict, screen or clean a stored dataset."""

import io
import json
import subprocess

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from chowline.client import Client
from chowline.client.errors import JobError
from chowline.errors import InputError
from tests.harness import CHOWLINE, RedisServer, Service, Worker, environment, small_table, until
from tests.service.checks import assert_problem

PARQUET = {"Accept": "application/vnd.apache.parquet"}
ROWS = 700


def new_rows(seed=5, rows=ROWS):
    """With a far cell, and a column whose first part has only blanks."""
    frame = pl.read_csv(small_table(rows, seed).encode()).with_row_index("id")
    late = pl.when(pl.col("id") > 400).then(pl.lit("late"))
    return frame.with_columns(a=pl.when(pl.col("id") == 650).then(9e6).otherwise("a"), remark=late).write_csv()


def submit(service, model, action, dataset_id, **more):
    asked = {"action": action, "dataset_id": dataset_id, "part_rows": 300, **more}
    return service.call("POST", f"/models/{model}/jobs", json=asked)["id"]


def result_of(service, job):
    assert job["status"] == "succeeded", job
    return pl.read_parquet(service.http.get(f"/datasets/{job['result_dataset_id']}/file", headers=PARQUET).content)


@pytest.fixture(scope="module")
def model(service):
    return service.train(service.upload(small_table(400)), name="batches")


@pytest.fixture(scope="module")
def table(service):
    return service.upload(new_rows())


def test_predictions_are_those_of_a_request(service, model, table):
    job = service.wait(submit(service, model, "predict", table, keep=["id"], explain=True, interval=0.9))
    result = result_of(service, job)
    direct = service.call("POST", f"/models/{model}/predict?explain=true&interval=0.9", content=new_rows())
    assert result["id"].to_list() == list(range(ROWS))
    assert result["prediction"].to_list() == direct["predictions"]
    assert result["probability_yes"].to_list() == pytest.approx([each[1] for each in direct["probabilities"]], abs=1e-6)
    assert result["contribution_a"].to_list() == pytest.approx(
        [each["a"] for each in direct["contributions"]], abs=1e-4
    )
    assert result["set"].to_list() == [", ".join(each) for each in direct["sets"]]
    assert any(text.startswith("In the 100 rows from row 600") for text in job["warnings"])
    dataset = service.call("GET", f"/datasets/{job['result_dataset_id']}")
    assert (dataset["rows"], dataset["made_from"], dataset["by"]) == (ROWS, [table], job["by"])
    assert (job["progress"], job["model_id"], job["spec"]["model_id"]) == (1, None, model)
    assert not list((service.store / "parts").glob(f"{job['id']}/*"))
    told = [
        each["text"] for each in service.call("GET", "/models/batches/history")["items"] if each["job_id"] == job["id"]
    ]
    assert len(told) == 2
    assert "to predict a table with version 1" in told[1]


def test_a_cleaned_table_is_that_of_a_request_and_can_be_trained_on(service, model, table):
    job = service.wait(submit(service, model, "clean", table))
    direct = service.http.post(f"/models/{model}/clean", content=new_rows(), headers=PARQUET).content
    assert_frame_equal(result_of(service, job), pl.read_parquet(direct).cast({"id": pl.Int64}), check_dtypes=False)
    as_csv = service.http.get(f"/datasets/{job['result_dataset_id']}/file").content
    assert_frame_equal(pl.read_csv(as_csv, infer_schema_length=None), result_of(service, job))
    service.train(job["result_dataset_id"], ignore=["id"])


def test_screening_has_one_verdict_for_all_parts(service, model):
    ordered = pl.read_csv(io.StringIO(new_rows())).sort("b")  # so that each part alone has drifted
    table = service.upload(ordered.write_csv())
    job = service.wait(submit(service, model, "screen", table, keep=["id"]))
    result, verdict = result_of(service, job), job["screening"]
    assert result["row"].to_list() == list(range(ROWS))
    assert result.filter(id=650).select("flagged", "columns").row(0) == (True, "a")
    assert (verdict["passed"], verdict["drift"], verdict["flagged"]) == (True, [], result["flagged"].sum())
    assert not service.wait(submit(service, model, "screen", table, tolerance=0))["screening"]["passed"]


def test_what_cannot_work_is_refused_at_once(service, model, table):
    def ask(**asked):
        return service.http.post(f"/models/{model}/jobs", json={"action": "predict", "dataset_id": table} | asked)

    assert_problem(ask(keep=["idd"]), 422, "`idd`", "`id`")
    assert_problem(ask(action="clean", explain=True), 422, "`explain`")
    assert_problem(ask(dataset_id=service.upload("a,b\n1,2\n3,4\n")), 422, "`colour`")
    assert_problem(ask(dataset_id=f"ds_{'0' * 24}"), 404)


def test_a_part_that_fails_ends_the_job_and_names_the_row(service, model):
    lines = new_rows().splitlines()
    lines[402] = "401,broken,1,red,yes,"
    job = service.wait(submit(service, model, "predict", service.upload("\n".join(lines))))
    assert (job["status"], job["result_dataset_id"]) == ("failed", None)
    assert all(words in job["error"] for words in ("from row 300", "101", "broken"))


def test_a_repeated_request_makes_one_job(service, model, table):
    request = {"json": {"action": "clean", "dataset_id": table}, "headers": {"Idempotency-Key": "one batch"}}
    first, second = (service.call("POST", f"/models/{model}/jobs", **request)["id"] for _ in range(2))
    assert first == second == service.wait(first)["id"]


def test_erasure_reaches_results(service):
    training, table = service.upload(small_table(300, 8)), service.upload(new_rows(9, 200))
    model = service.train(training)
    cleaning, screening = (service.wait(submit(service, model, action, table)) for action in ("clean", "screen"))
    cleaned, screened = cleaning["result_dataset_id"], screening["result_dataset_id"]
    second = service.wait(submit(service, model, "predict", cleaned))
    service.call("DELETE", f"/datasets/{cleaned}")
    assert service.call("GET", f"/datasets/{training}/traces")["datasets"] == [screened]
    service.call("DELETE", f"/datasets/{training}?erase=true")
    assert service.http.get(f"/datasets/{screened}").status_code == 404
    assert service.http.get(f"/jobs/{screening['id']}").status_code == 404
    assert service.call("GET", f"/datasets/{table}/traces")["datasets"] == [second["result_dataset_id"]]
    service.call("DELETE", f"/datasets/{table}?erase=true")
    for job in (cleaning, screening, second):
        assert service.http.get(f"/jobs/{job['id']}").status_code == 404
        assert not list((service.store / "tables").glob(f"{job['result_dataset_id']}*"))


@pytest.mark.filterwarnings("ignore::chowline.client.errors.ServiceWarning")
def test_the_client_and_the_command_line(service, model, table, tmp_path):
    with Client(service.url) as client:
        job = client.model(model).batch("predict", new_rows().encode(), wait=False, keep=["id"])
        client.download(job, tmp_path / "client.parquet")
        with pytest.raises(InputError, match="download"):
            client.wait(job)
        with pytest.raises(JobError, match="broken"):
            client.model(model).batch("predict", b"a,b,colour\nbroken,1,red\n")

    def chowline(*arguments):
        command = [CHOWLINE, "batch", *arguments, "--url", service.url]
        return subprocess.run(command, cwd=tmp_path, env=environment(), capture_output=True, text=True)

    assert chowline("predict", model, table, "--keep", "id", "-o", "command.csv").returncode == 0
    expected = pl.read_parquet(tmp_path / "client.parquet")
    assert_frame_equal(pl.read_csv(tmp_path / "command.csv"), expected, check_dtypes=False)
    (tmp_path / "new.csv").write_text(new_rows())
    screened = chowline("screen", model, "new.csv", "--tolerance", "0", "--json")
    assert (screened.returncode, json.loads(screened.stdout)["screening"]["rows"]) == (4, ROWS)


def test_workers_share_the_parts_and_a_killed_one_loses_only_its_own(tmp_path):
    with RedisServer(tmp_path / "redis") as redis, Service(tmp_path / "api", "api", redis_url=redis.url) as api:
        settings = {"redis_url": redis.url, "data_dir": api.data_dir, "lease_seconds": 2}
        with Worker(tmp_path / "one", **settings) as one, Worker(tmp_path / "two", **settings) as two:
            model, table = api.train(api.upload()), api.upload(new_rows(rows=2000))
            two.await_output("worker.started")
            cancelled = submit(api, model, "predict", table, part_rows=100)
            until(lambda: api.call("GET", f"/jobs/{cancelled}")["progress"] > 0, "a part to be done")
            assert_problem(api.http.delete(f"/datasets/{table}"), 409, cancelled)
            assert api.call("POST", f"/jobs/{cancelled}/cancel")["status"] == "cancelled"

            job_id = submit(api, model, "predict", table, part_rows=100, keep=["id"])
            until(lambda: len(one.events("job.started", job_id=job_id)) > 2, "the first worker's third part")
            one.kill()
            assert result_of(api, api.wait(job_id))["id"].to_list() == list(range(2000))
            started = [each["part"] for worker in (one, two) for each in worker.events("job.started", job_id=job_id)]
            assert set(started) == {*range(20), None}
            assert len(started) <= 22
            assert not [path for path in (api.store / "parts").rglob("*") if path.is_file()]
            assert api.call("GET", "/datasets")["total"] == 3
