import math
import resource
from datetime import UTC, datetime, timedelta

import pytest
from obstore.exceptions import GenericError
from pydantic import BaseModel

from chowline_schemas.tables import TableInfo
from chowline_workers.errors import DamagedError, UnavailableError, is_disk_full
from chowline_workers.presence import share_of_cores
from chowline_workers.storage.jobs import Outcome
from chowline_workers.storage.records import Records
from chowline_workers.storage.sweeper import sweep


class Figure(BaseModel):
    value: float


def files(catalog):
    return {path for path in catalog.settings.data_dir.rglob("*") if path.is_file()}


def test_a_record_from_a_newer_version_is_refused_not_misread(catalog):
    catalog.store.write("figures/x.json", b'{"format": 2, "record": {"value": 1}}')
    with pytest.raises(UnavailableError, match="format 2"):
        Records(catalog.store, "figures", Figure).find("x")


def test_a_record_with_an_infinite_figure_can_be_read_back(catalog):
    assert Records(catalog.store, "figures", Figure).create("x", Figure(value=math.inf)).value == math.inf


def test_a_job_that_does_not_fit_on_the_disk_leaves_nothing(catalog, new_job):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50, before[1]))
    try:
        with pytest.raises(GenericError, check=is_disk_full):
            new_job()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert files(catalog) == set()


def test_the_sweeper_takes_old_litter_and_nothing_else(catalog, new_job, new_draft, tmp_path):
    (tmp_path / "table").write_bytes(b"content")
    catalog.datasets.add(TableInfo(rows=1, columns=[]), tmp_path / "table")
    done, unpublished = new_job(), new_job()
    catalog.jobs.end(done.id, Outcome(status="succeeded", model_id=new_draft(done)))
    catalog.jobs.outcomes.create(unpublished.id, Outcome(status="succeeded", model_id=new_draft(unpublished)))
    for someone_elses in ("staging/notes.txt", "tables/sales.parquet", "reviews/2024/x.json"):
        catalog.store.write(someone_elses, b"")
    (catalog.store.scratch / "notes.txt").touch()
    wanted = files(catalog)

    for key in ("staging/part_#", "open/job_#", "tables/ds_#.parquet", "model-files/mdl_#/x", "reviews/mdl_#/x.json"):
        catalog.store.write(key.replace("#", "0" * 24), b"")
    (catalog.store.scratch / "chowline-upload").mkdir()
    (catalog.store.scratch / "chowline-upload" / "part").touch()
    littered = files(catalog)

    sweep(catalog)
    assert files(catalog) == littered
    sweep(catalog, datetime.now(UTC) + timedelta(days=2))
    assert files(catalog) == wanted


@pytest.mark.parametrize(
    ("workers", "busy", "waiting", "threads"),
    [(4, 1, 0, 8), (4, 1, 1, 4), (4, 1, 50, 2), (1, 1, 50, 8), (32, 32, 0, 1)],
)
def test_jobs_share_eight_cores(workers, busy, waiting, threads):
    assert share_of_cores(8, workers, busy, waiting) == threads


def test_a_changed_digit_is_damage_and_not_another_value(catalog):
    figures = Records(catalog.store, "figures", Figure)
    figures.write("x", Figure(value=0.25))
    catalog.store.write("figures/x.json", catalog.store.read("figures/x.json").replace(b"0.25", b"0.75"))
    with pytest.raises(DamagedError, match="figures/x"):
        figures.find("x")
