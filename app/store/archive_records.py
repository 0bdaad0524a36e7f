"""Read all of a pool's records as of one moment, and add many records to a hidden pool."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import ColumnElement, insert, inspect, select, union
from sqlalchemy.exc import DataError

from app.errors import Invalid
from app.store.database import Database, Session
from app.store.large_writes import TRANSACTION_BYTES
from app.store.schema import Action, ArrayChunk, Base, LogEntry, Query, RowBlock, RowPicture

_LARGE = (ArrayChunk, LogEntry, RowBlock, RowPicture)
# A query that its holder never answered or skipped is only a lease.
IS_WORK = (Query.revision > 0) | Query.answered_at.is_not(None)


@contextmanager
def one_moment(database: Database) -> Iterator[Session]:
    """A session that sees no commit after its first read, and holds up no writer."""
    with database.session() as session:
        if database.file is None:
            session.connection(execution_options={"isolation_level": "REPEATABLE READ"})
        else:
            # The sqlite3 module would run each SELECT in a transaction of its own.
            session.connection().exec_driver_sql("BEGIN")
        yield session


def of_pool(
    session: Session, model: type[Base], pool_id: int, *conditions: ColumnElement[bool]
) -> Iterator[Any]:
    """The records in the order of their key, with only a few in memory at a time."""
    table = model.__table__
    found = select(table).where(table.c.pool_id == pool_id, *conditions)
    found = found.order_by(*inspect(model).primary_key)
    at_once = 8 if model in _LARGE else 1_000
    with session.connection().execute(found.execution_options(yield_per=at_once)) as records:
        yield from records


def array_names(session: Session, pool_id: int, folder: str) -> list[str]:
    found = select(ArrayChunk.name).filter_by(pool_id=pool_id, folder=folder).distinct()
    return sorted(session.scalars(found))


def author_ids(session: Session, pool_id: int) -> list[int]:
    """Everyone who did something in the pool."""
    answering = select(Query.user_id).where(Query.pool_id == pool_id, IS_WORK)
    acting = select(Action.user_id).where(Action.pool_id == pool_id)
    return sorted(session.scalars(union(answering, acting)))


def add_all(
    database: Database, model: type[Base], pool_id: int, records: Iterable[dict[str, Any]]
) -> None:
    """Store the records in short transactions. Those with ids get new ones, in this order."""
    batch: list[dict[str, Any]] = []
    size = 0
    for record in records:
        batch.append(record := record | {"pool_id": pool_id})
        if model is Query and database.file is not None:
            record["id"] = database.new_query_id()  # SQLite's own count lags behind the server's.
        size += 1024 + sum(len(v) for v in record.values() if isinstance(v, bytes | str))
        if size >= TRANSACTION_BYTES:
            _add(database, model, batch)
            batch, size = [], 0
    if batch:
        _add(database, model, batch)


def _add(database: Database, model: type[Base], batch: list[dict[str, Any]]) -> None:
    try:
        database.commit([(insert(model), batch)])
    except DataError as error:
        cause = str(error.orig).partition("\n")[0]
        raise Invalid(f"The archive has a value that the database refuses: {cause}.") from error
