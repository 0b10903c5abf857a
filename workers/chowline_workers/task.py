"""The training task, as it runs in a work horse. Importing this loads all that a fit needs."""

import importlib
from multiprocessing.connection import Connection

from threadpoolctl import ThreadpoolController

from chowline.core.problem import Progress as ProgressCallback
from chowline.errors import ChowlineError
from chowline.reporting.report_file import save_report
from chowline.tables.table import Table
from chowline.training import train
from chowline_workers.errors import DISK_FULL, UnavailableError, is_disk_full, trace_without_message
from chowline_workers.horse import Assignment, Finished, Progress
from chowline_workers.storage.models import MODEL_FILE, REPORT_FILE

# The library imports these when it first needs them, which here would be once a job.
for _module in ("chowline.chow", "chowline.learning.robust", "chowline.learning.textbook", "sklearn.tree", "xgboost"):
    importlib.import_module(_module)

_pools = ThreadpoolController().select(user_api="openmp")  # the learner keeps BLAS to one thread
_most_threads = max((pool["num_threads"] for pool in _pools.info()), default=1)  # honours OMP_NUM_THREADS


def serve(pipe: Connection) -> None:
    """Wait for one assignment, do it, and say how it went."""
    assignment: Assignment = pipe.recv()

    def use_threads(threads: int) -> None:
        _pools.limit(limits=assignment.catalog.settings.threads or min(threads, _most_threads))

    def report(share: float, step: str) -> None:
        pipe.send(Progress(float(share), step))
        while pipe.poll():
            use_threads(pipe.recv())

    use_threads(assignment.threads)
    try:
        _train(assignment, report)
    except UnavailableError:
        return  # with no result, the job is tried again
    except ChowlineError as error:
        pipe.send(Finished(str(error)))
    except MemoryError:
        pipe.send(Finished("The job ran out of memory. Try fewer rows or columns, or a worker with more memory."))
    except Exception as error:
        words = f"Training failed on a fault in Chowline ({type(error).__name__}: {error}). Please report it."
        pipe.send(Finished(DISK_FULL if is_disk_full(error) else words, trace_without_message(error)))
    else:
        pipe.send(Finished())


def _train(assignment: Assignment, report: ProgressCallback) -> None:
    catalog, job, workspace = assignment.catalog, assignment.job, assignment.workspace
    table = Table.load(catalog.datasets.table_file(job.spec.dataset_id, workspace))
    trained = train(table, job.spec, report)
    trained.model.save(workspace / MODEL_FILE)
    save_report(trained.report, workspace / REPORT_FILE)
    catalog.models.draft(assignment.model_id, job.id, job.spec, trained.model.summary, workspace)
