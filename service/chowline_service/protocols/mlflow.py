"""The bodies that MLflow's scoring server takes."""

import codecs
from typing import Any

from chowline.core.phrases import quote_some
from chowline.encoding.rows.base import Rows
from chowline.encoding.rows.inputs import from_columns, from_file, from_lists, from_records
from chowline.errors import InputError
from chowline.tables.json_table import check_json_size, parse_json
from chowline.tables.limits import check_shape
from chowline_schemas.tables import ColumnInfo, TableLimits
from chowline_service.served import Served

FORMS = ("dataframe_split", "dataframe_records", "instances", "inputs")


def respond(served: Served, body: bytes) -> bytes:
    text = body.removeprefix(codecs.BOM_UTF8)
    if text[:100].lstrip().startswith(b"{"):
        check_json_size(text, served.limits)
        rows = _from_json(parse_json(text), served.record.columns, served.limits)
        check_shape(len(rows), rows.width, served.limits)
    else:
        rows = from_file(body, served.limits)
    return served.tally.count(served.model.predict(rows)).to_json()


def _from_json(document: dict[str, Any], columns: list[ColumnInfo], limits: TableLimits) -> Rows:
    forms = [form for form in FORMS if form in document]
    if len(forms) != 1:
        raise InputError(f"The body must have exactly one of {quote_some(FORMS)}.")
    form, content = forms[0], document[forms[0]]
    if form == "dataframe_split":
        if not isinstance(content, dict) or not isinstance(content.get("data"), list):
            raise InputError("`dataframe_split` must be an object with a list of rows in `data`, and their `columns`.")
        return from_lists(content["data"], content.get("columns"))
    if form == "dataframe_records":
        if not isinstance(content, list):
            raise InputError("`dataframe_records` must be a list of objects, one a row.")
        return from_records(content, limits)
    return _from_tensors(form, content, columns, limits)


def _from_tensors(form: str, content: Any, columns: list[ColumnInfo], limits: TableLimits) -> Rows:
    if isinstance(content, dict):
        by_column = all(isinstance(cells, list) for cells in content.values())
        return from_columns(content) if by_column else from_records([content])
    if not isinstance(content, list):
        raise InputError(f"`{form}` must be a list of rows, or an object that holds a list for each column.")
    if not content or isinstance(content[0], dict):
        return from_records(content, limits)
    if len(columns) == 1 and not (isinstance(content[0], list) and len(content[0]) == 1):
        return from_columns({columns[0].name: content})  # each item is the one cell of a row
    return from_lists(content)
