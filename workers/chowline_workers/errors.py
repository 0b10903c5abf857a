"""What can go wrong around the store and the queue."""

import errno
import os
import traceback

from chowline.errors import ChowlineError


class UnknownKeyError(ChowlineError):
    """The request has no key, or one that is wrong or revoked."""


class ForbiddenError(ChowlineError):
    """The caller may not do this."""


class NotFoundError(ChowlineError):
    """No dataset, job or model has that id or name."""


class ConflictError(ChowlineError):
    """The request does not fit the present state of things; the message says what to do first."""


class StaleError(ConflictError):
    """What the request would replace has changed since the caller read it."""


class DamagedError(ConflictError):
    """A file in the store is not what was written."""


class QueueFullError(ChowlineError):
    """As many jobs are waiting as the settings allow."""


class UnavailableError(ChowlineError):
    """The store or the queue cannot be used just now."""


class StoreRefusedError(UnavailableError):
    """The store denies access, so that waiting will not help."""


class SetupError(ChowlineError):
    """A command cannot start with these settings."""


DISK_FULL = "The disk is full, so nothing was saved. Free some space, for instance by deleting datasets, and try again."


def is_disk_full(error: BaseException) -> bool:
    # The Rust libraries pass on the system's message, but not its number.
    return not isinstance(error, ChowlineError) and any(
        os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    )


def trace_without_message(error: BaseException) -> str:
    """Where an error arose. Its message is left out, because it may quote a cell."""
    return "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__
