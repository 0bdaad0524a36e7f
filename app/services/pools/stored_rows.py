"""Between the store's records and the objects of the other layers."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import fields
from functools import partial
from typing import Any

import numpy as np

from app.definition.pool_definition import PoolDefinition
from app.learners import events
from app.learners.events import Event
from app.services.pools.geometry_building import Contents
from app.services.pools.uploaded_file import Parsed
from app.store import array_files, large_writes, pool_records, row_blocks
from app.store.database import Database, Session, Write
from app.store.schema import RowBlock, RowPicture
from app.tables.table import Block

# Folders of arrays. Vectors are named by the first row of the file that brought them.
GEOMETRY, FEATURIZER, VECTORS = "geometry", "featurizer", "vectors"


def logging(pool_id: int, start: int, log: Iterable[Event]) -> Write:
    """What adds events to a pool's log, from position `start` on."""
    return pool_records.ADD_EVENTS, [
        {"pool_id": pool_id, "position": position, **_columns(event)}
        for position, event in enumerate(log, start)
    ]


def _columns(event: Event) -> dict[str, Any]:
    data: dict[str, Any] = {field.name: getattr(event, field.name) for field in fields(event)}
    large: dict[str, Any] = {
        name: data.pop(name) for name in list(data) if isinstance(data[name], np.ndarray)
    }
    packed = io.BytesIO()
    if large:
        np.savez(packed, allow_pickle=False, **large)
    return {"kind": type(event).__name__, "data": data, "arrays": packed.getvalue() or None}


def read_log(session: Session, pool_id: int, start: int = 0) -> list[Event]:
    log = []
    for kind, data, packed in pool_records.log(session, pool_id, start):
        if packed is not None:
            with np.load(io.BytesIO(packed), allow_pickle=False) as large:
                data.update(large)
        log.append(getattr(events, kind)(**data))
    return log


def store_rows(database: Database, pool_id: int, first: int, parsed: Parsed) -> None:
    """Store a file's rows from row `first` on. They count once the pool includes them."""

    def records() -> Iterator[large_writes.Large]:
        row = first
        for block in parsed.blocks():
            yield RowBlock(
                pool_id=pool_id, row=row, size=block.count, kind=block.kind, data=block.payload
            )
            row += block.count
        for row, picture in enumerate(parsed.pictures(), start=first):
            yield RowPicture(
                pool_id=pool_id, row=row, media_type=picture.media_type, data=picture.data
            )

    row_blocks.erase_from(database, pool_id, first)  # what an interrupted append left
    large_writes.insert_all(database, records())
    if parsed.dimensions is not None:
        array_files.store_file(database, pool_id, VECTORS, str(first), parsed.vectors_file)


def blocks(database: Database, pool_id: int, definition: PoolDefinition) -> Iterator[Block]:
    return map(_unpacked, row_blocks.scan(database, RowBlock, pool_id, definition.table.rows))


def cells(session: Session, pool_id: int, definition: PoolDefinition, row: int) -> list[str]:
    first, kind, size, data = row_blocks.block_of(session, pool_id, row)
    return Block(kind, size, data).row(row - first, len(definition.table.columns))


def contents(database: Database, pool_id: int, definition: PoolDefinition) -> Contents:
    def images() -> Iterator[bytes]:
        return (
            found.data
            for found in row_blocks.scan(database, RowPicture, pool_id, definition.table.rows)
        )

    vectors = None
    if definition.vector_dimensions is not None:
        parts = array_files.read_folder(database, pool_id, VECTORS)
        starts = sorted(start for start in map(int, parts) if start < definition.table.rows)
        vectors = np.concatenate([parts.pop(str(start)) for start in starts])
    return Contents(partial(blocks, database, pool_id, definition), images, vectors)


def _unpacked(record: RowBlock) -> Block:
    return Block(record.kind, record.size, record.data)
