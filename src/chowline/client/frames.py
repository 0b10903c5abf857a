"""Tables on their way to the service, and data frames on their way back."""

import io
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Literal, TypeAlias

import polars as pl

from chowline.errors import InputError
from chowline.tables.cells.levels import cased_key
from chowline.tables.series import frame_from, frame_of, series_of
from chowline_schemas.tables import Label

Library = Literal["polars", "pandas"]
# Neither can be spelt out, because pandas is optional.
Source: TypeAlias = Any  # a path, a file's content, or a polars or pandas frame
Frame: TypeAlias = Any  # a polars or pandas frame


def is_pandas(source: Source) -> bool:
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)


def has_typed_levels(source: Source, target: str) -> bool:
    """Whether the target is a pandas category of numbers or booleans. In a file, a category's levels are text."""
    if not is_pandas(source) or list(source.columns).count(target) != 1:
        return False
    return bool(source[target].dtype.name == "category" and source[target].dtype.categories.dtype.kind in "biuf")


def with_plain_labels(source: Source, target: str) -> Source:
    return source.assign(**{target: source[target].astype(object)}) if has_typed_levels(source, target) else source


def label_objects(source: Source, target: str) -> dict[str, Any]:
    """A pandas target's labels that reach the service as text, such as intervals and periods, by that text's key."""
    if not is_pandas(source) or list(source.columns).count(target) != 1 or source[target].dtype.kind in "biuf":
        return {}
    labels = [label for label in source[target].dropna().drop_duplicates() if not isinstance(label, str | int | float)]
    return dict(zip(map(cased_key, series_of(labels)), labels, strict=True))


def with_label_objects(answers: Frame, objects: Mapping[str, Any]) -> Frame:
    """A pandas frame of predictions, with each class as the object that it was in training."""
    if not objects or not is_pandas(answers):
        return answers

    def given(label: Label) -> Any:
        return objects.get(cased_key(label), label)

    answers["prediction"] = answers["prediction"].map(given)
    if "set" in answers:
        answers["set"] = answers["set"].map(lambda labels: list(map(given, labels)))
    return answers


@contextmanager
def as_file(source: Source) -> Iterator[IO[bytes]]:
    """A file that can be read again if a call is repeated. Frames go as Parquet, which keeps their types."""
    if isinstance(source, str | os.PathLike):
        with Path(source).expanduser().open("rb") as file:
            yield file if file.seekable() else io.BytesIO(file.read())
    elif isinstance(source, bytes):
        yield io.BytesIO(source)
    else:
        parquet = io.BytesIO()
        _as_polars(source).write_parquet(parquet, compression="lz4")
        yield parquet


def _as_polars(source: Source) -> pl.DataFrame:
    if isinstance(source, pl.DataFrame | pl.LazyFrame) or is_pandas(source):
        return frame_from(source)
    raise InputError(f"Expected a path, bytes, or a polars or pandas frame, but got {type(source).__name__}.")


def in_library(frame: pl.DataFrame, library: Library, index: Any = None) -> Frame:
    if library == "polars":
        return frame
    import pandas

    # `to_pandas` would need pyarrow.
    columns = {each.name: each.to_list() if each.dtype.is_nested() else each.to_numpy() for each in frame}
    return pandas.DataFrame(columns, index=index if index is not None and len(index) == len(frame) else None)


def prediction_frame(
    predictions: Sequence[Label], classes: Sequence[Label] | None, probabilities: Any | None
) -> pl.DataFrame:
    """`prediction` and, for each class, `probability_CLASS`."""
    names = ["prediction", *(f"probability_{label}" for label in classes or ())]
    columns = [] if probabilities is None else pl.DataFrame(probabilities, orient="row").get_columns()
    return frame_of(names, [series_of(predictions), *columns])
