"""Streams one field out of a multipart form. Starlette's own parser would first copy it to the system's /tmp."""

from collections.abc import AsyncIterator

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from chowline.errors import InputError


class _FileField:
    def __init__(self, boundary: bytes) -> None:
        self.found = self.ended = False
        self._inside = False
        self._name, self._value = b"", b""
        self._data: list[bytes] = []
        self._parser = MultipartParser(
            boundary,
            {
                "on_header_field": self._on_name,
                "on_header_value": self._on_value,
                "on_header_end": self._on_header,
                "on_part_data": self._on_data,
                "on_part_end": self._on_part_end,
            },
        )

    def feed(self, chunk: bytes) -> list[bytes]:
        self._data = []
        self._parser.write(chunk)
        return self._data

    def _on_name(self, data: bytes, start: int, end: int) -> None:
        self._name += data[start:end]

    def _on_value(self, data: bytes, start: int, end: int) -> None:
        self._value += data[start:end]

    def _on_header(self) -> None:
        if (
            self._name.lower() == b"content-disposition"
            and parse_options_header(self._value)[1].get(b"name") == b"file"
        ):
            if self.found:
                raise InputError("The form has more than one field `file`. Send one table at a time.")
            self.found = self._inside = True
        self._name, self._value = b"", b""

    def _on_data(self, data: bytes, start: int, end: int) -> None:
        if self._inside:
            self._data.append(data[start:end])

    def _on_part_end(self) -> None:
        self.ended = self.ended or self._inside
        self._inside = False


async def file_field(body: AsyncIterator[bytes], content_type: str) -> AsyncIterator[bytes]:
    if not (boundary := parse_options_header(content_type)[1].get(b"boundary")):
        raise InputError("The multipart form's `Content-Type` names no boundary.")
    try:
        field = _FileField(boundary)
        async for chunk in body:
            for data in field.feed(chunk):
                yield data
    except FormParserError as error:
        raise InputError(f"The multipart form is malformed: {error}") from error
    if not field.found:
        raise InputError("The form has no field `file`. Send the table as `-F file=@table.csv`, or as the whole body.")
    if not field.ended:
        raise InputError("The multipart form was cut off inside its field `file`.")
