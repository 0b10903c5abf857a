"""The fault run: submit jobs to a real service while killing its processes at random, then count what came of them.

    python -m benchmarks.faults [--jobs 200] [--kills 50] [--seed 0]

Everything runs on this machine's loopback, in a temporary directory. It exits with 1 unless every job made exactly one
model that predicts.
"""

import argparse
import itertools
import json
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import httpx
import psutil

from tests.harness import RedisServer, Service, free_port, small_table, until

VICTIMS = ("horse", "worker", "api", "redis", "redis and its files", "fork server", "everything")
NAMES = ("north", "east", "south")  # few, so that jobs compete for version numbers
PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class Tally:
    kills: dict[str, int]
    interrupted_tries: int
    succeeded: int
    failed: int
    lost: int
    duplicated: int
    stuck: int
    unloadable: int
    slowest_recovery_seconds: float  # from a kill to the end of the last job that it disturbed

    @property
    def perfect(self):
        return not (self.failed or self.lost or self.duplicated or self.stuck or self.unloadable)


class FaultRun:
    def __init__(self, service, queue, rng):
        self.service, self.queue, self.rng = service, queue, rng
        self.dataset_id = service.upload(small_table(200))
        self.job_ids, self.numbers = [], itertools.count()
        self.kills, self.tries, self.recoveries = Counter(), 0, []

    def round(self, jobs, victim):
        """Submit some jobs, strike while they run, and return whether they all ended."""
        numbers = [next(self.numbers) for _ in range(jobs)]
        already_started = len(self.service.events("job.started"))
        ids = [self._submit(number) for number in numbers]
        until(lambda: self.service.events("job.started")[already_started:], "a job to start")
        time.sleep(self.rng.uniform(0, 0.06))
        self._kill(victim)
        struck = time.monotonic()
        # A client that is unsure whether it was heard sends its request again.
        self.job_ids += ids + [self._submit(number) for number in numbers]
        answers = (self._patiently("GET", f"/jobs/{job_id}", params={"wait": PATIENCE_SECONDS}) for job_id in ids)
        ended = all(answer.json().get("finished_at") for answer in answers)
        self.recoveries.append(time.monotonic() - struck)
        return ended

    def tally(self, submitted):
        def listed(path):
            return self._patiently("GET", path, params={"limit": 10_000}).json()["items"]

        jobs, models = {job["id"]: job for job in listed("/jobs")}, listed("/models")
        statuses = Counter(job["status"] for job in jobs.values())
        made = {job["model_id"] for job in jobs.values() if job["model_id"]}
        versions = {(model["name"], model["version"]) for model in models}
        return Tally(
            kills=dict(self.kills),
            interrupted_tries=self.tries + len(self.service.events("job.started")) - submitted,
            succeeded=statuses["succeeded"],
            failed=statuses["failed"] + statuses["cancelled"],
            lost=len(set(self.job_ids) - jobs.keys()) + len(made - {model["id"] for model in models}),
            duplicated=max(len(jobs) - submitted, len(models) - len(made), len(models) - len(versions)),
            stuck=statuses["queued"] + statuses["running"],
            unloadable=sum(not self._works(model["id"]) for model in models),
            slowest_recovery_seconds=round(max(self.recoveries), 1),
        )

    def _kill(self, victim):
        if victim == "everything":
            self.service.kill()
            self.tries += len(self.service.events("job.started"))
        if victim.startswith("redis") or victim == "everything":
            self.queue.kill()
            if victim == "redis and its files" or (victim == "everything" and self.rng.random() < 0.5):
                shutil.rmtree(self.queue.directory / "appendonlydir")
            time.sleep(self.rng.uniform(0, 1))
            self.queue.start()
        else:
            until(lambda: self._kill_one(victim), f"a {victim} to kill")
        if victim == "everything":
            self.service.start()
        self.kills[victim] += 1

    def _kill_one(self, victim):
        """Go for the newest horse that had a job, or else an idle one; or for an ancestor of that horse."""
        with suppress(psutil.NoSuchProcess):
            if victim == "api":
                self.service.child("api").kill()
                return True
            family = {process.pid: process for process in self.service.family()}
            busy = [family[event["pid"]] for event in self.service.events("job.started") if event["pid"] in family]
            idle = [process for process in family.values() if _depth(process, self.service.process.pid) == 3]
            for horse in (busy[::-1] + idle)[:1]:
                lineage = [horse, *horse.parents()]
                target = lineage[("horse", "fork server", "worker").index(victim)]
                if target.pid in family:
                    target.kill()
                    return True
        return False

    def _submit(self, number):
        spec = {"dataset_id": self.dataset_id, "target": "label", "hypothesis": "linear", "seed": number}
        spec["name"] = NAMES[number % len(NAMES)]
        response = self._patiently("POST", "/jobs", json=spec, headers={"Idempotency-Key": str(number)})
        return response.raise_for_status().json()["id"]

    def _works(self, model_id):
        rows = [{"a": 2, "b": 0, "colour": "red"}, {"a": -2, "b": 0, "colour": "red"}]
        answer = self._patiently("POST", f"/models/{model_id}/predict", json={"rows": rows})
        report = self._patiently("GET", f"/models/{model_id}/rows", params={"limit": 1})
        return answer.json().get("predictions") == ["yes", "no"] and report.is_success

    def _patiently(self, method, path, **request):
        def answer():
            with suppress(httpx.TransportError):
                return self.service.http.request(method, path, **request)

        return until(answer, f"an answer to {method} {path}", PATIENCE_SECONDS)


def _depth(process, ancestor):
    parents = [parent.pid for parent in process.parents()]
    return parents.index(ancestor) + 1 if ancestor in parents else 0


def fault_run(directory, jobs, kills, seed, **settings):
    rng = random.Random(seed)
    victims = list(itertools.islice(itertools.cycle(VICTIMS), kills))
    rng.shuffle(victims)
    with (
        RedisServer(directory / "redis") as queue,
        Service(directory / "service", redis_url=queue.url, port=free_port(), workers=2, **settings) as service,
    ):
        run = FaultRun(service, queue, rng)
        for index, victim in enumerate(victims):
            if not run.round(len(range(index, jobs, kills)), victim):
                break
        return run.tally(next(run.numbers))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if not 1 <= arguments.kills <= arguments.jobs <= 10_000:
        parser.error("there must be from 1 kill up to one a job, and at most 10,000 jobs")
    with tempfile.TemporaryDirectory() as scratch:
        tally = fault_run(Path(scratch), arguments.jobs, arguments.kills, arguments.seed)
    print(json.dumps(asdict(tally), indent=2))
    sys.exit(not tally.perfect)
