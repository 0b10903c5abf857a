"""Runs the Compose file's API and two workers from the built image, and kills a worker in the middle of a job.

`.ci/image` starts this, as root and in a network namespace of its own, with a buildah container and a new directory.
Each service has its own process ids and `/tmp`, as under an engine. They share the loopback, and have no cgroup.
"""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from chowline_service.startup.embedded_redis import server_program
from tests.harness import Program, Service, environment, until
from tests.service.checks import ANSWERS, EndlessDataset, predictions

USER = 10001


class Container:
    def __init__(self, image, service, volume, directory):
        (mount,) = service["volumes"]
        self._run = ["buildah", "run", f"--volume={volume}:{mount['target']}", f"--volume={owned(directory)}:/tmp"]
        self._run += [*(f"--env={name}={value}" for name, value in service["environment"].items()), image]
        self._check = service["healthcheck"]["test"]
        self.command = ["unshare", "--pid", "--mount-proc", "--kill-child", *self._run, *service["command"]]

    def is_healthy(self):
        form, *words = self._check
        command = ["sh", "-c", *words] if form == "CMD-SHELL" else words
        return subprocess.run([*self._run, *command], capture_output=True).returncode == 0


def owned(directory):
    """As an engine makes a new volume: with the owner that the image gives its mount point."""
    directory.mkdir(mode=0o700)
    os.chown(directory, USER, USER)
    return directory


def main(image, directory):
    config = subprocess.check_output(["docker-compose", "config", "--format", "json"], env=environment())
    services = json.loads(config)["services"]
    valkey = Program(directory / "valkey", [server_program(), *services["redis"]["command"][1:]])
    api = Service(directory / "api")
    volume = owned(api.data_dir)
    roles = ("api", "worker", "worker")
    containers = [Container(image, services[role], volume, directory / f"tmp{n}") for n, role in enumerate(roles)]
    api.command = containers[0].command
    workers = [Program(directory / f"worker{n}", containers[n].command) for n in (1, 2)]

    with ExitStack() as running:
        for program in (valkey, *workers, api):
            running.callback(program.kill)
            program.start()
        running.push(lambda failure, *_: failure and print(*(each.output for each in (api, *workers)), sep="\n"))
        until(lambda: all(each.is_healthy() for each in containers), "the three health checks")
        assert api.http.get("/models").status_code == 401
        api.http.headers["Authorization"] = f"Bearer {(api.store / 'api-key').read_text().strip()}"
        until(lambda: api.call("GET", "/health/ready")["workers"] == 2, "both workers")

        table = EndlessDataset(api)
        job_id = api.submit(table.id, name="survivor", hypothesis="trees")
        (victim,) = until(lambda: [each for each in workers if each.events("job.started")], "the job to start")
        (survivor,) = set(workers) - {victim}
        victim.kill()
        table.mend()
        assert api.wait(job_id)["status"] == "succeeded"
        assert survivor.events("job.started", job_id=job_id, attempt=2)
        assert api.call("GET", "/models")["total"] == 1
        assert predictions(api, "survivor") == ANSWERS
        assert {file.stat().st_uid for file in (api.store / "models").iterdir()} == {USER}
    print("A worker was killed in the middle of a job, and the other finished it.")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
