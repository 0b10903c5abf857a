"""Finding a model's columns in a batch."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Ints
from chowline.core.phrases import count, nearest_name, quote, quote_some
from chowline.errors import InputError
from chowline.tables.cells.missing import fold

_SPACING = re.compile(r"[\s_-]+")


@dataclass(frozen=True)
class Binding:
    """Positions in the batch."""

    by_name: dict[str, int]
    numbers: Ints
    warnings: tuple[str, ...]


def bind(needed: tuple[str, ...], numbers: tuple[str, ...], given: tuple[str, ...] | None, width: int) -> Binding:
    if given is None:
        if width != len(needed):
            raise InputError(
                f"Row 0 has {count(width, 'cell')}, but the model needs {len(needed):,}: {quote_some(needed, 10)}."
            )
        given = needed
    by_name, unused = match_names(needed, given)
    if lacking := [name for name in needed if name not in by_name]:
        raise InputError(missing_columns(0, lacking) + name_hint(lacking[0], unused))
    warnings = (f"Ignored what the model does not use: {quote_some(unused)}.",) if unused else ()
    return Binding(by_name, np.array([by_name[name] for name in numbers], np.intp), warnings)


def match_names(needed: Sequence[str], given: Sequence[str]) -> tuple[dict[str, int], list[str]]:
    """The places of those found, and the names left over.

    A match is by exact name, or else by the one name that differs only in case and spacing.
    """
    exact: dict[str, int] = {}
    for position, name in enumerate(map(str, given)):
        if exact.setdefault(name, position) != position:
            raise InputError(f"Column {quote(name)} is given twice.")
    by_name = {name: exact.pop(name) for name in needed if name in exact}
    spare = defaultdict(list)
    for name in exact:
        spare[_loose(name)].append(name)
    for name in needed:
        if name not in by_name and len(spare[_loose(name)]) == 1:
            by_name[name] = exact.pop(spare.pop(_loose(name))[0])
    return by_name, list(exact)


def name_hint(lacking: str, unused: Sequence[str]) -> str:
    """A sentence to append, if a column may have been renamed."""
    hint = nearest_name(lacking, unused)
    return f" {hint}" if hint.endswith("?") else ""


def missing_columns(row: int, names: list[str]) -> str:
    return f"Row {row:,} has no column {quote_some(names)}, which the model needs; use null for a missing cell."


def _loose(name: str) -> str:
    return _SPACING.sub("", fold(name))
