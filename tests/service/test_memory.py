"""A service with 2 GB in all, and small inputs that would become large."""

import gzip
import io
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import numpy as np
import polars as pl
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from tests.harness import Service, small_table
from tests.service.checks import ANSWERS, assert_problem, predictions, status_before_body

BUDGET = 2_000_000_000


def repeated_text(rows, length):
    """Parquet in which one long string stands for every row's."""
    zeros = np.zeros(rows, np.int8)
    colour = pa.DictionaryArray.from_arrays(zeros, ["x" * length])
    file = io.BytesIO()
    pq.write_table(pa.table({"a": zeros, "b": zeros, "colour": colour}), file, compression="zstd", store_schema=False)
    return file.getvalue()


def far_cell():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["a", "b", "colour"])
        sheet.write_row(1, 0, [1, 2, "red"])
        sheet.write(1_000_000, 1000, 1)
    return file.getvalue()


def long_gzip():
    return gzip.compress(b"a,b,colour\n") + gzip.compress(b"1,2,red\n" * 2**21) * 290


def wide_table():
    cells = np.random.default_rng(0).integers(0, 1000, (200, 19_999))
    return pl.DataFrame(cells, schema=["label", *(f"c{number}" for number in range(19_998))]).write_csv().encode()


EXPANDING = {
    "Parquet of 4 GB": lambda: repeated_text(40_000, 100_000),
    "Parquet of 10 GB": lambda: repeated_text(1_000_000, 10_000),
    "workbook": far_cell,
    "gzip": long_gzip,
}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("small"), memory=BUDGET) as service:
        service.model_id = service.train(service.upload())
        yield service


@contextmanager
def watched(service):
    """Small predictions go on, the whole family's resident memory stays in the budget, and no process is lost."""
    done, seen = threading.Event(), len(service.output)

    def resident():
        total = 0
        for process in service.family():
            with suppress(psutil.Error):
                total += process.memory_info().rss
        return total

    def repeat(look):
        results = [look()]
        while not done.wait(0.02):
            results.append(look())
        return results

    with ThreadPoolExecutor(2) as pool:
        sizes = pool.submit(repeat, resident)
        answers = pool.submit(repeat, lambda: predictions(service, service.model_id))
        try:
            yield
        finally:
            done.set()
    assert max(sizes.result()) < BUDGET
    assert all(answer == ANSWERS for answer in answers.result())
    assert ".died" not in service.output[seen:]
    assert "helper.stopped" not in service.output[seen:]


@pytest.mark.parametrize("make", EXPANDING.values(), ids=EXPANDING)
def test_a_small_file_that_would_not_fit_is_refused_with_the_figure(small, make):
    content = make()
    with watched(small):
        for path in ("/datasets", f"/models/{small.model_id}/predict"):
            assert_problem(small.http.post(path, content=content), 413, "limit")


def test_an_answer_that_would_not_fit_is_refused_and_one_that_fits_is_given(small):
    table = "a,label\n" + "".join(f"{row // 3 + row % 3 / 10},class {row // 3}\n" for row in range(450))
    path = f"/models/{small.train(small.upload(table), filter=False)}/predict"
    with watched(small):
        assert_problem(small.http.post(path, content="a\n" + "1\n" * 400_000), 413, "400,000", "CHOWLINE_MEMORY")
        assert_problem(small.http.post(path, json={"columns": ["a"], "data": [[1]] * 400_000}), 413, "CHOWLINE_MEMORY")
        assert len(small.call("POST", path, content="a\n" + "1\n" * 20_000)["probabilities"]) == 20_000


def test_a_very_wide_table_is_read_or_refused(small):
    content = wide_table()
    with watched(small):
        assert small.http.post("/datasets", content=content).status_code in (201, 413)


def test_a_body_past_the_limit_is_refused_unread(small):
    assert status_before_body(small, "/datasets", 11 * 2**30, key=None) == 413


def test_a_file_too_long_to_read_whole_is_predicted_in_parts(small):
    rows = b"2,0,red,%b\n-2,0,blue,\n" % (b"x" * 2000) * 1000
    with watched(small):
        answer = small.call(
            "POST", f"/models/{small.model_id}/predict", content=iter([b"a,b,colour,remark\n", *[rows] * 150])
        )
    assert answer["predictions"] == ANSWERS * 150_000


def test_a_page_of_thirteen_million_cells_stays_in_the_budget(small):
    rows = np.arange(10_000)
    names = [f"c{number}" for number in range(1300)]
    file = io.BytesIO()
    pl.DataFrame({"label": rows % 2, **dict.fromkeys(names, (rows % 7 + 0.5).astype("f4"))}).write_parquet(file)
    model_id = small.train(small.upload(file.getvalue()), ignore=names[1:], filter=False)
    with watched(small):
        page = small.http.get(f"/models/{model_id}/rows?cells=true&limit=10000").raise_for_status().content
    assert page.count(b'"c1299":') == 10_000
    assert page.endswith(b'}],"total":10000}')


def test_a_name_with_a_hundred_thousand_decisions_goes_on_training(small):
    rows, dataset_id = 100_000, small.upload(small_table(100_000))
    small.train(dataset_id, name="reviewed", filter=False, test_dataset_id=small.upload(small_table(seed=1)))
    decisions = [{"row": row, "action": "trust"} for row in range(rows)]
    small.call("PATCH", "/models/reviewed/decisions", json={"decisions": decisions})
    small.train(dataset_id, name="reviewed", filter=False)
    with watched(small):
        job = small.wait(small.call("POST", "/models/reviewed/retrain")["id"])
    assert (job["error"], len(job["spec"]["decisions"])) == (None, rows)


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_a_table_too_large_to_read_whole_is_stored_in_parts(small, tmp_path, form):
    cells = np.random.default_rng(0).normal(size=(800_000, 20)).round(5)
    getattr(frame := pl.DataFrame(cells), f"write_{form}")(tmp_path / "table")
    with watched(small), (tmp_path / "table").open("rb") as content:
        dataset = small.call("POST", "/datasets", content=content)
    assert pl.read_parquet(small.store / "tables" / f"{dataset['id']}.parquet").equals(frame)
    small.call("DELETE", f"/datasets/{dataset['id']}")
