"""Connections, and the one place through which every write goes."""

import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, TypeAlias, TypeVarTuple

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, Executable, Select, create_engine, event, make_url, text
from sqlalchemy.exc import ArgumentError
from sqlalchemy.orm import Session as Session

from app.errors import Conflict, Invalid
from app.store.database_errors import explained
from app.store.direct_sqlite import DirectSqlite
from app.store.postgres_lock import TAKEN, PostgresLock

# With these, libpq notices within half a minute that a connection has died without a word.
KEEP_ALIVE = {"keepalives_idle": "15", "keepalives_interval": "5", "tcp_user_timeout": "30000"}

# A statement that is built once, and its sets of values. It costs far less than an ORM object.
Write: TypeAlias = tuple[Executable, list[dict[str, Any]]]
Columns = TypeVarTuple("Columns")


class Database:
    def __init__(self, location: str | Path) -> None:
        """`location` is a URL, or the path of a SQLite file, in which any character may stand."""
        if isinstance(location, Path):
            url = URL.create("sqlite", database=str(location))
        else:
            try:
                url = make_url(location)
            except ArgumentError as error:
                raise Invalid(f"FEWLABEL_DATABASE_URL is not a database URL: {error}") from error
        self.file: Path | None = None
        self._direct: DirectSqlite | None = None
        if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
            self.file = Path(str(url.database))
            self.engine = create_engine(
                url, pool_use_lifo=True, pool_size=16, max_overflow=-1, hide_parameters=True
            )
            event.listen(self.engine, "connect", _configure_sqlite)
            self._direct = DirectSqlite(self.engine)
        elif url.get_backend_name() in ("postgresql", "postgres"):
            try:
                self.engine = create_engine(
                    url.set(drivername="postgresql+psycopg", query={**KEEP_ALIVE, **url.query}),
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
        self._postgres_lock: PostgresLock | None = None
        self._query_ids: Iterator[int] | None = None

    @contextmanager
    def session(self) -> Iterator[Session]:
        """A session for reading."""
        with explained(), Session(self.engine, autoflush=False, expire_on_commit=False) as session:
            yield session

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        with explained(), self.engine.connect() as connection:
            yield connection

    def look_up(self, statement: Select[*Columns], **values: Any) -> tuple[*Columns] | None:
        """The one row of a statement that is built once, as a tuple, or None.

        This is for the lookups of every request. Its columns must be numbers, text or bytes.
        """
        if self._direct is None:
            with self.connection() as connection:
                return connection.execute(statement, values).first()
        with explained():
            found: tuple[*Columns] | None = self._direct.first(statement, values)
        return found

    def commit(self, writes: Iterable[Write]) -> None:
        if self._direct is None:
            with self._transaction() as connection:
                for write in writes:
                    connection.execute(*write)
        else:
            with explained(), self._writer:
                self._direct.commit(writes)

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction that keeps every other writer out. Keep it short."""
        with (
            self._transaction() as connection,
            Session(connection, autoflush=False, expire_on_commit=False) as session,
        ):
            yield session
            session.flush()

    def new_query_id(self) -> int:
        """An id that no query ever had, so that a query can be named before it is stored."""
        if self.file is None:
            with self.connection() as connection:
                return int(connection.scalar(text("SELECT nextval('queries_id_seq')")))
        if self._query_ids is None:
            with self._transaction() as connection:
                last = connection.scalar(
                    text("SELECT seq FROM sqlite_sequence WHERE name = 'queries'")
                )
                self._query_ids = self._query_ids or count((last or 0) + 1)
        return next(self._query_ids)

    @contextmanager
    def owned(self) -> Iterator[None]:
        """Be the only server on this database. The claim ends with the process, however it ends."""
        if self.file is None:
            with PostgresLock(self.engine, self._writer) as self._postgres_lock:
                try:
                    yield
                finally:
                    self._postgres_lock = None
            return
        try:
            lock = FileLock(f"{self.file.resolve()}.lock").acquire(blocking=False)
        except Timeout:
            raise Conflict(TAKEN) from None
        with lock:
            yield

    def stay_owner(self, replaced: Callable[[], None]) -> None:
        """Keep the claim through lost connections, and call `replaced` if another server wins it.

        Call this within `owned`, once the schema is current. A lock on a file is never lost.
        """
        if self._postgres_lock is not None:
            self._postgres_lock.keep(replaced)

    def close(self) -> None:
        if self._direct is not None:
            self._direct.close_readers()
        self.engine.dispose()

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        """Every write takes first the writer's lock, and then a connection.

        A server never waits for that connection. SQLite opens as many as are wanted, and on
        PostgreSQL it is the one that holds the claim, so a server without the claim cannot write.
        """
        with explained(), self._writer:
            if self._postgres_lock is None:
                with self.engine.begin() as connection:
                    yield connection
            else:
                with (connection := self._postgres_lock.connection()).begin():
                    yield connection


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in (
        "synchronous = FULL",  # a commit survives a power loss
        "foreign_keys = ON",
        "busy_timeout = 30000",  # `fewlabel users` may write beside the server
        "journal_size_limit = 67108864",
    ):
        connection.execute(f"PRAGMA {pragma}")
