"""Dataclasses as JSON plus arrays, so that a model file never holds code."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from chowline.errors import InputError

T = TypeVar("T")

_CLASSES: dict[str, Any] = {}
_NAMES: dict[type, str] = {}


def stored(name: str) -> Callable[[type[T]], type[T]]:
    """Let a dataclass be saved. The name and the field names are part of the file format."""

    def register(kind: type[T]) -> type[T]:
        _CLASSES[name], _NAMES[kind] = kind, name
        return kind

    return register


def retired(name: str) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """Let a function make today's equal of a part that an earlier format stored under this name."""

    def register(migrate: Callable[..., T]) -> Callable[..., T]:
        _CLASSES[name] = migrate
        return migrate

    return register


def pack(value: Any, arrays: dict[str, NDArray[Any]]) -> Any:
    """`value` as JSON data, with its arrays moved into `arrays`. Sequences come back from `unpack` as tuples."""
    if isinstance(value, np.ndarray):
        key = f"a{len(arrays)}"
        arrays[key] = value
        return {"array": key}
    if type(value) in _NAMES:
        packed = {field.name: pack(getattr(value, field.name), arrays) for field in fields(value)}
        return {"kind": _NAMES[type(value)], "fields": packed}
    if isinstance(value, list | tuple):
        return [pack(item, arrays) for item in value]
    if isinstance(value, dict):
        return {"data": value}
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    raise TypeError(f"a {type(value).__name__} cannot be stored")


def unpack(packed: Any, arrays: Mapping[str, NDArray[Any]]) -> Any:
    if isinstance(packed, list):
        return tuple(unpack(item, arrays) for item in packed)
    if not isinstance(packed, dict):
        return packed
    if "data" in packed:
        return packed["data"]
    if "array" in packed:
        return arrays[packed["array"]]
    if packed["kind"] not in _CLASSES:
        raise InputError(f"The model holds a part of unknown kind `{packed['kind']}`; it may need a newer Chowline.")
    return _CLASSES[packed["kind"]](**{name: unpack(item, arrays) for name, item in packed["fields"].items()})
