import json
from typing import get_args

import numpy as np
import onnxruntime
import polars as pl
import pytest
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from chowline_schemas.learning import HypothesisName
from tests.harness import small_table

COLUMNS = {"a": [2.0, -2.0, 0.25], "b": [0.0, 0.5, -1.0], "colour": ["red", "blue", "green"]}
FRAME = pl.DataFrame(COLUMNS)


@pytest.fixture(scope="module")
def expected(service, model_id):
    return service.call("POST", f"/models/{model_id}/predict", json={"rows": FRAME.to_dicts()})


@pytest.fixture(scope="module")
def regression(service, dataset_id):
    """`a` from `b` alone."""
    return service.train(dataset_id, target="a", ignore=["colour", "label"])


@pytest.fixture
def v2(service):
    with triton.InferenceServerClient(service.url.removeprefix("http://")) as client:
        yield client


def tensor(name, array, binary=True):
    made = triton.InferInput(name, list(array.shape), np_to_triton_dtype(array.dtype))
    made.set_data_from_numpy(array, binary_data=binary)
    return made


def json_tensor(name, data, datatype="FP64", shape=None, **rest):
    return {"name": name, "datatype": datatype, "shape": shape or [len(data)], "data": data, **rest}


@pytest.mark.parametrize("binary", [True, False])
def test_tritons_client_finds_the_model_and_predicts(v2, service, model_id, expected, binary):
    name = service.call("GET", f"/models/{model_id}")["name"]
    assert all([v2.is_server_live(), v2.is_server_ready(), v2.is_model_ready(name), v2.is_model_ready(name, "1")])
    assert not v2.is_model_ready(name, "2")
    assert v2.get_server_metadata()["name"] == "chowline"
    metadata = v2.get_model_metadata(name)
    assert metadata["versions"] == ["1"]
    assert json.loads(metadata["outputs"][1]["parameters"]["classes"]) == expected["classes"]

    dtypes = {"FP64": np.float64, "BYTES": object}
    inputs = [
        tensor(each["name"], np.array(COLUMNS[each["name"]], dtypes[each["datatype"]]).reshape(each["shape"]), binary)
        for each in reversed(metadata["inputs"])
    ]
    result = v2.infer(name, inputs, model_version="1", request_id="mine")
    assert result.get_response()["id"] == "mine"
    assert result.as_numpy("predictions").tolist() == expected["predictions"]
    assert result.as_numpy("probabilities").tolist() == expected["probabilities"]

    only = v2.infer(name, inputs, outputs=[triton.InferRequestedOutput("probabilities")])
    assert only.as_numpy("predictions") is None
    with pytest.raises(InferenceServerException, match="no column `a`"):
        v2.infer(name, inputs[:2])


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int8, np.uint64])
def test_one_matrix_of_any_type(v2, service, regression, dtype):
    plain = service.call("POST", f"/models/{regression}/predict", json={"data": [[0], [1]]})["predictions"]
    result = v2.infer(regression, [tensor("input-0", np.array([[0], [1]], dtype))])
    assert result.as_numpy("predictions").tolist() == plain


def test_whole_number_labels_and_a_flat_or_nested_matrix_with_a_missing_cell(service):
    model = service.train(service.upload(small_table().replace("yes", "2").replace("no", "1")), ignore=["colour"])
    for data in ([2, 0, None, 3], [[2, 0], [None, 3]]):
        answer = service.call(
            "POST", f"/v2/models/{model}/infer", json={"inputs": [json_tensor("x", data, shape=[2, 2])]}
        )
        labels, probabilities = answer["outputs"]
        assert (labels["datatype"], labels["shape"], labels["data"]) == ("INT64", [2], [2, 1])
        assert (probabilities["shape"], len(probabilities["data"])) == ([2, 2], 4)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ([], "JSON object"),
        ({}, "`inputs`"),
        ({"inputs": [json_tensor("b", [1], "FP8")]}, "`inputs.0.datatype`"),
        ({"inputs": [json_tensor("b", [1, 2, 3], shape=[2, 1])]}, "shape [2, 1]"),
        ({"inputs": [json_tensor("b", [[1], [2]], shape=[1, 2])]}, "shape [1, 2]"),
        ({"inputs": [json_tensor("b", [])]}, "empty"),
        ({"inputs": [json_tensor("b", [{}])]}, "more than numbers"),
        ({"inputs": [json_tensor("b", ["abc"], "BYTES")]}, "Row 0, column `b`"),
        ({"inputs": [json_tensor("b", [1])] * 2}, "twice"),
        ({"inputs": [json_tensor("b", [1]), json_tensor("c", [1, 2])]}, "as long as"),
        ({"inputs": [json_tensor("b", [1], shape=[2**62])]}, "limit"),
        ({"inputs": [json_tensor("b", [1], parameters={"binary_data_size": 8})]}, "ends too soon"),
        ({"inputs": [json_tensor("b", [1])], "outputs": [{"name": "probabilities"}]}, "no output"),
    ],
)
def test_a_bad_v2_request_gets_the_protocols_error(service, regression, body, cause):
    answer = service.http.post(f"/v2/models/{regression}/infer", json=body)
    assert answer.is_client_error
    assert cause in answer.json()["error"]


@pytest.mark.parametrize(
    "body",
    [
        json.dumps({"dataframe_split": {"columns": FRAME.columns, "index": [7, 8, 9], "data": FRAME.rows()}}),
        json.dumps({"dataframe_split": {"data": FRAME.rows()}, "params": {}}),
        json.dumps({"dataframe_records": FRAME.to_dicts()}),
        json.dumps({"instances": FRAME.to_dicts()}),
        json.dumps({"instances": FRAME.rows()}),
        json.dumps({"inputs": COLUMNS}),
        json.dumps({"inputs": FRAME.rows()}),
        FRAME.write_csv(),
    ],
)
def test_each_mlflow_body_gives_the_same_answer(service, model_id, expected, body):
    assert service.call("POST", f"/models/{model_id}/invocations", content=body) == without_model(expected)


def without_model(answer):
    return {key: value for key, value in answer.items() if key != "model"}


def test_mlflow_bodies_for_one_column(service, regression):
    plain = service.call("POST", f"/models/{regression}/predict", json={"data": [[1]]})
    for inputs in ([1], [[1]], {"b": 1}, {"b": [1]}):
        assert service.call("POST", f"/models/{regression}/invocations", json={"inputs": inputs}) == without_model(
            plain
        )


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"inputs": [], "instances": []}, "exactly one"),
        ({"columns": ["a"], "data": [[1]]}, "exactly one"),
        ({"dataframe_split": [[1]]}, "`data`"),
        ({"dataframe_records": {"a": 1}}, "list of objects"),
        ({"dataframe_records": [1]}, "Row 0"),
        ({"instances": []}, "no rows"),
        ({"inputs": {}}, "no rows"),
        ({"inputs": "text"}, "list of rows"),
    ],
)
def test_a_bad_mlflow_body_is_refused(service, model_id, body, cause):
    answer = service.http.post(f"/models/{model_id}/invocations", json=body)
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]


@pytest.mark.parametrize("hypothesis", get_args(HypothesisName))
def test_onnxruntime_reproduces_the_predict_route(service, client, dataset_id, hypothesis):
    model = client.model(service.train(dataset_id, hypothesis=hypothesis))
    feed = {name: FRAME[name].to_numpy()[:, None] for name in FRAME.columns}
    predictions, probabilities = onnxruntime.InferenceSession(model.onnx()).run(None, feed)
    served = model.answer(FRAME)
    assert predictions.tolist() == served.predictions
    assert served.predictions[:2] == ["yes", "no"]
    np.testing.assert_allclose(probabilities, served.probabilities, atol=1e-4)


def test_the_server_describes_itself_with_or_without_a_last_slash(service):
    assert [service.call("GET", path)["name"] for path in ("/v2", "/v2/")] == ["chowline", "chowline"]
