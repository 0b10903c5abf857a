"""The Open Inference Protocol's metadata and answers."""

import uuid
from typing import Any

import orjson

from chowline.core.checking import checked
from chowline.core.phrases import quote, quote_some
from chowline.errors import InputError
from chowline.tables.json_table import check_json_size, parse_json
from chowline_schemas.inference import Datatype, InferenceRequest, TensorMetadata
from chowline_schemas.summary import ModelSummary
from chowline_service.protocols.tensors import rows_from
from chowline_service.served import Served

JSON_LENGTH = "Inference-Header-Content-Length"

_COLUMN_TYPES: dict[str, Datatype] = {"number": "FP64", "vector": "FP64", "boolean": "BOOL"}
_LABEL_TYPES: dict[type, Datatype] = {bool: "BOOL", int: "INT64", float: "FP64", str: "BYTES"}


def inputs_of(model: ModelSummary) -> list[TensorMetadata]:
    return [
        TensorMetadata(
            name=column.name, datatype=_COLUMN_TYPES.get(column.type, "BYTES"), shape=[-1, column.length or 1]
        )
        for column in model.columns
    ]


def outputs_of(model: ModelSummary) -> list[TensorMetadata]:
    if model.classes is None:
        return [TensorMetadata(name="predictions", datatype="FP64", shape=[-1])]
    kinds = set(map(type, model.classes))
    classes = {"classes": orjson.dumps(model.classes).decode()}  # a parameter cannot be a list
    return [
        TensorMetadata(name="predictions", datatype=_LABEL_TYPES[float if len(kinds) > 1 else kinds.pop()], shape=[-1]),
        TensorMetadata(name="probabilities", datatype="FP64", shape=[-1, len(model.classes)], parameters=classes),
    ]


def respond(json_length: str | None, served: Served, body: bytes) -> bytes:
    """`json_length` is the header that says where binary data starts."""
    if json_length is not None and not (json_length.isdecimal() and len(json_length) < 19):
        raise InputError(f"`{JSON_LENGTH}` must be a number of bytes.")
    split = len(body) if json_length is None else int(json_length)
    check_json_size(body[:split], served.limits)
    if not isinstance(document := parse_json(body[:split]), dict):
        raise InputError("The body must be a JSON object with `inputs`.")
    request, record = checked(InferenceRequest, document), served.record

    offered = {output.name: output for output in outputs_of(record)}
    wanted = dict.fromkeys(output.name for output in request.outputs or ()) or offered
    if unknown := [name for name in wanted if name not in offered]:
        raise InputError(f"There is no output {quote(unknown[0])}; this model has {quote_some(list(offered))}.")

    rows = rows_from(request.inputs, memoryview(body)[split:], record.columns, served.limits)
    answer = served.tally.count(served.model.predict(rows))
    response = {
        "model_name": record.name,
        "model_version": str(record.version),
        "id": uuid.uuid4().hex if request.id is None else request.id.encode(errors="replace").decode(),
        "parameters": {"warnings": " ".join(answer.warnings)} if answer.warnings else {},
        "outputs": [_filled(offered[name], getattr(answer, name)) for name in wanted],
    }
    return orjson.dumps(response, option=orjson.OPT_SERIALIZE_NUMPY)


def _filled(output: TensorMetadata, array: Any) -> dict[str, Any]:
    return vars(output) | {"shape": array.shape, "data": array.tolist() if array.dtype == object else array.ravel()}
