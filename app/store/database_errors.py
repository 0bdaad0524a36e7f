"""Turn the database's own troubles into errors that an admin can act on."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy.exc import DatabaseError, OperationalError

from app.errors import Problem, StorageFull, Unavailable

POSTGRES_DISK_FULL = "53100"


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        if type(error) not in (DatabaseError, OperationalError):
            raise
        raise _problem(error.orig) from error


def _problem(cause: Any) -> Problem:
    if (
        getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        or getattr(cause, "sqlstate", None) == POSTGRES_DISK_FULL
    ):
        return StorageFull("The database's disk is full. Free some space there, and try again.")
    return Unavailable(f"The database failed: {cause}. Check it and its disk, and try again.")
