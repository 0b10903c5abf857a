"""The bodies of the Open Inference Protocol (KServe V2)."""

from typing import Any, Literal

from pydantic import BaseModel, Field, NonNegativeInt

Datatype = Literal[
    "BOOL", "UINT8", "UINT16", "UINT32", "UINT64", "INT8", "INT16", "INT32", "INT64", "FP16", "FP32", "FP64", "BYTES"
]


class InputParameters(BaseModel):
    """Other parameters are ignored."""

    binary_data_size: NonNegativeInt | None = Field(
        default=None, description="How many of the bytes after the JSON hold this tensor, in place of `data`."
    )


class InputTensor(BaseModel):
    """One column, or one matrix of all the columns."""

    name: str
    shape: list[NonNegativeInt] = Field(min_length=1, max_length=2)
    datatype: Datatype
    parameters: InputParameters | None = None
    data: list[Any] | None = Field(default=None, description="Row by row, flat or nested.")


class WantedOutput(BaseModel):
    """An output to return."""

    name: str


class InferenceRequest(BaseModel):
    """Rows to predict."""

    id: str | None = None
    inputs: list[InputTensor] = Field(min_length=1)
    outputs: list[WantedOutput] | None = Field(default=None, description="Unset, all of them.")


class TensorMetadata(BaseModel):
    """A tensor without its data. A size of -1 is the number of rows."""

    name: str
    datatype: Datatype
    shape: list[int]
    parameters: dict[str, str] = {}


class OutputTensor(TensorMetadata):
    """`predictions` or `probabilities`."""

    data: list[Any] = Field(description="Flat, row by row.")


class InferenceResponse(BaseModel):
    """A model's answer."""

    model_name: str
    model_version: str
    id: str
    parameters: dict[str, str] = Field(description="Holds `warnings`, if there are any.")
    outputs: list[OutputTensor]


class ModelMetadata(BaseModel):
    """What a model takes and gives."""

    name: str
    versions: list[str]
    platform: str = "chowline"
    inputs: list[TensorMetadata]
    outputs: list[TensorMetadata]


class ServerMetadata(BaseModel):
    """The server's name and version."""

    name: str = "chowline"
    version: str
    extensions: list[str] = []
