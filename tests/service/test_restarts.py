"""The life of one `chowline serve --example`, from its first start through crashes to its stop."""

import json
import re
import shlex
import signal
import sys

import pytest

from tests.harness import Service, is_gone, until
from tests.service.checks import ANSWERS, EndlessDataset, horse_of, predictions, suspended


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("own"), "serve", "--example", lease_seconds=2, max_attempts=2) as service:
        service.await_output("Ctrl-C")
        yield service


def test_the_example_catches_its_faults_and_its_curl_line_predicts(own):
    faults = re.findall(r"^  \S.*? +(\d+) +(\d+)$", own.output, re.MULTILINE)
    assert len(faults) == 6
    assert all(int(caught) > int(planted) / 2 for planted, caught in faults)
    robust, plain = map(float, re.findall(r"([\d.]+)%$", own.output, re.MULTILINE))
    assert robust < 0.75 * plain
    assert "`age` and `gigabytes` are swapped" in own.output

    words = shlex.split(own.await_output(r"^  curl .*")[0])
    assert own.call("POST", words[1], json=json.loads(words[-1]))["predictions"] in (["yes"], ["no"])


def test_a_killed_worker_takes_its_horse_along_and_the_job_resumes(own):
    dataset = EndlessDataset(own)
    job_id = own.submit(dataset.id)
    horse = horse_of(own, job_id)
    until(lambda: own.call("GET", f"/jobs/{job_id}")["status"] == "running", "the job to run")
    with suspended(horse):
        own.child("worker").kill()
    until(lambda: is_gone(horse), "the orphaned horse to end")
    dataset.mend()
    assert predictions(own, own.wait(job_id)["model_id"]) == ANSWERS


def test_the_embedded_queue_is_restarted_and_refilled(own):
    dataset_id = own.upload()
    with suspended(own.child("worker")):
        job_id = own.submit(dataset_id)
        own.child("redis").kill()
    assert own.wait(job_id)["status"] == "succeeded"


def test_ctrl_c_stops_everything_and_a_restart_loses_nothing(own):
    dataset = EndlessDataset(own)
    job_id = own.submit(dataset.id)
    horse_of(own, job_id)
    before = {path: own.call("GET", path) for path in ("/datasets", "/models")}
    family = own.family()
    own.process.send_signal(signal.SIGINT)
    assert own.process.wait(30) == 0
    until(lambda: all(map(is_gone, family)), "every process to end")
    assert not own.events("process.died", role="api")
    assert not list((own.store / "attempts").rglob("mdl_*")), "a clean stop is not one of the job's tries"

    own.start()
    assert {path: own.call("GET", path) for path in before} == before
    horse = horse_of(own, job_id)
    with suspended(horse):
        dataset.mend()
        horse.kill()
    assert own.wait(job_id)["status"] == "succeeded"
    own.await_output(r"^  curl ")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux signals a parent's death")
def test_nothing_outlives_a_killed_supervisor(own):
    family = own.family()
    own.process.kill()
    until(lambda: all(map(is_gone, family)), "every process to end")
