"""A new model beside the version that its name serves: what it takes over, and whether it may serve in its place."""

from contextlib import suppress
from dataclasses import dataclass

from chowline.core.phrases import quote_some
from chowline.encoding.plan import plan_training
from chowline.errors import InputError
from chowline.model import Model
from chowline.tables.table import Table
from chowline_schemas.jobs import JobSpec
from chowline_schemas.models import Gate
from chowline_workers.errors import ConflictError, NotFoundError
from chowline_workers.storage.catalog import Catalog


@dataclass(frozen=True)
class Incumbent:
    version: int
    model: Model


def with_test_table(catalog: Catalog, spec: JobSpec) -> JobSpec:
    """The spec with its name's test table, if it gives none. A table that cannot serve as one is refused."""
    test_id = spec.test_dataset_id or (catalog.test_table_of(spec.name) if spec.name else None)
    if test_id is None:
        return spec
    subject = f"The test table `{test_id}`" + ("" if spec.test_dataset_id else f", which `{spec.name}` remembers,")
    training = catalog.datasets.records.get(spec.dataset_id)
    if test_id in (training.id, *training.made_from):
        raise InputError(f"{subject} must never be learned from. Give another `test_dataset_id`.")
    present = {column.name for column in catalog.datasets.records.get(test_id).columns}
    features = plan_training(training, spec).features
    if missing := [name for name in (spec.target, *(column.name for column in features)) if name not in present]:
        raise InputError(f"{subject} lacks {quote_some(missing)}. Give another `test_dataset_id`, or use `ignore`.")
    return spec.model_copy(update={"test_dataset_id": test_id})


def find_incumbent(catalog: Catalog, name: str | None) -> Incumbent | None:
    if name is not None:
        with suppress(NotFoundError, ConflictError):
            record = catalog.models.resolve(name)
            return Incumbent(record.version, catalog.models.load(record))
    return None


def inherit_threshold(model: Model, incumbent: Incumbent | None) -> Model:
    """Or a retrain would silently undo it. A job that names another `positive_class` starts afresh."""
    if incumbent is None:
        return model
    old, new = incumbent.model.summary, model.summary
    if new.positive_class is not None and new.positive_place != old.positive_place:
        return model
    same_question = (old.target, old.classes) == (new.target, new.classes)
    return model.with_threshold(old.threshold, old.positive_class) if same_question else model


def judge(model: Model, incumbent: Incumbent | None, test_id: str, test: Table) -> tuple[Model, Gate]:
    """The model with its test figures, and the verdict."""
    try:
        model = model.with_test(model.evaluate(test))
    except InputError as error:
        raise InputError(f"The model cannot be scored on the test table `{test_id}`: {error}") from error
    gate = Gate(test_dataset_id=test_id, compared_with=None, passed=True, reason="No other version was serving.")
    if incumbent is None:
        return model, gate
    try:
        paired = model.compare(incumbent.model, test)
    except InputError as error:
        return model, gate.model_copy(update={"reason": f"Version {incumbent.version} cannot be compared: {error}"})
    passed = paired.verdict != "worse"
    reason = f"Against version {incumbent.version}: {paired.text}" + ("" if passed else " Pin it to serve it anyway.")
    return model, Gate(test_dataset_id=test_id, compared_with=incumbent.version, passed=passed, reason=reason)
