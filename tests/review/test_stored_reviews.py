"""Reviews in the store that 0.1.0 wrote. Its name `linear` has two versions, and one decision made between them."""

import json
import shutil
from pathlib import Path

import pytest

from chowline.reporting.cleaned_table import cleaned_table
from chowline.reporting.report_file import report_page, scan_report
from chowline.tables.sheet import Sheet
from chowline.tables.table import Table
from chowline_schemas.review import ReviewChange
from chowline_schemas.settings import Settings
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.checking import check_store
from chowline_workers.storage.ids import new_id
from chowline_workers.storage.jobs import Outcome
from chowline_workers.storage.models import REPORT_FILE

STORED = Path(__file__).parents[1] / "service/stored/0.1.0/store"


@pytest.fixture
def catalog(tmp_path):
    shutil.copytree(STORED, tmp_path / "store")
    return Catalog(Settings(data_dir=tmp_path))


def drop(*rows, **more):
    return ReviewChange(decisions=[{"row": row, "action": "drop"} for row in rows], **more)


def actions(catalog, model):
    return {each.row: each.action for each in catalog.reviews.of(model).standing}


def on_reversed_table(catalog, model, tmp_path):
    table = Table.load(catalog.datasets.table_file(model.spec.dataset_id))
    Table.of(Sheet(table.frame().reverse())).save(saved := tmp_path / "reversed.parquet")
    spec = model.spec.model_copy(update={"dataset_id": catalog.datasets.add(table.info, saved).id})
    return model.model_copy(update={"spec": spec})


def test_the_reviews_of_all_versions_become_the_names(catalog, tmp_path):
    second, first = catalog.reviews.versions("linear")
    for count, (model, change) in enumerate([(second, drop(1, 2)), (first, drop(3, undo=[2])), (second, drop(4))], 1):
        content = json.dumps({"format": 1, "record": change.model_dump(exclude={"overwrite"})})
        catalog.store.write(f"reviews/{model.id}/{count:09d}-{new_id('change')}.json", content.encode())
    later = on_reversed_table(catalog, second, tmp_path)
    for job_id in catalog.jobs.open_ids():
        catalog.jobs.end(job_id, Outcome(status="cancelled"))
    catalog.delete_dataset(first.spec.dataset_id)
    catalog.models.unpin("linear")
    catalog.delete_model(first.id)
    expected = {0: "relabel", 1: "drop", 3: "drop", 4: "drop"}
    assert actions(catalog, second) == expected
    assert actions(catalog, later) == {second.rows - 1 - row: action for row, action in expected.items()}


def test_an_earlier_report_has_its_reasons_a_queue_and_a_cleaned_table(catalog):
    models = catalog.models.page(100, 0).items
    assert any(model.flagged for model in models)
    for model in models:
        report = catalog.models.file(model.id, REPORT_FILE)
        for kind, rows in model.reasons.items():
            assert report_page(report, kind=kind, limit=1).total == rows
        table = Table.load(catalog.datasets.table_file(model.spec.dataset_id))
        assert cleaned_table(table, scan_report(report).collect(), model.spec).height == model.rows - model.flagged
        assert [item.review_rank for item in report_page(report, order="review", limit=3).items] == [0, 1, 2]


def test_a_decision_rereads_no_earlier_one_and_replicas_see_it(catalog, monkeypatch):
    model, replica = catalog.models.resolve("linear"), Catalog(catalog.settings)
    for row in range(1, 30):
        catalog.reviews.add(model.name, model.spec, drop(row))
    assert len(actions(replica, model)) == len(actions(catalog, model)) == 30

    read, read_all = [], catalog.store.read_all
    monkeypatch.setattr(catalog.store, "read_all", lambda keys: read_all([read.append(key) or key for key in keys]))
    replica.reviews.add(model.name, model.spec, drop(30))
    catalog.reviews.add(model.name, model.spec, drop(31))
    assert len(actions(catalog, model)) == 32
    assert sum("/entries/" in key for key in read) == 2


@pytest.mark.parametrize("damage", [lambda file: file.write_text("{"), Path.unlink], ids=["garbled", "missing"])
@pytest.mark.parametrize(("pattern", "left"), [("entries/000000002.json", [0, 1, 3]), ("origins/*", [])])
def test_a_damaged_file_costs_only_its_own_decisions_and_is_named_until_restored(
    catalog, tmp_path, damage, pattern, left
):
    model = catalog.models.resolve("linear")
    for row in (1, 2, 3):
        catalog.reviews.add(model.name, model.spec, drop(row))
    (file,) = tmp_path.glob(f"store/reviews/*/{pattern}")
    content, key = file.read_bytes(), file.relative_to(tmp_path / "store").as_posix()
    damage(file)
    again = Catalog(catalog.settings)
    assert list(actions(again, model)) == left
    assert again.reviews.of(model).damaged == [fault.key for fault in check_store(again)] == [key]
    assert "1 file damaged or missing" in again.reviews.for_job(model.spec)[1][0]

    again.reviews.add(model.name, model.spec, drop(4))
    file.write_bytes(content)
    assert (list(actions(again, model)), again.reviews.of(model).damaged) == ([0, 1, 2, 3, 4], [])
