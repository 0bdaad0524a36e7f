"""Large writes, cut into short transactions so that no annotator waits behind them."""

from collections.abc import Iterable
from typing import Any, TypeAlias

from sqlalchemy import ColumnElement, delete, inspect, select, tuple_

from app.store.database import Database
from app.store.schema import ArrayChunk, Base, RowBlock, RowPicture

Large: TypeAlias = RowBlock | RowPicture | ArrayChunk

TRANSACTION_BYTES = 2**20
ERASED_AT_ONCE = {ArrayChunk: 4, RowBlock: 64, RowPicture: 64}


def insert_all(database: Database, records: Iterable[Large]) -> None:
    batch: list[Large] = []
    size = 0
    for record in records:
        batch.append(record)
        size += len(record.data) + 1024
        if size >= TRANSACTION_BYTES:
            _insert(database, batch)
            batch, size = [], 0
    _insert(database, batch)


def _insert(database: Database, batch: list[Large]) -> None:
    with database.write() as session:
        session.add_all(batch)


def erase_all(database: Database, model: type[Base], *conditions: ColumnElement[bool]) -> None:
    key = inspect(model).primary_key
    some: Any = select(*key).where(*conditions).limit(ERASED_AT_ONCE.get(model, 2_000))
    while True:
        with database.session() as session:
            keys = [tuple(found) for found in session.execute(some)]
        if not keys:
            return
        with database.write() as session:
            session.connection().execute(delete(model).where(*conditions, tuple_(*key).in_(keys)))
