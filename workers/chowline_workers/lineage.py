"""Whether a retrain of an older version leaves out a table that its name has taken since."""

from chowline_schemas.jobs import JobSpec
from chowline_workers.storage.catalog import Catalog


def left_behind(catalog: Catalog, spec: JobSpec, open_jobs: bool = False) -> str | None:
    """In words. A retrain that replaces its version's table was told which rows to learn from, and leaves none out."""
    models, ids = catalog.models.outlines, catalog.models.ids(spec.name) if spec.name else []
    if spec.retrain_of not in ids or spec.retrain_of is None:
        return None
    versions = models.find_all([spec.retrain_of, ids[-1]])
    parts = {spec.dataset_id, *catalog.datasets.require(spec.dataset_id).made_from}
    if (base := versions.get(spec.retrain_of)) is None or base.spec.dataset_id not in parts:
        return None
    lacking = f"another table, which this retrain of version {base.version} leaves out."
    for job in catalog.jobs.outlines.find_all(catalog.jobs.open_ids() if open_jobs else ()).values():
        if isinstance(job.spec, JobSpec) and job.name == spec.name and job.spec.dataset_id not in parts:
            return f"A newer version is being trained on {lacking}"
    if (newest := versions.get(ids[-1])) and newest.spec.dataset_id not in parts:
        return f"Version {newest.version} was trained on {lacking}"
    return None
