"""Runs the manual's examples: each block fenced as `python` or as `sh run`, a page at a time, in a scratch folder.

Each release's blocks are kept unchanged in `released/`, and must go on working.
"""

import doctest
import inspect
import os
import re
import subprocess
import sys
import warnings
from pathlib import Path
from textwrap import dedent

import pytest

import chowline
from chowline import estimators
from chowline_schemas.evaluation import METRICS
from chowline_service.example.customers import TARGET, example_tables
from tests.harness import CHOWLINE, environment

ROOT = Path(__file__).parents[1]
DEFAULT_URL = "http://127.0.0.1:8000"

# Makes an HTTP error fail the page, and fills in `ds_...` and `job_...` as a reader would, from earlier answers.
PRELUDE = r"""
set -euo pipefail
answers=$PWD/.answers
touch "$answers"
curl() {
  local kind id
  for kind in ds job; do
    id=$(grep -aoE "${kind}_[0-9a-f]{8,}" "$answers" | tail -n 1 || true)
    set -- "${@//${kind}_.../$id}"
  done
  command curl --silent --show-error --fail-with-body --noproxy '*' "$@" | tee -a "$answers"
}
"""


def examples(fence):
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]) + sorted(ROOT.glob("tests/released/*/*.md")):
        if blocks := re.findall(rf"^ *```{fence}\n(.*?)^ *```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE):
            yield pytest.param(
                "\n".join(map(dedent, blocks)),
                id=f"{page.parent.name}/{page.name}" if page.parent != ROOT else page.name,
            )


@pytest.fixture
def localised(service, tmp_path, monkeypatch):
    """Sets the scene, and gives a function that points an example at the test's service."""
    damaged, fresh = example_tables(rows=400)
    monkeypatch.chdir(tmp_path)
    damaged.table.write_csv("customers.csv")
    fresh.drop(TARGET).head(5).write_csv("new-customers.csv")
    for name in ("CHOWLINE_URL", "CHOWLINE_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("CHOWLINE_PORT", service.url.rpartition(":")[2])

    def localise(code):
        code = code.replace(DEFAULT_URL.removeprefix("http://"), service.url.removeprefix("http://"))
        assert not re.search(r":8000\b", code), f"Write the service's address as {DEFAULT_URL}"
        # Each release's guide has this name, and a second run must not meet the first one's versions at the gate.
        return code.replace('"monthly"', f'"monthly-{tmp_path.name}"')

    return localise


@pytest.mark.parametrize("code", list(examples("python")))
def test_python_examples(code, localised):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        exec(localised(code), {})


@pytest.mark.parametrize("code", list(examples("sh run")))
def test_shell_examples(code, localised):
    path = f"{Path(CHOWLINE).parent}{os.pathsep}{os.environ['PATH']}"
    settings = environment(PATH=path, port=os.environ["CHOWLINE_PORT"])
    script = PRELUDE + localised(code)
    ended = subprocess.run(["bash", "-c", script], env=settings, capture_output=True, text=True, timeout=120)
    assert ended.returncode == 0, ended.stdout[-2000:] + ended.stderr


def test_one_bad_point_drags_only_least_squares():
    printed = subprocess.check_output([sys.executable, ROOT / "examples/one_bad_point.py"], text=True)
    plain, huber, filtered = map(float, re.findall(r"slope (\S+),", printed))
    assert plain < 0.5
    assert (huber, filtered) == pytest.approx((2, 2), abs=0.15)
    assert printed.endswith("flagged rows [19]\n")


def test_the_estimators_docstrings_run():
    assert tuple(doctest.testmod(estimators)) == (0, 9)


@pytest.mark.parametrize(
    "name",
    ["RobustClassifier", "RobustRegressor", "Client", "audit", "chow_parameters", "load_model", "read_table", "train"],
)
def test_public_names_document_their_arguments(name):
    public = getattr(chowline, name)
    assert [each for each in inspect.signature(public).parameters if f"{each}: " not in public.__doc__] == []


def test_links_lead_to_a_page_and_a_heading():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                anchors = {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}
                assert anchor in anchors, f"{page.name} links to {path}#{anchor}"


def test_the_manual_words_each_metric_as_the_product_does():
    page = (ROOT / "docs/evaluation.md").read_text("utf-8")
    for name, metric in METRICS.items():
        assert f"| `{name}` | {metric.title} | {metric.meaning.rstrip('.')} |" in page
