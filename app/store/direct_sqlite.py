"""Run statements on SQLite's own driver, once SQLAlchemy has compiled them.

SQLAlchemy takes several times as long to run a small statement as SQLite does, and a query with its
answer has a dozen of them. Beside PostgreSQL's round trips that matters little.
"""

import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

Values: TypeAlias = Mapping[str, Any]

IDLE_READERS = 16


@dataclass(frozen=True)
class _Compiled:
    sql: str
    # For each question mark: where its value comes from, and what its column's type does to it.
    parameters: list[tuple[Callable[[Values], Any], Callable[[Any], Any] | None]]

    def bound(self, values: Values) -> list[Any]:
        return [
            get(values) if stored is None else stored(get(values))
            for get, stored in self.parameters
        ]


class DirectSqlite:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._readers: list[Any] = []  # idle connections, for lookups
        # By statement, and then by the names of the values, which decide the columns of a write.
        self._compiled = WeakKeyDictionary[Any, dict[tuple[str, ...], _Compiled]]()

    def first(self, statement: Any, values: Values) -> Any:
        """The first row as a tuple, or None. Its values are as SQLite stores them."""
        compiled = self._compile(statement, values)
        try:
            reader = self._reader()
            try:
                # Reading to the end ends the snapshot, so the next lookup sees later commits.
                rows = reader.execute(compiled.sql, compiled.bound(values)).fetchall()
            finally:
                self._readers.append(reader)
                self.close_readers(keep=IDLE_READERS)
        except sqlite3.Error as error:
            raise _as_in_sqlalchemy(error) from error
        return rows[0] if rows else None

    def commit(self, writes: Iterable[tuple[Any, Sequence[Values]]]) -> None:
        """One transaction. The sets of values of one statement all have the same names."""
        try:
            # The pool rolls back what was not committed.
            with closing(self._engine.raw_connection()) as pooled:
                cursor = pooled.cursor()
                for statement, rows in writes:
                    compiled = self._compile(statement, rows[0])
                    cursor.executemany(compiled.sql, [compiled.bound(row) for row in rows])
                pooled.commit()
        except sqlite3.Error as error:
            raise _as_in_sqlalchemy(error) from error

    def close_readers(self, keep: int = 0) -> None:
        while len(self._readers) > keep:
            with suppress(IndexError):  # Another thread took the last one.
                self._readers.pop().close()

    def _reader(self) -> Any:
        """A connection that has left the engine's pool, which costs more than a lookup does."""
        try:
            return self._readers.pop()
        except IndexError:
            (pooled := self._engine.raw_connection()).detach()
            return pooled

    def _compile(self, statement: Any, values: Values) -> _Compiled:
        known, names = self._compiled.setdefault(statement, {}), tuple(values)
        if names not in known:
            dialect = self._engine.dialect
            made = statement.compile(dialect=dialect, column_keys=names, for_executemany=True)
            defaults = {column.key: column.default for column in made.insert_prefetch}
            defaults |= {column.key: column.onupdate for column in made.update_prefetch}
            parameters = []
            for name in made.positiontup:
                bind = made.binds[name]
                get = itemgetter(name) if bind.required else _own(bind.value, defaults.get(name))
                parameters.append((get, bind.type.dialect_impl(dialect).bind_processor(dialect)))
            known[names] = _Compiled(made.string, parameters)
        return known[names]


def _own(constant: Any, default: Any) -> Callable[[Values], Any]:
    """The source of a value that the statement has by itself, or as a column's default."""
    if default is None:
        return lambda _: constant
    return lambda _: default.arg(None) if default.is_callable else default.arg


def _as_in_sqlalchemy(error: sqlite3.Error) -> Exception:
    return DBAPIError.instance(None, None, error, sqlite3.Error)
