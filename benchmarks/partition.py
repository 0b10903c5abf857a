"""The partition run: an API and two workers on separate hosts, of which a worker is cut off in the middle of a job.

    python -m benchmarks.partition

It needs Linux, root, iproute2 and SeaweedFS's `weed`. The hosts are network namespaces, which it makes and removes.
In each round the other worker takes the job over, a newer version follows, and only then is the cut healed. It exits
with 1 unless each job made one model, and the returning worker changed nothing.
"""

import itertools
import json
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.hosts import Network
from tests.deployment.seaweed import SeaweedFS
from tests.harness import CHOWLINE, RedisServer, Service, Worker, environment, small_table, until
from tests.service.checks import ANSWERS, predictions

WORKERS = ("worker1", "worker2")
HOSTS = ("api", "queue", "store", *WORKERS)
CUTS = (("queue", "store"), ("store",), ("queue",))
MOMENTS = ("fitting", "storing")
PATIENCE_SECONDS = 400  # longer than a worker waits for the store


class PartitionRun:
    def __init__(self, network, api, workers, bucket):
        self.network, self.api, self.workers, self.bucket = network, api, workers, bucket
        table = small_table(2000)
        self.old_table = api.upload(table)
        # With the labels exchanged, so that a prediction shows which model made it.
        self.new_table = api.upload(table.replace(",yes", ",*").replace(",no", ",yes").replace(",*", ",no"))
        self.submitted = []

    def round(self, name, cut_from, moment):
        api, files = self.api, self._model_files()
        job_id = self._submit(self.old_table, name=name, hypothesis="auto")
        (host,) = until(lambda: self._hosts_that_started(job_id), "the job to start")
        if moment == "storing":
            while self._model_files() <= files and not self._has_ended(job_id):
                pass  # storing takes only a moment
        with self.network.cut(host, cut_from):
            was_open, cut_at = not self._has_ended(job_id), time.monotonic()
            until(lambda: self._has_ended(job_id), "the job to end during the cut", PATIENCE_SECONDS)
            seconds, first = time.monotonic() - cut_at, api.wait(job_id)
            second = api.wait(self._submit(self.new_table, name=name))

        answers = []

        def takes_new_work():
            """It has then done all that it will do about the old job."""
            probe = api.wait(self._submit(self.old_table, name="probe"))
            answers.append(predictions(api, name))
            return host in self._hosts_that_started(probe["id"])

        until(takes_new_work, "the healed worker", PATIENCE_SECONDS)
        versions = [model["id"] for model in api.call("GET", "/models", params={"name": name})["items"]]
        return {
            "cut_from": " and ".join(cut_from),
            "while": moment,
            "cut_in_time": was_open,
            "workers_that_tried": len(self._hosts_that_started(job_id)),
            "seconds_to_end": round(seconds, 1),
            "faults": _failed(
                {
                    "the cut missed the fit": was_open or moment == "storing",
                    "a job did not make just one version": versions == [second["model_id"], first["model_id"]],
                    "the job's ending changed": api.wait(job_id) == first,
                    "a stale model served": all(answer == ANSWERS[::-1] for answer in answers),
                }
            ),
        }

    def faults_in_all(self, check):
        jobs, models = (self.api.call("GET", f"{path}?limit=10000")["items"] for path in ("/jobs", "/models"))
        model_ids = {model["id"] for model in models}
        return _failed(
            {
                "a job was lost or doubled": sorted(job["id"] for job in jobs) == sorted(self.submitted),
                "a job did not succeed": all(job["status"] == "succeeded" for job in jobs),
                "a model was lost or doubled": sorted(model["job_id"] for model in models) == sorted(self.submitted),
                "a late try left files": {path.split("/")[2] for path in self._model_files()} == model_ids,
                "the store is damaged": check.returncode == 0,
            }
        )

    def _submit(self, dataset_id, **spec):
        self.submitted.append(self.api.submit(dataset_id, **spec))
        return self.submitted[-1]

    def _has_ended(self, job_id):
        return self.api.call("GET", f"/jobs/{job_id}")["finished_at"] is not None

    def _hosts_that_started(self, job_id):
        return [host for host, worker in self.workers.items() if worker.events("job.started", job_id=job_id)]

    def _model_files(self):
        return {entry["path"] for entry in self.bucket.list("chowline/model-files").collect()}


def _failed(checks):
    return [fault for fault, holds in checks.items() if not holds]


def run_from_the_api_host(network, directory):
    with ExitStack() as running:

        def start(host, program):
            program.command = network.on(host, program.command)
            return running.enter_context(program)

        store = start("store", SeaweedFS(directory / "store", network.address["store"]))
        queue = start("queue", RedisServer(directory / "queue", network.address["queue"]))
        until(store.is_ready, "the S3 server")
        settings = store.settings | {"redis_url": queue.url}
        workers = {host: start(host, Worker(directory / host, **settings)) for host in WORKERS}
        api = start("api", Service(directory / "api", "api", **settings))
        until(lambda: api.call("GET", "/health/ready")["workers"] == len(WORKERS), "both workers")

        run, faults = PartitionRun(network, api, workers, store.bucket), []
        for number, (cut_from, moment) in enumerate(itertools.product(CUTS, MOMENTS)):
            result = run.round(f"round-{number}", cut_from, moment)
            print(json.dumps(result), flush=True)
            faults += result["faults"]
        check = subprocess.run([CHOWLINE, "check"], cwd=directory, env=environment(**settings))
        faults += run.faults_in_all(check)
        print(json.dumps({"jobs": len(run.submitted), "faults": faults}))
        return faults


def main():
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it tidies up
    if prefix := next(iter(sys.argv[1:]), None):
        with tempfile.TemporaryDirectory() as scratch:
            return int(bool(run_from_the_api_host(Network(HOSTS, prefix), Path(scratch))))
    with Network(HOSTS).built() as network:
        command = network.on("api", [sys.executable, "-m", "benchmarks.partition", network.prefix])
        with subprocess.Popen(command, start_new_session=True) as inside:
            try:
                return inside.wait()
            finally:
                inside.terminate()
                inside.wait()


if __name__ == "__main__":
    sys.exit(main())
