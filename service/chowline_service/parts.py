"""Predicts a long Parquet or plain CSV file a part at a time, so that memory does not grow with its length.

Each part is a small file of its own, which takes the usual path. If a part might be read otherwise than it would be
within the whole, nothing is answered here.
"""

import io
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from chowline.errors import InputError, LimitError

PART_BYTES = 8 * 2**20
LONG_BYTES = 4 * PART_BYTES  # a shorter file is read whole
PART_CELLS = 2_000_000
MOST_WARNINGS = 50
BY_ROW = ("predictions", "probabilities", "intervals", "sets", "contributions", "baseline")

_PLAIN_HEADER = re.compile(rb"[^{\[;\t|\x00-\x08\r]*,[^;\t|\x00-\x08\r]*\r?\n")
_QUOTED_COMMA_NUMBER = re.compile(rb'"[^",\n]*\d,\d')  # its decimal mark may show only elsewhere in the file

# A small file, and how many rows it must prove to have. The last part may end in blank lines or a total.
Part = tuple[bytes, int | None]


class NotInPartsError(Exception):
    """The file must be read whole."""


def answer_in_parts(respond: Callable[[bytes], bytes], body: Path, answer: Path, most_rows: int) -> None:
    rest: dict[str, Any] = {}
    done, warnings = 0, []
    lists: dict[str, Path] = {}
    for content, expected in _parts(body):
        try:
            part = orjson.loads(respond(content))
        except InputError as error:
            raise type(error)(f"Counting from row {done:,}: {error}" if done else str(error)) from error
        if expected not in (None, rows := len(part["predictions"])):
            raise NotInPartsError
        if done + rows > most_rows:
            raise LimitError(f"The table has {done + rows:,} rows or more; the limit is {most_rows:,} rows.")
        for key in BY_ROW:
            if part.get(key) is not None:
                with lists.setdefault(key, answer.with_name(key)).open("ab" if done else "wb") as file:
                    file.write(b"," * bool(done) + orjson.dumps(part.pop(key))[1:-1])
        warnings += [f"In the {rows:,} rows from row {done:,}: {warning}" for warning in part["warnings"]]
        done, rest = done + rows, part

    with answer.open("wb") as whole:
        whole.write(b"{")
        for key, path in lists.items():
            whole.write(b'"%b":[' % key.encode())
            with path.open("rb") as file:
                shutil.copyfileobj(file, whole)
            path.unlink()
            whole.write(b"],")
        whole.write(orjson.dumps(rest | {"warnings": warnings[:MOST_WARNINGS]})[1:])


def _parts(body: Path) -> Iterator[Part]:
    with body.open("rb") as file:
        first_line = file.readline(PART_BYTES)
        if first_line.startswith(b"PAR1"):
            yield from _parquet_parts(body)
        elif _PLAIN_HEADER.fullmatch(first_line):
            yield from _csv_parts(first_line, file)
        else:
            raise NotInPartsError


def _csv_parts(header: bytes, file: io.BufferedReader) -> Iterator[Part]:
    pending = file.read(PART_BYTES)
    while pending:
        following = file.read(PART_BYTES)
        ends = _record_ends(pending)
        if not len(ends):
            raise NotInPartsError
        cut = int(ends[-1]) + 1 if len(following) == PART_BYTES else None
        content = header + (pending[:cut] if cut else pending + following)
        if _QUOTED_COMMA_NUMBER.search(content) or not _is_utf8(content):
            raise NotInPartsError
        yield content, len(ends) if cut else None
        pending = pending[cut:] + following if cut else b""


def _record_ends(text: bytes) -> np.ndarray:
    """The line breaks that are outside quotes."""
    codes = np.frombuffer(text, np.uint8)
    breaks, quotes = np.flatnonzero(codes == ord("\n")), np.flatnonzero(codes == ord('"'))
    return np.asarray(breaks[np.searchsorted(quotes, breaks) % 2 == 0])


def _is_utf8(text: bytes) -> bool:
    try:
        text.decode()
    except UnicodeDecodeError:
        return False
    return True


def _parquet_parts(body: Path) -> Iterator[Part]:
    import pyarrow as pa  # slow to import, and only a helper needs it
    import pyarrow.parquet as pq

    try:
        schema = pq.read_metadata(body).schema
        texts = [at for at in range(len(schema)) if schema.column(at).physical_type == "BYTE_ARRAY"]
        # As a dictionary, a repeated text stays one until the part's reader has measured it.
        file = pq.ParquetFile(body, read_dictionary=texts, buffer_size=2**16, pre_buffer=False)
        width = sum(chunk.num_values for chunk in map(file.metadata.row_group(0).column, range(len(schema))))
        rows = max(1, PART_CELLS * file.metadata.row_group(0).num_rows // max(width, 1))
        for group in range(file.num_row_groups):
            for batch in file.iter_batches(rows, [group]):
                part = pa.BufferOutputStream()
                with pa.ipc.new_stream(part, batch.schema) as writer:
                    writer.write_batch(batch)
                yield part.getvalue().to_pybytes(), len(batch)
    except (pa.ArrowException, OSError) as error:
        raise NotInPartsError from error
