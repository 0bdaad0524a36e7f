"""A pool's large arrays, kept in folders of named `.npy` files, each cut into chunks."""

import io
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
from sqlalchemy import ColumnElement, select

from app.arrays import Array
from app.store.database import Database, Session
from app.store.large_writes import TRANSACTION_BYTES, erase_all, insert_all
from app.store.schema import ArrayChunk


def store_files(database: Database, pool_id: int, files: Iterable[tuple[str, str, Path]]) -> None:
    """Store `.npy` files, each under a folder and a name that the pool does not have yet."""

    def chunks() -> Iterator[ArrayChunk]:
        for folder, name, npy in files:
            with npy.open("rb") as file:
                yield from chunks_of(file, pool_id, folder, name)

    insert_all(database, chunks())


def chunks_of(file: BinaryIO, pool_id: int, folder: str, name: str) -> Iterator[ArrayChunk]:
    for number, data in enumerate(iter(partial(file.read, TRANSACTION_BYTES), b"")):
        yield ArrayChunk(pool_id=pool_id, folder=folder, name=name, chunk=number, data=data)


def erase_file(database: Database, pool_id: int, folder: str, name: str) -> None:
    erase_all(database, ArrayChunk, *_in(pool_id, folder), ArrayChunk.name == name)


def erase_folders(database: Database, pool_id: int, folders: Collection[str]) -> None:
    erase_all(database, ArrayChunk, ArrayChunk.pool_id == pool_id, ArrayChunk.folder.in_(folders))


def erase_all_but(database: Database, pool_id: int, folders: Collection[str]) -> None:
    others = ArrayChunk.folder.not_in(folders)
    erase_all(database, ArrayChunk, ArrayChunk.pool_id == pool_id, others)


def read_folder(database: Database, pool_id: int, folder: str) -> dict[str, Array]:
    with database.session() as session:
        names = session.scalars(select(ArrayChunk.name).where(*_in(pool_id, folder)).distinct())
        return {name: read_array(session, pool_id, folder, name) for name in names.all()}


def read_array(session: Session, pool_id: int, folder: str, name: str) -> Array:
    array: Array = np.load(read_file(session, pool_id, folder, name), allow_pickle=False)
    return array


def read_file(session: Session, pool_id: int, folder: str, name: str) -> io.BytesIO:
    chunks = session.scalars(
        select(ArrayChunk.data)
        .where(*_in(pool_id, folder), ArrayChunk.name == name)
        .order_by(ArrayChunk.chunk)
        .execution_options(yield_per=8)
    )
    file = io.BytesIO()
    file.writelines(chunks)
    file.seek(0)
    return file


def _in(pool_id: int, folder: str) -> tuple[ColumnElement[bool], ...]:
    return ArrayChunk.pool_id == pool_id, ArrayChunk.folder == folder
