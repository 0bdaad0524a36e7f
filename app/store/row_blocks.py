"""A pool's rows and pictures. Once stored they never change."""

from collections.abc import Iterator
from typing import TypeVar

from sqlalchemy import bindparam, select

from app.errors import NotFound
from app.store.database import Database, Session
from app.store.large_writes import erase_all
from app.store.schema import RowBlock, RowPicture

Stored = TypeVar("Stored", RowBlock, RowPicture)

_BLOCK_OF_ROW = (
    select(RowBlock.row, RowBlock.kind, RowBlock.size, RowBlock.data)
    .where(RowBlock.pool_id == bindparam("pool_id"), RowBlock.row <= bindparam("row"))
    .order_by(RowBlock.row.desc())
    .limit(1)
)
_DELETED = "The pool was deleted meanwhile."


def block_of(source: Session | Database, pool_id: int, row: int) -> tuple[int, str, int, bytes]:
    """The first row, kind, size and data of the block that holds a row."""
    values = {"pool_id": pool_id, "row": row}
    if isinstance(source, Database):
        block = source.look_up(_BLOCK_OF_ROW, **values)
    else:
        block = source.connection().execute(_BLOCK_OF_ROW, values).first()
    first, kind, size, data = block or (0, "", 0, b"")
    if row >= first + size:
        raise NotFound(_DELETED)
    return first, kind, size, data


def scan(database: Database, model: type[Stored], pool_id: int, rows: int) -> Iterator[Stored]:
    """The blocks or pictures of the first `rows` rows. A slow reader holds no connection."""
    row = 0
    while row < rows:
        with database.session() as session:
            page = session.scalars(
                select(model)
                .where(model.pool_id == pool_id, model.row >= row, model.row < rows)
                .order_by(model.row)
                .limit(16)
            ).all()
        if not page:
            raise NotFound(_DELETED)
        for record in page:
            if record.row != row:
                raise NotFound(_DELETED)
            yield record
            row += record.size if isinstance(record, RowBlock) else 1


def erase_from(database: Database, pool_id: int, row: int) -> None:
    for model in (RowBlock, RowPicture):
        erase_all(database, model, model.pool_id == pool_id, model.row >= row)
