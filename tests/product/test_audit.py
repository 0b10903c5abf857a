"""`chowline audit`, and the plots that its page shares with the console."""

import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

from chowline_schemas.findings import Plot, Series
from chowline_service.audit.plot import Axis, draw
from tests.browser import check_screen
from tests.harness import CHOWLINE, environment
from tests.product.tables import BROKEN, COLUMN, TARGET, unruly


def test_the_page_stands_alone_and_keeps_text_as_text(page, tmp_path):
    unruly().write_csv(tmp_path / "<b>t.csv")
    command = [CHOWLINE, "audit", "<b>t.csv", "--target", TARGET, "--hypothesis", "linear"]
    done = subprocess.run(command, cwd=tmp_path, env=environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert {path.name for path in tmp_path.iterdir()} == {"<b>t.csv", "<b>t-audit.html"}

    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "<b>t-audit.html").as_uri())
    expect(page).to_have_title("Audit of <b>t.csv")
    finding = page.locator(".finding").filter(has=page.locator("h3", has_text=COLUMN)).first
    expect(finding.locator("tbody td").first).to_have_text(str(BROKEN))
    expect(finding.locator(".at-fault")).to_have_text("9999")
    expect(finding.locator(".classes")).to_contain_text("1 row, 1.0% of the class")
    assert finding.evaluate("card => getComputedStyle(card).display") == "grid"
    check_screen(page)
    assert (len(requests), page.faults) == (1, [])

    again = subprocess.run(command, cwd=tmp_path, env=environment(), capture_output=True, text=True)
    assert (again.returncode, "--force" in again.stderr) == (1, True)


def test_a_table_that_was_not_searched_is_not_called_sound(service, dataset_id):
    page = service.http.get(f"/models/{service.train(dataset_id, filter=False)}/audit").text
    assert "was not checked" in page
    assert "Nothing was found wrong" not in page


def test_a_histograms_bins_lie_where_their_edges_say():
    edges = [1.0, 10.0, 100.0]
    series = [
        Series(name="<i>", suspect=True, x=edges, y=[0, 25]),
        Series(name="rest", suspect=False, x=edges, y=[100, 0]),
    ]
    html = draw(Plot(kind="histogram", x_axis="`<b>`", y_axis="rows", log_x=True, series=series)).html()
    assert re.findall(r'<rect x="([\d.]+)%" y="[\d.]+%" width="([\d.]+)%" height="([\d.]+)%"', html) == [
        ("0.0", "50.0", "100.0"),
        ("50.0", "50.0", "50.0"),
    ]
    assert not re.search("<[bi]>", html)


@pytest.mark.parametrize(
    ("values", "log", "ticks"),
    [([3, 97], False, [20, 40, 60, 80]), ([0.5, 2000], True, [1, 10, 100, 1000]), ([0, 21, 48], True, [30, 40])],
)
def test_ticks_are_round(values, log, ticks):
    assert Axis.over(values, log).ticks() == ticks


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.sampled_from(["histogram", "bars", "scatter"]),
    st.booleans(),
    st.lists(st.floats(allow_nan=False, allow_infinity=False), max_size=5).map(sorted),
)
def test_any_plot_stays_inside_its_frame(kind, log, values):
    heights = [1.0] * len(values[1:]) if kind == "histogram" else values
    series = Series(name="rows", suspect=True, x=values, y=heights)
    html = draw(Plot(kind=kind, x_axis="x", y_axis="y", log_x=log, series=[series])).html()
    assert all(-0.01 <= float(place) <= 100.01 for place in re.findall(r'="([^"]*)%"', html))
