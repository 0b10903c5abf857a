"""What a work horse does: training, or a batch job's work. Importing this loads all that a fit needs."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from multiprocessing.connection import Connection

from polars.exceptions import PanicException

from chowline.core.problem import Progress
from chowline.core.threads import allowed_threads, limit_threads
from chowline.encoding.meaning.cache import VECTORS
from chowline.encoding.plan import column_types
from chowline.errors import ChowlineError
from chowline.learning import learner
from chowline.review.seen_rows import brief
from chowline.review.standing import Standing
from chowline.tables.table import Table
from chowline.training import train_with_report_at
from chowline_workers import gate
from chowline_workers.assignment import Advanced, Assignment, BatchAssignment, Finished
from chowline_workers.batch.task import work_on
from chowline_workers.errors import DISK_FULL, is_disk_full, trace_without_message
from chowline_workers.inheritance import inherit_threshold
from chowline_workers.lineage import left_behind
from chowline_workers.patience import patiently
from chowline_workers.stated_rules import check_count, fitting, placed_rules
from chowline_workers.storage.models import MODEL_FILE, REPORT_FILE
from chowline_workers.storage.rulebooks import own_rules, with_added
from chowline_workers.text_models import check_listed

VECTORS_FILE = "vectors"
TESTING = 0.97  # the share of the work that is done by then

learner.preload()  # the library imports these when it first needs them, which here would be once a job

_most_threads = allowed_threads()  # honours OMP_NUM_THREADS; the learner keeps BLAS to one thread


def serve(pipe: Connection) -> None:
    """Wait for one assignment, do it, and say how it went."""
    assignment: Assignment | BatchAssignment = pipe.recv()
    tempfile.tempdir = str(assignment.workspace)

    def use_threads(threads: int) -> None:
        limit_threads(assignment.catalog.settings.threads or min(threads, _most_threads))

    def report(share: float, step: str) -> None:
        pipe.send(Advanced(float(share), step))
        while pipe.poll():
            use_threads(pipe.recv())

    use_threads(assignment.threads)
    try:
        if isinstance(assignment, BatchAssignment):
            work_on(assignment)
        else:
            _fit_and_judge(assignment, report)
    except ChowlineError as error:
        pipe.send(Finished(str(error)))
    except MemoryError:
        pipe.send(Finished("The job ran out of memory. Try fewer rows or columns, or a worker with more memory."))
    except (Exception, PanicException) as error:
        words = f"The job failed on a fault in Chowline ({type(error).__name__}: {error}). Please report it."
        pipe.send(Finished(DISK_FULL if is_disk_full(error) else words, trace_without_message(error)))
    else:
        pipe.send(Finished())


def _fit_and_judge(assignment: Assignment, report: Progress) -> None:
    if not assignment.fitted:
        _train(assignment, report)
    patiently(assignment.job.id, lambda: _judge(assignment, report))


def _train(assignment: Assignment, report: Progress) -> None:
    catalog, workspace = assignment.catalog, assignment.workspace
    job = patiently(assignment.job.id, lambda: catalog.jobs.records.get(assignment.job.id))
    spec, warnings = patiently(job.id, lambda: catalog.reviews.for_job(job.training))
    warnings += filter(None, [patiently(job.id, lambda: left_behind(catalog, job.training))])
    check_listed(spec.text_model, catalog.settings.text_models)  # this worker's list may not be the API's
    table = _table(assignment, spec.dataset_id)
    if job.given_table:
        gate.check_test_rows(table, _table(assignment, job.given_table), spec)
    lines = with_added(patiently(job.id, lambda: catalog.rulebooks.read(job.name)), spec.rules, spec.dataset_id)
    check_count(len(own_rules(lines)))  # other jobs may have added theirs since this one was accepted
    rules, lacking = fitting(placed_rules(lines, Standing.of(spec).findings.values()), column_types(table.info, spec))
    with _kept_vectors(assignment) if spec.text_model else nullcontext():
        model = train_with_report_at(
            workspace / REPORT_FILE, table, spec.model_copy(update={"rules": rules}), report, [*warnings, *lacking]
        )
    model = inherit_threshold(model, spec, patiently(job.id, lambda: catalog.models.serving(job.name)))

    model.save(workspace / MODEL_FILE)
    patiently(job.id, lambda: catalog.reviews.keep(job.training, job.by))
    spec = spec.model_copy(update={"decisions": list(map(brief, spec.decisions)), "rules": own_rules(lines)})
    patiently(job.id, lambda: catalog.drafts.write(assignment.model_id, job.id, job.by, spec, model.summary, workspace))


@contextmanager
def _kept_vectors(assignment: Assignment) -> Iterator[None]:
    """Each job has a process of its own, so the vectors of a table's texts pass between jobs through the store."""
    datasets, job, workspace = assignment.catalog.datasets, assignment.job, assignment.workspace
    for file in patiently(job.id, lambda: datasets.vector_files(job.training.dataset_id, workspace)):
        VECTORS.load(file)
    yield
    if VECTORS.save(workspace / VECTORS_FILE):
        patiently(job.id, lambda: datasets.keep_vectors(job.training.dataset_id, workspace / VECTORS_FILE))


def _judge(assignment: Assignment, report: Progress) -> None:
    catalog, job = assignment.catalog, assignment.job
    contest = catalog.gates.contest(job.name, job.given_table) if job.training.target else None
    if contest and (draft := catalog.drafts.outline(assignment.model_id)):
        report(TESTING, "Scoring on the test table")
        verdict = gate.judge(catalog, draft, contest, partial(_table, assignment), strict=job.given_table is not None)
        catalog.drafts.give_verdict(draft.id, verdict)


def _table(assignment: Assignment, dataset_id: str) -> Table:
    datasets = assignment.catalog.datasets
    return Table.load(patiently(assignment.job.id, lambda: datasets.table_file(dataset_id, assignment.workspace)))
