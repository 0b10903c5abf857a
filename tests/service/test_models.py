import gzip
import io
import re
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import polars as pl
import pytest

from chowline.model import Model
from chowline_service.offload import MOST_THREAD_BYTES
from tests.harness import small_table, until
from tests.service.checks import ANSWERS, ROWS, assert_problem, predictions

CSV = "colour,b,a\nred,0,2\nblue,0,-2\n"


def test_a_model_describes_itself(service, dataset_id, model_id):
    model = service.call("GET", f"/models/{model_id}")
    assert (model["version"], model["task"], model["classes"], model["rows"]) == (
        1,
        "classification",
        ANSWERS[::-1],
        80,
    )
    assert model["coefficients"]["a"] > 0 > model["coefficients"]["b"]
    assert model["spec"]["dataset_id"] == dataset_id
    assert service.call("GET", f"/models/{model['name']}") == model
    assert set(service.call("GET", f"/models/{model_id}/insights")["importance"]) == {"a", "b", "colour"}
    assert_problem(service.http.get(f"/models/{model_id}/chow"), 404, "distribution")


@pytest.mark.parametrize(
    "body",
    [
        {"json": {"columns": ["b", "a", "colour"], "data": [[0, 2, "red"], [0, -2, "blue"]]}},
        {"content": CSV},
        {"files": {"file": ("rows.csv", CSV)}},
    ],
    ids=["columns", "file", "multipart"],
)
def test_every_kind_of_body_gets_the_same_answer(service, model_id, body):
    expected = service.call("POST", f"/models/{model_id}/predict", json={"rows": ROWS})
    assert expected["predictions"] == ANSWERS
    assert service.call("POST", f"/models/{model_id}/predict", **body) == expected


def test_a_bulk_request_is_answered_like_a_small_one(service, model_id):
    copies = MOST_THREAD_BYTES // 60
    answer = service.call("POST", f"/models/{model_id}/predict", json={"rows": ROWS * copies})
    assert answer["predictions"] == ANSWERS * copies
    bad = {"rows": [*ROWS * copies, {**ROWS[0], "a": "abc"}]}
    assert_problem(service.http.post(f"/models/{model_id}/predict", json=bad), 422, "`a`", "abc")
    until(lambda: not list((service.data_dir / "tmp").iterdir()), "an empty scratch directory", 10)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_small_file_that_unpacks_to_a_large_one_stays_out_of_the_api(service, model_id):
    def peak_bytes():
        status = Path(f"/proc/{service.child('api').pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024

    table = b"a,b,colour,remark\n" + b"2,0,red,%b\n" % (b"x" * 2**13) * 2**14
    service.call("POST", f"/models/{model_id}/predict", content=small_table())
    before = peak_bytes()
    answer = service.call("POST", f"/models/{model_id}/predict", content=gzip.compress(table, 1))
    assert answer["predictions"] == ["yes"] * 2**14
    assert peak_bytes() - before < len(table) / 2


def test_a_bad_row_or_model_is_named(service, model_id):
    assert_problem(service.http.post(f"/models/{model_id}/predict", json={"rows": [{"a": 1}]}), 422, "`b`")
    assert_problem(service.http.post("/models/nobody/predict", json={"rows": ROWS}), 404, "nobody")
    assert_problem(service.http.get("/models/..%2Fdatasets"), 404)


def test_a_name_serves_its_newest_version_unless_pinned(service, dataset_id):
    opposite = service.upload(small_table().replace("yes", "_").replace("no", "yes").replace("_", "no"))
    first = service.train(dataset_id, name="rolling")
    assert predictions(service, "rolling") == ANSWERS
    second = service.train(opposite, name="rolling")
    assert predictions(service, "rolling") == ANSWERS[::-1]
    assert predictions(service, "rolling@1") == ANSWERS

    pin = service.call("PUT", "/models/rolling@1/pin")
    assert pin.items() >= {"name": "rolling", "version": 1, "model_id": first, "pinned": True}.items()
    assert predictions(service, "rolling") == ANSWERS
    assert_problem(service.http.delete(f"/models/{first}"), 409, "pinned")
    assert service.call("DELETE", "/models/rolling/pin")["model_id"] == second
    assert predictions(service, "rolling") == predictions(service, second) == ANSWERS[::-1]

    service.call("DELETE", f"/models/{second}")
    assert_problem(service.http.post(f"/models/{second}/predict", json={"rows": ROWS}), 404)
    assert predictions(service, "rolling") == ANSWERS
    assert not list(service.store.rglob(f"*{second}*"))
    service.train(dataset_id, name="rolling")
    assert [model["version"] for model in service.call("GET", "/models?name=rolling")["items"]] == [3, 1]


def test_a_downloaded_model_predicts_with_no_service(service, model_id):
    served = service.call("POST", f"/models/{model_id}/predict", json={"rows": ROWS})
    model = Model.load(service.http.get(f"/models/{model_id}/file").content)
    assert model.predict(ROWS).probabilities.tolist() == served["probabilities"]

    session = onnxruntime.InferenceSession(service.http.get(f"/models/{model_id}/onnx").content)
    assert [tensor.name for tensor in session.get_inputs()] == ["a", "b", "colour"]


def test_chow_parameters_are_served_for_a_stated_distribution(service):
    x = np.random.default_rng(0).standard_normal((2000, 2))
    file = io.BytesIO()
    pl.DataFrame({"u": x[:, 0], "v": x[:, 1], "label": np.sign(x[:, 0])}).write_parquet(file)
    model = service.train(service.upload(file.getvalue()), distribution="gaussian")
    chow = service.call("GET", f"/models/{model}/chow")
    assert chow["monomials"] == ["1", "u", "v"]
    assert chow["values"] == pytest.approx([0, np.sqrt(2 / np.pi), 0], abs=0.1)
