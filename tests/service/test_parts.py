"""A file that is predicted in parts gets the answer that it would get whole."""

import io
import re

import orjson
import polars as pl
import pytest

from chowline.encoding.rows.inputs import from_body
from chowline.errors import InputError, LimitError
from chowline.model import Model
from chowline_service import parts
from tests.harness import small_table

CSV = small_table(500).replace("green", '"gr""een,\nor so"').encode()


def as_parquet(csv):
    file = io.BytesIO()
    pl.read_csv(csv).write_parquet(file, row_group_size=200)
    return file.getvalue()


@pytest.fixture(scope="module")
def respond(service, model_id):
    model = Model.load(service.http.get(f"/models/{model_id}/file").content)
    return lambda body: model.predict(from_body(body), explain=True).to_json()


@pytest.fixture
def in_parts(respond, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", 1000)
    monkeypatch.setattr(parts, "PART_CELLS", 300)

    def answer(content, most_rows=1000):
        (tmp_path / "body").write_bytes(content)
        parts.answer_in_parts(respond, tmp_path / "body", tmp_path / "answer", most_rows)
        return orjson.loads((tmp_path / "answer").read_bytes())

    return answer


@pytest.mark.parametrize(
    "content",
    [CSV, CSV.rstrip(), CSV.replace(b"\n", b"\r\n") + b"\r\n", as_parquet(CSV)],
    ids=["CSV", "no last break", "Windows", "Parquet"],
)
def test_the_answer_is_the_same(respond, in_parts, content):
    answer, whole = in_parts(content), orjson.loads(respond(content))
    assert answer.keys() == whole.keys()
    assert answer["predictions"] == whole["predictions"]
    assert answer["probabilities"] == [pytest.approx(row, abs=1e-6) for row in whole["probabilities"]]
    assert answer["contributions"] == [pytest.approx(row, abs=1e-5) for row in whole["contributions"]]


@pytest.mark.parametrize(
    "content",
    [
        b"Sales, by colour\n" + CSV,
        CSV.replace(b"no\n", b"no\n\n", 1),
        CSV + b'"1,5",0,red,no\n',
        CSV + b"1,0,\xe9,no\n",
    ],
    ids=["title", "blank line", "decimal comma", "Latin-1"],
)
def test_a_file_whose_parts_could_be_misread_is_not_split(in_parts, content):
    with pytest.raises(parts.NotInPartsError):
        in_parts(content)


def test_a_bad_cell_and_the_limit_count_rows_from_the_start(in_parts):
    with pytest.raises(InputError, match=r"Counting from row (\d+): Row (\d+)") as caught:
        in_parts(CSV + b"abc,0,red,no\n1,0,red,no\n")
    assert sum(map(int, re.findall(r"ow (\d+)", str(caught.value)))) == 500
    with pytest.raises(LimitError, match="499 rows"):
        in_parts(CSV, most_rows=499)
