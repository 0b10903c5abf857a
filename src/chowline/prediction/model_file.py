"""A model's file: a zip of versioned JSON and plain arrays, which can hold no code."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from chowline.errors import InputError

FORMAT_VERSION = 3
_INDEX = "model.json"

Arrays = dict[str, NDArray[Any]]


def write_archive(target: Path | str | IO[bytes], index: dict[str, Any], arrays: Arrays) -> None:
    with zipfile.ZipFile(target, "w") as archive:
        # A bare `ZipInfo` has a fixed date, so that the same model is the same bytes.
        text = json.dumps({"format": FORMAT_VERSION, **index})
        archive.writestr(zipfile.ZipInfo(_INDEX), text, zipfile.ZIP_DEFLATED, compresslevel=1)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


@contextmanager
def reading_archive(source: Path | str | bytes) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """The index and the arrays. A fault in making sense of them is reported as damage, too."""
    try:
        with zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source) as archive:
            index = json.loads(archive.read(_INDEX))
            if index["format"] > FORMAT_VERSION:
                raise InputError(f"The model file has format {index['format']}, which needs a newer Chowline.")
            arrays = {
                name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
                for name in archive.namelist()
                if name.endswith(".npy")
            }
        yield index, arrays
    except InputError:
        raise
    except (AttributeError, EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError("The file is not a Chowline model, or it is damaged.") from error
