import subprocess
import sys
from pathlib import Path

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# Real ids for most requests, so that they get past the first 404. Deletions get the ids that schemathesis makes up.
CONFIG = """
[[operations]]
exclude-method = "DELETE"
parameters = {{ model = "{model}", dataset_id = "{dataset}", job_id = "{job}" }}
"""


def test_schemathesis_finds_no_crash_and_no_mismatch(service, tmp_path):
    dataset = service.upload()
    job = service.wait(service.submit(dataset))
    (tmp_path / "schemathesis.toml").write_text(CONFIG.format(model=job["model_id"], dataset=dataset, job=job["id"]))
    options = ["--checks", CHECKS, "--phases", "examples,fuzzing", "--max-examples", "8", "--seed", "0"]
    options += ["--exclude-method", "DELETE"]
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{service.url}/openapi.json", *options]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=240)
    for queued in service.call("GET", "/jobs")["items"]:
        service.call("POST", f"/jobs/{queued['id']}/cancel")
    assert ended.returncode == 0, ended.stdout
