"""Run statements on SQLite's own driver, once SQLAlchemy has compiled them.

SQLAlchemy takes several times as long to run a small statement as SQLite does, and a query with its
answer has a dozen of them. Beside PostgreSQL's round trips that matters little.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

Values: TypeAlias = Mapping[str, Any]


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
        # By statement, and then by the names of the values, which decide the columns of a write.
        self._compiled = WeakKeyDictionary[Any, dict[tuple[str, ...], _Compiled]]()

    def first(self, statement: Any, values: Values) -> Any:
        """The first row as a tuple, or None. Its values are as SQLite stores them."""
        compiled = self._compile(statement, values)
        with self._connection() as connection:
            # Reading to the end ends the snapshot, so the next statement sees later commits.
            rows = connection.execute(compiled.sql, compiled.bound(values)).fetchall()
        return rows[0] if rows else None

    def commit(self, writes: Iterable[tuple[Any, Sequence[Values]]]) -> None:
        """One transaction. The sets of values of one statement all have the same names."""
        with self._connection() as connection:
            for statement, rows in writes:
                compiled = self._compile(statement, rows[0])
                connection.executemany(compiled.sql, map(compiled.bound, rows))
            connection.commit()

    @contextmanager
    def _connection(self) -> Iterator[Any]:
        """One of the engine's own, with the errors that SQLAlchemy would raise."""
        try:
            pooled = self._engine.raw_connection()
            try:
                yield pooled.dbapi_connection
            finally:
                pooled.close()  # The pool rolls back what was not committed.
        except sqlite3.Error as error:
            raise DBAPIError.instance(None, None, error, sqlite3.Error) from error

    def _compile(self, statement: Any, values: Values) -> _Compiled:
        known, names = self._compiled.setdefault(statement, {}), tuple(values)
        if names not in known:
            dialect = self._engine.dialect
            made = statement.compile(dialect=dialect, column_keys=names, for_executemany=True)
            defaults = {column.key: column.default for column in made.prefetch}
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
