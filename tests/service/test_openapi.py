import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import Service

# Real ids, so that requests get past the first 404.
CONFIG = """
[[operations]]
exclude-method = "DELETE"
parameters = {{ model = "{model}", dataset_id = "{dataset}", job_id = "{job}" }}
"""


@pytest.fixture
def service(tmp_path):
    """Its own: the fuzzer follows ids from the lists, and would retrain and decide on other tests' models."""
    (tmp_path / "service").mkdir()
    with Service(tmp_path / "service") as running:
        yield running


def test_schemathesis_finds_no_crash_and_no_mismatch(service, tmp_path):
    dataset = service.upload()
    job = service.wait(service.submit(dataset))
    (tmp_path / "schemathesis.toml").write_text(CONFIG.format(model=job["model_id"], dataset=dataset, job=job["id"]))
    # A request can fit the schema and still name a column that the table lacks, so not all such must be accepted.
    options = [
        "--exclude-checks",
        "positive_data_acceptance",
        "--phases",
        "examples,fuzzing",
        "--max-examples",
        "8",
        "--seed",
        "0",
    ]
    options += ["--exclude-method", "DELETE"]  # the other calls need the ids above
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{service.url}/openapi.json", *options]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=900)
    assert ended.returncode == 0, ended.stdout
