"""`text_model` in the library and on the command line, with the real encoder."""

import io
import pickle
import shutil
import subprocess

import numpy as np
import polars as pl
import pytest

from chowline import RobustClassifier, RobustRegressor, TrainingSpec, load_model, read_table, train
from chowline.encoding.meaning import cache, files, text_model
from chowline.encoding.meaning.runner import Runner
from chowline.errors import InputError
from chowline.estimators import TrainingWarning
from chowline.learning import long_tables
from chowline.onnx.export import to_onnx
from tests.harness import CHOWLINE, environment
from tests.meaning.notes import ENCODER, NEW, notes


def trained(frame=None, progress=lambda share, step: None, **settings):
    table = read_table((notes() if frame is None else frame).write_csv().encode())
    return train(table, TrainingSpec(**{"target": "label", "text_model": ENCODER, **settings}), progress)


def saved(model):
    model.save(file := io.BytesIO())
    return file.getvalue()


@pytest.fixture(scope="module")
def model():
    return trained().model


@pytest.fixture
def computed(monkeypatch):
    """The texts that the encoder is run on."""
    texts, run = [], Runner.vectors
    monkeypatch.setattr(Runner, "vectors", lambda self, given: (texts.extend(given), run(self, given))[1])
    return texts


@pytest.fixture
def folder(tmp_path):
    source, copy = files.fetch(ENCODER), tmp_path / "encoder"
    copy.mkdir()
    (copy / "model.onnx").symlink_to(source.graph)
    shutil.copy(source.folder / files.TOKENIZER, copy)
    return copy


def test_words_that_training_never_saw_are_understood(model):
    assert model.predict(NEW).predictions.tolist() == NEW["label"].to_list()
    assert trained(text_model=None).model.predict(NEW).predictions.tolist() != NEW["label"].to_list()


@pytest.mark.parametrize("hypothesis", ["auto", "trees"])
def test_a_row_has_one_answer_alone_in_a_batch_and_from_a_file(hypothesis):
    model = trained(hypothesis=hypothesis).model
    odd = [None, "", " ", "🦓", "zebra " * 5000, "\ud800 dog", 7, ["dog", "cat"]]
    rows = [*NEW.to_dicts(), *notes().head(40).to_dicts(), *({"note": each, "size": 1} for each in odd)]
    together = model.predict(rows).probabilities
    cache.VECTORS.clear()
    alone = [load_model(saved(model)).predict([row]).probabilities[0] for row in rows]
    np.testing.assert_allclose(alone, together, rtol=0, atol=1e-12)


def test_the_meaning_is_explained_as_part_of_its_column(model):
    parts, chance = model.explain(NEW), model.predict(NEW).probabilities.max(axis=1)
    assert set(parts.columns) == {"note", "size", "baseline"}
    np.testing.assert_allclose(parts.sum_horizontal(), np.log(chance / (1 - chance)), atol=1e-3)
    assert (parts["note"] > parts["size"].abs()).all()
    assert next(iter(model.insights.importance)) == "note"


def test_screening_judges_labels_by_meaning(model):
    wrong = NEW.head(1).with_columns(label=pl.lit("vehicle"))
    screening = model.screen(pl.concat([wrong, NEW, notes()]))
    assert screening.flagged == 1
    assert [finding.kind for finding in screening.findings] == ["wrong_label"]
    assert not screening.drift
    assert model.screen(NEW.drop("note")).refused == ["note"]


def test_vectors_are_computed_once_with_progress(computed):
    cache.VECTORS.clear()
    frame, reports = pl.concat([notes(), notes().head(5)]), []
    first = trained(frame, lambda *report: reports.append(report))
    assert sorted(computed) == sorted(notes()["note"])
    assert "Reading `note` for its meaning: 0 of 120 texts" in [step for _, step in reports]

    computed.clear()
    reviewed = trained(frame, decisions=[{"row": row, "action": "trust"} for row in range(30)])
    assert reviewed.model.summary.review.checked == 30
    assert saved(trained(frame).model) == saved(first.model)
    assert not computed
    for _ in range(2):  # nothing is kept of rows that are only predicted
        first.model.predict(NEW)
    assert len(computed) == 2 * len(NEW)


def test_the_cache_keeps_the_last_table_whole_and_bounds_the_rest(monkeypatch):
    monkeypatch.setattr(cache, "MOST_EARLIER_BYTES", 2 * (cache.ENTRY_BYTES + 8))
    held, keys = cache.VectorCache(), [cache.key_of("", str(at)) for at in range(10)]
    for part in (keys[:5], keys[5:]):
        held.put(part, np.ones((5, 4), np.float16))
        held.next_table()
    assert [held.get(key) is not None for key in keys] == [False] * 3 + [True] * 7


def test_rows_beyond_the_sample_of_a_long_table_are_judged_by_meaning(monkeypatch, computed):
    monkeypatch.setattr(long_tables, "MOST_LEARNED_ROWS", 90)
    cache.VECTORS.clear()
    assert any("sample of" in each for each in trained().model.summary.warnings)
    assert sorted(computed) == sorted(notes()["note"])


def test_an_estimator_takes_a_folder_and_several_texts(folder):
    frame = notes().with_columns(other=pl.col("note").reverse())
    estimator = RobustRegressor(text_model=folder, hypothesis="linear")
    estimator.fit(frame.drop("label"), (frame["label"] == "animal").cast(float))
    new = NEW.drop("label").with_columns(other=pl.lit(None))
    assert (pickle.loads(pickle.dumps(estimator)).predict(new) > 0.5).tolist() == [True, False] * 3
    assert len(estimator.coef_) == len(estimator.encoded_names_)
    assert estimator.model_.text_model.name == str(folder)


def test_a_table_with_no_text_says_so_and_fetches_nothing():
    with pytest.warns(TrainingWarning) as warned:
        fitted = RobustClassifier(text_model="no such thing").fit(notes()[["size"]], notes()["size"] > 0)
    assert any("`text_model` was not used" in str(each.message) for each in warned)
    assert fitted.model_.text_model is None


def test_a_file_runs_only_the_encoder_that_it_was_trained_with(folder, monkeypatch):
    model = trained(text_model=folder, hypothesis="linear").model
    file, expected = saved(model), model.predict(NEW).probabilities
    monkeypatch.setattr(text_model, "_runners", {})  # as in a new process

    moved = folder.rename(folder.with_name("moved"))
    assert load_model(file).findings() == model.findings()
    with pytest.raises(InputError, match="not on this machine"):
        load_model(file).predict(NEW)

    shutil.copytree(moved, folder, symlinks=True)
    (folder / files.TOKENIZER).write_bytes((moved / files.TOKENIZER).read_bytes() + b" ")
    with pytest.raises(InputError, match="not those that the model was trained with"):
        load_model(file).predict(NEW)
    assert not text_model._runners
    for source in (moved, ENCODER):
        assert (load_model(file, text_model=source).predict(NEW).probabilities == expected).all()


def test_a_command_downloads_only_what_it_is_told_to(tmp_path):
    def chowline(*arguments, **variables):
        command = [CHOWLINE, *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment(**variables), capture_output=True, text=True)

    notes().write_csv(tmp_path / "notes.csv")
    NEW.write_csv(tmp_path / "new.csv")
    assert chowline("train", "notes.csv", "--target", "label", "--text-model", ENCODER).returncode == 0
    empty, predict = tmp_path / "hub", ("predict", "notes.chowline", "new.csv")
    assert "--text-model" in chowline(*predict, HF_HUB_CACHE=empty).stderr
    assert not empty.exists()
    asked = chowline(*predict, "--text-model", ENCODER, HF_HUB_CACHE=empty)
    assert asked.returncode == 0, asked.stderr
    assert pl.read_csv(asked.stdout.encode())["prediction"].equals(NEW["label"])
    assert chowline(*predict, HF_HUB_CACHE=empty).stdout == asked.stdout


def test_what_is_no_encoder_is_refused_in_words(folder, monkeypatch):
    with pytest.raises(InputError, match="neither a folder nor a hub's name"):
        trained(text_model=folder / "absent")
    (folder / "model.onnx").unlink()
    with pytest.raises(InputError, match=r"needs `tokenizer\.json`"):
        trained(text_model=folder)
    (folder / "model.onnx").write_text("not a graph")
    with pytest.raises(InputError, match="cannot be run as a sentence encoder"):
        trained(text_model=folder)
    monkeypatch.setattr(files, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"chowline\[text\]"):
        trained()


def test_the_onnx_export_refuses(model):
    with pytest.raises(InputError, match="`note` is a text column"):
        to_onnx(model)
