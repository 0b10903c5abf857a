"""Rows from V2 input tensors, sent as JSON or by Triton's binary data extension."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chowline.core.phrases import quote
from chowline.encoding.rows.base import Rows
from chowline.encoding.rows.inputs import from_columns, from_matrix
from chowline.errors import InputError
from chowline.tables.cells.numbers import EXACT_WHOLE
from chowline.tables.limits import CELL_BYTES, check_shape, check_unpacked
from chowline_schemas.inference import InputTensor
from chowline_schemas.tables import ColumnInfo, TableLimits

_LENGTH_BYTES = 4  # before each element of a binary BYTES tensor


def rows_from(
    tensors: Sequence[InputTensor], binary: memoryview, columns: Sequence[ColumnInfo], limits: TableLimits
) -> Rows:
    """`binary` is what follows the JSON in the request's body."""
    arrays: dict[str, NDArray[Any]] = {}
    for tensor in tensors:
        if tensor.name in arrays:
            raise InputError(f"Input {quote(tensor.name)} is given twice.")
        if 0 in tensor.shape:
            raise InputError(f"Input {quote(tensor.name)} is empty.")
        check_shape(tensor.shape[0], len(tensors), limits)
        check_unpacked(math.prod(tensor.shape) * CELL_BYTES, limits)
        size = tensor.parameters.binary_data_size if tensor.parameters else None
        cells = _from_json(tensor) if size is None else _from_binary(tensor, binary[:size], size)
        binary = binary[size or 0 :]
        if cells.size != math.prod(tensor.shape) or (cells.ndim > 1 and len(cells) != tensor.shape[0]):
            raise InputError(
                f"Input {quote(tensor.name)} has the shape {tensor.shape}, but its data has {list(cells.shape)}."
            )
        arrays[tensor.name] = cells.reshape(tensor.shape[0], -1)
    if binary:
        raise InputError(f"The body ends with {len(binary):,} bytes that belong to no input.")

    first = tensors[0]
    if len(tensors) == 1 and all(column.name != first.name for column in columns):
        if len(columns) == 1 and columns[0].type == "vector":
            return _by_name({columns[0].name: arrays[first.name]})
        if len(first.shape) == 2 or len(columns) == 1:
            return from_matrix(arrays[first.name])
    return _by_name(arrays)


def _by_name(arrays: dict[str, NDArray[Any]]) -> Rows:
    shape = (len(next(iter(arrays.values()))), 1)
    if all(array.shape == shape and array.dtype.kind == "f" for array in arrays.values()):
        return from_matrix(np.hstack(list(arrays.values())), list(arrays))
    return from_columns({name: (each[:, 0] if each.shape[1] == 1 else each).tolist() for name, each in arrays.items()})


def _from_json(tensor: InputTensor) -> NDArray[Any]:
    if tensor.data is None:
        raise InputError(f"Input {quote(tensor.name)} has no `data`.")
    try:
        cells = np.array(tensor.data, object)
        # Text is read in its column's notation, and a long code with all its digits, whatever the tensor is called.
        if not tensor.datatype.startswith("FP") or str in set(map(type, cells.flat)):
            return cells
        numbers = cells.astype(float)
        return cells if (abs(numbers) >= EXACT_WHOLE).any() else numbers
    except (OverflowError, TypeError, ValueError):
        raise InputError(f"Input {quote(tensor.name)} is {tensor.datatype}, but holds more than numbers.") from None


def _from_binary(tensor: InputTensor, data: memoryview, size: int) -> NDArray[Any]:
    try:
        if len(data) != size:
            raise ValueError("the body ends too soon")
        if tensor.datatype == "BYTES":
            return np.array(_strings(data), object)
        return np.frombuffer(data, np.dtype(tensor.datatype.lower().replace("fp", "float")).newbyteorder("<"))
    except ValueError as error:
        raise InputError(f"The binary data of input {quote(tensor.name)} cannot be read: {error}.") from None


def _strings(data: memoryview) -> list[str]:
    strings, end = [], 0
    while end < len(data):
        start = end + _LENGTH_BYTES
        end = start + int.from_bytes(data[end:start], "little")
        if end > len(data):
            raise ValueError("an element runs past its end")
        strings.append(str(data[start:end], "utf-8"))
    return strings
