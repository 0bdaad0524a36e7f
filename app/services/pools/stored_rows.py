"""Store a pool's rows, pictures and vectors, and read them back."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from app.arrays import Floats
from app.definition.pool_definition import PoolDefinition
from app.definition.prepared import VECTORS
from app.large_arrays import large_array
from app.services.pools.geometry_building import Contents
from app.services.pools.uploaded_file import Parsed
from app.store import array_files, large_writes, row_blocks
from app.store.database import Database, Session
from app.store.schema import RowBlock, RowPicture
from app.tables.table import Block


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

    erase_rows(database, pool_id, first)  # what an interrupted append left
    large_writes.insert_all(database, records())
    if parsed.dimensions is not None:
        array_files.store_files(database, pool_id, [(VECTORS, str(first), parsed.vectors_file)])


def erase_rows(database: Database, pool_id: int, first: int) -> None:
    """Erase the stored rows from row `first` on, where a file's rows began."""
    row_blocks.erase_from(database, pool_id, first)
    array_files.erase_file(database, pool_id, VECTORS, str(first))


def blocks(database: Database, pool_id: int, definition: PoolDefinition) -> Iterator[Block]:
    return map(_unpacked, row_blocks.scan(database, RowBlock, pool_id, definition.table.rows))


def cells(
    source: Session | Database, pool_id: int, definition: PoolDefinition, row: int
) -> list[str]:
    first, kind, size, data = row_blocks.block_of(source, pool_id, row)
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
        vectors = _joined([parts[str(start)] for start in starts])
    return Contents(partial(blocks, database, pool_id, definition), images, vectors)


def _joined(parts: list[Floats]) -> Floats:
    if len(parts) == 1:
        return parts[0]
    shape = sum(map(len, parts)), parts[0].shape[1]
    return np.concatenate(parts, out=large_array(shape, np.result_type(*parts)))


def _unpacked(record: RowBlock) -> Block:
    return Block(record.kind, record.size, record.data)
