"""Runs the Compose file's own commands, environment and health checks as local processes, with no image."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from chowline_service.startup.embedded_redis import server_program
from tests.harness import Program, Service, environment, free_port, until
from tests.service.checks import ANSWERS, assert_problem, predictions


@pytest.fixture(scope="module")
def services(pytestconfig):
    if shutil.which("docker-compose") is None:
        pytest.skip("needs `docker-compose` on the PATH")
    command = ["docker-compose", "config", "--format", "json", "--no-env-resolution"]
    output = subprocess.run(command, cwd=pytestconfig.rootpath, env=environment(), capture_output=True, check=True)
    return json.loads(output.stdout)["services"]


def test_only_the_api_is_published_and_everything_restarts(services):
    assert {name: [port["host_ip"] for port in service.get("ports", [])] for name, service in services.items()} == {
        "api": ["127.0.0.1"],
        "redis": [],
        "worker": [],
    }
    assert all(service["restart"] and service["volumes"] for service in services.values())


@pytest.mark.parametrize(
    ("in_file", "in_shell", "used"), [("file", None, "file"), ("file", "shell", "shell"), (None, "shell", "shell")]
)
@pytest.mark.usefixtures("services")
def test_the_key_comes_from_the_shell_or_else_from_the_file(pytestconfig, tmp_path, in_file, in_shell, used):
    shutil.copy(pytestconfig.rootpath / "docker-compose.yml", tmp_path)
    shutil.copytree(pytestconfig.rootpath / "docker", tmp_path / "docker")
    if in_file:
        (tmp_path / "chowline.env").write_text(f"CHOWLINE_API_KEY={in_file}\n")
    shell = environment(api_key=in_shell) if in_shell else environment()
    output = subprocess.check_output(["docker-compose", "config", "--format", "json"], cwd=tmp_path, env=shell)
    assert json.loads(output)["services"]["api"]["environment"]["CHOWLINE_API_KEY"] == used


def test_the_dockerfile_copies_what_exists_and_is_let_through(pytestconfig):
    docker = pytestconfig.rootpath / "docker"
    copies = re.findall(r"^COPY (?!--from)(.*) \S+$", (docker / "Dockerfile").read_text(), re.MULTILINE)
    sources = set(" ".join(copies).split())
    assert sources == set(re.findall(r"^!(.*)", (docker / "Dockerfile.dockerignore").read_text(), re.MULTILINE))
    assert all((pytestconfig.rootpath / source).exists() for source in sources)


def test_the_commands_make_a_working_service_that_needs_a_key(services, tmp_path):
    redis_port, api_port = free_port(), free_port()
    local = {"redis:6379": f"127.0.0.1:{redis_port}", "8000": str(api_port)}
    local |= {'"/data"': f'"{tmp_path}/data"', "/tmp/chowline-": f"{tmp_path}/chowline-"}
    moved = json.loads(re.sub("|".join(local), lambda found: local[found[0]], json.dumps(services)))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def variables(name):
        return {"PATH": path} | {key: value for key, value in moved[name]["environment"].items() if value is not None}

    def is_healthy(name):
        form, *words = moved[name]["healthcheck"]["test"]
        command = ["sh", "-c", *words] if form == "CMD-SHELL" else words
        return subprocess.run(command, env=environment(**variables(name)), capture_output=True).returncode == 0

    assert not is_healthy("api")
    assert not is_healthy("worker")
    with ExitStack() as running:
        redis = [server_program(), *moved["redis"]["command"][1:], "--bind", "127.0.0.1", "--port", str(redis_port)]
        running.enter_context(Program(tmp_path / "redis", redis))
        worker = Program(tmp_path / "worker", moved["worker"]["command"], environment(**variables("worker")))
        running.enter_context(worker)
        api = running.enter_context(Service(tmp_path / "api", *moved["api"]["command"][1:], **variables("api")))
        until(lambda: is_healthy("api") and is_healthy("worker"), "both health checks")

        assert_problem(api.http.get("/models"), 401)
        (notice,) = api.events("api.key_required")
        assert notice["key_file"] == f"{tmp_path}/data/store/api-key"
        key = Path(notice["key_file"]).read_text().strip()
        assert key not in api.output
        api.http.headers["Authorization"] = f"Bearer {key}"
        model_id = api.train(api.upload())
        api.stop()
        api.start()
        assert predictions(api, model_id) == ANSWERS
    assert worker.process.returncode == 0
