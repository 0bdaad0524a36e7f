"""Keep a second server off a PostgreSQL database, also when connections drop.

An advisory lock ends with its connection. So the server writes through that very connection,
checks it twice a second, and takes the lock again on a new one. It also signs the `servers` table
until it stops. A newcomer that finds a signature first gives its author time to come back, and a
server that finds another's signature knows that it was replaced.
"""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from sqlalchemy import Connection, Engine, delete, func, insert, inspect, select
from sqlalchemy.exc import SQLAlchemyError

from app.errors import Conflict, Problem, Unavailable
from app.store.database_errors import explained
from app.store.schema import Server

logger = logging.getLogger(__name__)

LOCK_NUMBER = int.from_bytes(b"fewlabel")
CHECK_SECONDS = 0.5
COMEBACK_SECONDS = 3.0
TAKEN = "Another fewlabel server is using this database. Stop it first."
REPLACED = "Another fewlabel server has taken over this database. Use that one."


class PostgresLock:
    def __init__(self, engine: Engine, writer: threading.Lock) -> None:
        """`writer` is held by whoever uses the connection."""
        self._engine, self._writer = engine, writer
        self._connection: Connection | None = None
        self._signature: str | None = None
        self._replaced = False
        self._stopping = threading.Event()

    def __enter__(self) -> Self:
        with explained():
            with self._engine.connect() as connection:
                has_table = inspect(connection).has_table(Server.__tablename__)
                signed = has_table and connection.scalar(select(Server.signature)) is not None
            if self._try_lock() and signed:
                self._unlock()
                time.sleep(COMEBACK_SECONDS)
                self._try_lock()
        if self._connection is None:
            raise Conflict(TAKEN)
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        with self._writer:
            with suppress(Problem), explained():
                if self._signature is not None:
                    with (connection := self.connection()).begin():
                        connection.execute(delete(Server))
            self._unlock()

    def keep(self, replaced: Callable[[], None]) -> None:
        signature = secrets.token_hex(16)
        with explained(), self._writer, (connection := self.connection()).begin():
            connection.execute(delete(Server))
            connection.execute(insert(Server).values(signature=signature))
        self._signature = signature
        threading.Thread(target=self._watch, args=(replaced,), daemon=True).start()

    def connection(self) -> Connection:
        """The connection that holds the lock. If the old one was lost, the lock is taken again."""
        if self._connection is None or self._connection.invalidated:
            self._unlock()
            if not self._replaced:
                self._try_lock()
                self._replaced = self._is_signed_by_another()
            if self._replaced:
                self._unlock()
        if self._connection is None:
            raise Unavailable(REPLACED if self._replaced else "The database is busy. Try again.")
        return self._connection

    def _is_signed_by_another(self) -> bool:
        if self._signature is None:
            return False
        try:
            with self._engine.connect() as connection:
                return connection.scalar(select(Server.signature)) != self._signature
        except BaseException:
            self._unlock()  # Until that is known, nothing may be written.
            raise

    def _watch(self, replaced: Callable[[], None]) -> None:
        while not self._replaced and not self._stopping.wait(CHECK_SECONDS):
            with suppress(SQLAlchemyError, Problem), self._writer:
                if not self._stopping.is_set():
                    with (connection := self.connection()).begin():
                        connection.execute(select(1))
        if self._replaced:
            logger.error(REPLACED)
            replaced()

    def _try_lock(self) -> bool:
        self._connection = self._engine.connect()
        locked = False
        try:
            with self._connection.begin():
                locked = self._connection.scalar(select(func.pg_try_advisory_lock(LOCK_NUMBER)))
        finally:
            if not locked:
                self._unlock()
        return bool(locked)

    def _unlock(self) -> None:
        if self._connection is not None:
            if not self._connection.invalidated:
                with suppress(Problem), explained(), self._connection.begin():
                    self._connection.execute(select(func.pg_advisory_unlock_all()))
            self._connection.close()
            self._connection = None
