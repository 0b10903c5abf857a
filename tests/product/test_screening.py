"""Every row that screening names can be reached, by REST, the client, the command line and the console."""

import io

import polars as pl
import pytest
from playwright.sync_api import expect

from chowline import Client
from chowline_service.cli.main import main
from tests.browser import button, card, check_screen, drop_file, saved
from tests.model.test_screening import trips

ROW = pl.int_range(pl.len())
BROKEN, NEW = list(range(0, 300, 5)), [1, 2]


@pytest.fixture(scope="module")
def model(service):
    return service.train(service.upload(trips(600, 0).drop("driver", "day").write_csv()), target="y")


@pytest.fixture(scope="module")
def batch():
    """With 60 unreadable cells, a new level in 2 rows, and a column missing."""
    wait = pl.when(ROW.is_in(BROKEN)).then(pl.lit("soon")).otherwise("wait")
    paid = pl.when(ROW.is_in(NEW)).then(pl.lit("=<b>voucher")).otherwise("paid")
    return trips(300, 1).drop("driver", "day", "tip").with_columns(wait=wait, paid=paid).write_csv()


def test_rows_are_paged_and_downloaded(service, model, batch):
    def screened(query, **headers):
        return service.http.post(f"/models/{model}/screen?{query}", content=batch, headers=headers)

    pages = [screened(f"show=flagged&limit=25&offset={offset}").json() for offset in (0, 25, 50)]
    assert [item["row"] for page in pages for item in page["items"]] == BROKEN
    assert {(page["passed"], page["rows"], page["flagged"], *page["refused"]) for page in pages} == {
        (False, 300, 60, "tip", "wait")
    }
    for media_type, read in (("text/csv", pl.read_csv), ("application/vnd.apache.parquet", pl.read_parquet)):
        answer = screened("show=noted", accept=media_type)
        assert answer.headers["content-type"].startswith(media_type)
        assert read(io.BytesIO(answer.content))["row"].to_list() == BROKEN + NEW
    assert len(screened("").json()["items"]) == 300
    assert screened("limit=0").status_code == 422


def test_a_long_batch_is_downloaded_from_a_helper(service, model, batch):
    long = pl.concat([pl.read_csv(batch.encode())] * 150).write_csv()
    answer = service.http.post(f"/models/{model}/screen?show=flagged", content=long, headers={"accept": "text/csv"})
    assert answer.headers["content-type"].startswith("text/csv")
    assert pl.read_csv(answer.content).height == 150 * len(BROKEN)


def test_the_client_and_the_command_tell_the_same(service, model, batch, tmp_path, capsys):
    with Client(service.url) as client, pytest.warns(UserWarning, match="labels were not compared"):
        assert client.model(model).screen(batch.encode()).refused == ["tip", "wait"]
    (file := tmp_path / "batch.csv").write_text(batch)
    assert main(["screen", model, str(file), "--url", service.url, "-o", str(tmp_path / "rows.csv")]) == 4
    said = capsys.readouterr().out
    assert all(words in said for words in ("`tip` is missing", "`paid` is `=<b>voucher`", "And 55 more"))
    assert pl.read_csv(tmp_path / "rows.csv").filter("flagged")["row"].to_list() == BROKEN


def test_the_console_pages_and_downloads_them(page, service, model, batch):
    page.goto(f"{service.url}/#/models/{model}/screen")
    drop_file(page, "march.csv", batch)
    expect(card(page, "Findings")).to_contain_text("The column tip is missing.")
    expect(card(page, "Findings")).to_contain_text("paid is =<b>voucher, which training never saw, in 2 rows.")
    shown = []
    for number in (1, 2, 3):
        expect(page.get_by_text(f"Page {number} of 3")).to_be_visible()
        shown += map(int, page.locator(".flagged td.number").all_inner_texts())
        if number < 3:
            button(page, "Next").click()
    assert shown == BROKEN + NEW
    expect(button(page, "Next")).to_be_disabled()
    check_screen(page)
    assert pl.read_csv(saved(page, button(page, "Download these rows")))["row"].to_list() == shown
    assert page.faults == []
