"""Errors that a user can act on. The message names the cause and the cure."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager


class Problem(Exception):
    """Base of every error that is shown to a user, with the HTTP status that it maps to."""

    status = 500


class Unauthorized(Problem):
    status = 401


class Forbidden(Problem):
    status = 403


class NotFound(Problem):
    status = 404


class Conflict(Problem):
    status = 409


class Refused(Conflict):
    """A conflict with a one-word `reason`, by which a page or a program can tell it from others."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class TooLarge(Problem):
    status = 413


class Invalid(Problem):
    status = 422


class Unverified(Invalid):
    """An audit's evidence, or an export that it should cover, does not hold up."""


class TooFrequent(Problem):
    status = 429

    def __init__(self, message: str, *, retry_after: int) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Unavailable(Problem):
    status = 503


class StorageFull(Problem):
    status = 507


@contextmanager
def on_disk() -> Iterator[None]:
    """Report a lack of room for temporary files as such."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise StorageFull(
                "The server's disk is full. Free some space, and try again."
            ) from error
        raise
