import pytest

from chowline_schemas.jobs import JobSpec
from chowline_schemas.settings import Settings
from chowline_schemas.summary import ModelSummary
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.models import MODEL_FILE, REPORT_FILE

SUMMARY = ModelSummary(
    target="y",
    task="regression",
    hypothesis="linear",
    loss="squared",
    predicts="mean",
    choice="",
    classes=None,
    columns=[],
    rows=3,
    flagged=0,
    reasons={},
    corrupted_share=0,
    metrics=None,
    rounds=[],
    warnings=[],
)


@pytest.fixture
def catalog(tmp_path):
    return Catalog(Settings(data_dir=tmp_path / "data", store_url=None))


@pytest.fixture
def new_job(catalog):
    return lambda: catalog.jobs.add(JobSpec(dataset_id="ds_1", target="y", name="shared"))


@pytest.fixture
def new_draft(catalog, tmp_path):
    """Begins a try at a job, and stores its model as a work horse would. Returns the model's id."""
    for file in (MODEL_FILE, REPORT_FILE):
        (tmp_path / file).write_bytes(b"content")

    def draft(job):
        model_id = catalog.jobs.begin_attempt(job.id)
        catalog.drafts.write(model_id, job.id, job.by, job.spec, SUMMARY, tmp_path)
        return model_id

    return draft
