"""Connections, and the one place through which every write goes."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

from filelock import FileLock, Timeout
from sqlalchemy import Connection, Executable, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError, DatabaseError, OperationalError
from sqlalchemy.orm import Session as Session

from app.errors import Conflict, Invalid, Problem, StorageFull, Unavailable

POSTGRES_DISK_FULL = "53100"
SERVER_LOCK = int.from_bytes(b"fewlabel")

# A statement that is built once, and its sets of values. It costs far less than an ORM object.
Write: TypeAlias = tuple[Executable, list[dict[str, Any]]]


class Database:
    def __init__(self, url: str) -> None:
        try:
            parsed = make_url(url)
        except ArgumentError as error:
            raise Invalid(f"FEWLABEL_DATABASE_URL is not a database URL: {error}") from error
        self.file: Path | None = None
        if parsed.get_backend_name() == "sqlite" and parsed.database not in (None, "", ":memory:"):
            self.file = Path(str(parsed.database))
            self.engine = create_engine(
                parsed, pool_use_lifo=True, pool_size=16, max_overflow=-1, hide_parameters=True
            )
            event.listen(self.engine, "connect", _configure_sqlite)
        elif parsed.get_backend_name() in ("postgresql", "postgres"):
            try:
                self.engine = create_engine(
                    parsed.set(drivername="postgresql+psycopg"),
                    pool_size=16,
                    max_overflow=32,
                    pool_pre_ping=True,
                    hide_parameters=True,
                )
            except ImportError as error:
                raise Invalid(
                    "PostgreSQL needs fewlabel's `postgres` extra. Install it."
                ) from error
        else:
            raise Invalid("FEWLABEL_DATABASE_URL must be sqlite:///FILE or postgresql://....")
        self._writer = threading.Lock()

    @contextmanager
    def session(self) -> Iterator[Session]:
        """A session for reading. Objects changed in it reach the database only by `commit`."""
        with explained(), Session(self.engine, autoflush=False, expire_on_commit=False) as session:
            yield session

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """For the lookups of every request, which a session would make twice as slow."""
        with explained(), self.engine.connect() as connection:
            yield connection

    def commit(self, session: Session, writes: Iterable[Write] = ()) -> None:
        connection = session.connection()  # Waiting for one must not hold up the other writers.
        with self._writer:
            try:
                for write in writes:
                    connection.execute(*write)
                session.commit()
            except BaseException:
                session.rollback()
                raise

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction that keeps every other writer out. Keep it short."""
        with self.session() as session, self._writer, session.begin():
            yield session

    @contextmanager
    def owned(self) -> Iterator[None]:
        """Be the only server on this database. The claim ends with the process, however it ends."""
        taken = Conflict("Another fewlabel server is using this database. Stop it first.")
        if self.file is None:
            with self.connection() as connection:
                if not connection.scalar(select(func.pg_try_advisory_lock(SERVER_LOCK))):
                    raise taken
                connection.commit()
                try:
                    yield
                finally:
                    with suppress(DatabaseError):  # A lost connection has let go already.
                        connection.scalar(select(func.pg_advisory_unlock(SERVER_LOCK)))
            return
        try:
            lock = FileLock(f"{self.file.resolve()}.lock").acquire(blocking=False)
        except Timeout:
            raise taken from None
        with lock:
            yield

    def close(self) -> None:
        self.engine.dispose()


@contextmanager
def explained() -> Iterator[None]:
    """Turn the database's own troubles into errors that an admin can act on."""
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


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in (
        "synchronous = FULL",  # a commit survives a power loss
        "foreign_keys = ON",
        "busy_timeout = 30000",  # `fewlabel users` may write beside the server
        "journal_size_limit = 67108864",
    ):
        connection.execute(f"PRAGMA {pragma}")
