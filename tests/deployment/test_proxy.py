"""The service as others reach it: through nginx under a sub-path, and by MLflow's own client."""

import re
import shutil
import subprocess
import sys
from importlib.metadata import version
from urllib.parse import urljoin

import httpx
import pytest

from tests.harness import Program, environment, free_port, small_table, until
from tests.service.checks import ANSWERS, ROWS

NGINX = """
daemon off; master_process off; pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path other; uwsgi_temp_path other; scgi_temp_path other;
    server {{
        listen 127.0.0.1:{port};
        {location}
    }}
}}
"""

MLFLOW = """
import sys, pandas
from mlflow.pyfunc.scoring_server.client import ScoringServerClient

client = ScoringServerClient("127.0.0.1", 0)
client.url_prefix = sys.argv[1]
client.wait_server_ready()
print(client.get_version(), *client.invoke(pandas.DataFrame({rows})).get_predictions("ndarray"))
"""


@pytest.fixture(scope="module")
def proxy(service, tmp_path_factory, pytestconfig):
    """nginx with the very lines that the operations page gives."""
    if shutil.which("nginx") is None:
        pytest.skip("needs `nginx` on the PATH")
    directory, port = tmp_path_factory.mktemp("nginx"), free_port()
    page = (pytestconfig.rootpath / "docs" / "operations.md").read_text()
    location = re.search(r"```nginx\n(.*?)```", page, re.DOTALL)[1].replace("http://127.0.0.1:8000", service.url)
    (directory / "nginx.conf").write_text(NGINX.format(port=port, location=location))
    command = ["nginx", "-p", directory, "-c", "nginx.conf", "-e", "stderr"]
    with (
        Program(directory, command),
        httpx.Client(base_url=f"http://127.0.0.1:{port}/chowline/", trust_env=False) as http,
    ):
        until((directory / "nginx.pid").exists, "nginx")
        yield http


def test_locations_lead_through_the_proxy(proxy):
    def follow(response):
        assert response.headers["location"].startswith("/chowline/")
        return proxy.get(urljoin(str(response.url), response.headers["location"])).json()

    dataset = follow(proxy.post("datasets", content=small_table(60_000)))
    assert dataset["rows"] == 60_000
    job = follow(proxy.post("jobs", json={"dataset_id": dataset["id"], "target": "label"}))
    assert proxy.post(f"jobs/{job['id']}/cancel").is_success


@pytest.mark.parametrize("page", ["", "docs"])
def test_a_page_finds_all_its_parts(proxy, page):
    response = proxy.get(page)
    links = re.findall(r"""(?:src=|href=|url: )["']([^#].*?)["']""", response.text)
    assert len(links) >= 3
    assert {proxy.get(urljoin(str(response.url), link)).status_code for link in links} == {200}


def test_the_reference_calls_through_the_proxy(proxy):
    document = proxy.get("openapi.json")
    assert urljoin(str(document.url), document.json()["servers"][0]["url"]) == proxy.base_url


def test_a_cache_can_tell_the_forms_of_the_report_apart(proxy, model_id):
    for form in ("application/json", "text/csv"):
        assert proxy.get(f"models/{model_id}/rows", headers={"Accept": form}).headers["vary"] == "Accept"


def test_a_stated_prefix_cannot_lead_to_another_site(service):
    response = service.http.post("/datasets", content=small_table(), headers={"X-Forwarded-Prefix": "//example.com"})
    assert response.headers["location"].startswith("/datasets/")


def test_mlflows_own_client(service, model_id, tmp_path):
    command = [sys.executable, "-c", MLFLOW.format(rows=ROWS), f"{service.url}/models/{model_id}"]
    quiet = environment(MLFLOW_DISABLE_TELEMETRY="true", NO_PROXY="127.0.0.1")
    assert subprocess.check_output(command, cwd=tmp_path, env=quiet, text=True).split() == [
        version("chowline"),
        *ANSWERS,
    ]
    assert service.http.get("/models/nobody/ping").status_code == 404
