"""A helper process of the API. Importing this loads what its work needs."""

import errno
import os
import tempfile
from importlib import import_module
from multiprocessing.connection import Connection

from polars.exceptions import PanicException

from chowline.errors import ChowlineError
from chowline_service.quick_start import load_xgboost_alone
from chowline_workers.errors import is_disk_full, trace_without_message

for _module in (
    "chowline_service.tablework",
    "chowline_service.uploads",
    "chowline_service.bulk",
    "chowline.tables.columnar",
):
    import_module(_module)
load_xgboost_alone()


def serve(pipe: Connection) -> None:
    """Answer each call with its result, an error to raise, or the trace of a fault."""
    os.nice(5)
    while True:
        tempfile.tempdir, function, arguments = pipe.recv()
        try:
            pipe.send(("result", function(*arguments)))
        except (ChowlineError, FileNotFoundError, MemoryError) as error:
            pipe.send(("error", error))
        except (Exception, PanicException) as error:
            full = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            pipe.send(("error", full) if is_disk_full(error) else ("fault", trace_without_message(error)))
