import io
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import polars as pl
import pytest

from chowline import Client
from tests.harness import small_table, until
from tests.service.checks import assert_problem

FORM = {"content-type": "multipart/form-data; boundary=edge"}
PART = b'--edge\r\nContent-Disposition: form-data; name="file"\r\n\r\na,b\n1,2\n3,4\n'


def parquet():
    file = io.BytesIO()
    pl.read_csv(small_table().encode()).write_parquet(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "upload",
    [
        {"content": small_table(), "headers": {"content-type": "application/x-www-form-urlencoded"}},
        {"content": parquet(), "headers": {"content-type": "text/csv"}},
        {"files": {"file": ("../../x.csv", small_table())}, "data": {"note": "ignored"}},
    ],
    ids=["curl", "mislabelled parquet", "multipart"],
)
def test_an_upload_is_described_listed_and_deleted(service, upload):
    response = service.http.post("/datasets", **upload)
    dataset = response.json()
    assert (response.status_code, dataset["rows"]) == (201, 80)
    assert [(column["name"], column["missing"]) for column in dataset["columns"]] == [
        (name, 0) for name in ("a", "b", "colour", "label")
    ]
    assert service.call("GET", response.headers["location"]) == dataset
    assert service.call("GET", "/datasets", params={"limit": 1})["items"] == [dataset]

    service.call("DELETE", f"/datasets/{dataset['id']}")
    assert_problem(service.http.get(f"/datasets/{dataset['id']}"), 404, dataset["id"])
    assert not list(service.store.rglob(f"*{dataset['id']}*"))


def test_lists_are_paged_newest_first(service):
    ids = [service.upload() for _ in range(3)]
    page = service.call("GET", "/datasets", params={"limit": 2, "offset": 1})
    assert [item["id"] for item in page["items"]] == [ids[1], ids[0]]
    assert service.call("GET", "/datasets", params={"offset": page["total"]})["items"] == []


@pytest.mark.parametrize(
    ("upload", "word"),
    [
        ({"content": b""}, "empty"),
        ({"files": {"table": ("x.csv", "a,b\n1,2\n")}}, "`file`"),
        ({"files": [("file", ("x.csv", "a,b\n1,2\n"))] * 2}, "more than one"),
        ({"content": PART, "headers": FORM}, "cut off"),
        ({"content": b"--edge\r\nno colon here\r\n\r\n", "headers": FORM}, "malformed"),
        ({"content": PART, "headers": {"content-type": "multipart/form-data"}}, "boundary"),
    ],
)
def test_a_bad_upload_is_refused_and_leaves_nothing(service, upload, word):
    before = service.call("GET", "/datasets")["total"]
    assert_problem(service.http.post("/datasets", **upload), 422, word)
    assert service.call("GET", "/datasets")["total"] == before
    until(lambda: not list((service.data_dir / "tmp").iterdir()), "an empty scratch directory", 10)


def test_a_repeated_upload_with_a_key_makes_one_dataset(service):
    def upload(content):
        return service.http.post("/datasets", content=content, headers={"Idempotency-Key": "../upload one"})

    before = service.call("GET", "/datasets")["total"]
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(upload, [small_table()] * 2)
    assert first.json() == second.json() == upload(small_table()).json()
    assert service.call("GET", "/datasets")["total"] == before + 1
    assert_problem(upload(small_table(seed=1)), 422, "Idempotency-Key")


def test_an_upload_can_be_named_and_explained_and_its_first_rows_seen(service):
    data = "Łódź,1\nKraków,2\nGdańsk,3\n".encode("cp1250")
    about = {"name": "towns.csv", "encoding": "windows-1250", "header": False}
    dataset = service.call("POST", "/datasets", content=data, params=about)
    assert (dataset["name"], dataset["rows"], dataset["warnings"]) == ("towns.csv", 3, [])
    first = service.call("GET", f"/datasets/{dataset['id']}/rows", params={"limit": 1})
    assert (first["items"], first["total"]) == ([{"column_1": "Łódź", "column_2": 1}], 3)
    assert_problem(service.http.post("/datasets", content=data, params={"encoding": "klingon"}), 422, "`klingon`")


def test_the_client_explains_an_upload_and_sends_a_test_table(service, tmp_path):
    frame = pl.read_csv(small_table().encode())
    frame.write_csv(tmp_path / "bare.csv", include_header=False)
    test = frame.rename({name: f"column_{at}" for at, name in enumerate(frame.columns, 1)})[:30]
    settings = {"threat": "adversary", "class_weight": "balanced", "hypothesis": "linear"}
    with Client(service.url) as client:
        job = client.submit(tmp_path / "bare.csv", "column_4", header=False, test=test, **settings)
        assert job.spec.model_dump().items() >= settings.items()
        uploads = [client.dataset(each) for each in (job.spec.dataset_id, job.spec.test_dataset_id)]
        assert [(each.name, each.rows, each.warnings) for each in uploads] == [("bare.csv", 80, []), (None, 30, [])]
        client.cancel(job)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_numbered_bands_from_pandas_come_back_as_numbers(service):
    frame = pd.DataFrame({"x": range(120), "band": pd.cut(range(120), 12, labels=range(12))})
    with Client(service.url) as client:
        model = client.train(frame, "band", hypothesis="linear", filter=False)
        (newest,) = client.models(limit=1)
        assert model.retrain(frame).summary.classes == list(range(12))
    assert (newest.id, service.call("GET", f"/models/{model.id}")["classes"]) == (model.id, list(range(12)))
