"""A pool's large arrays, kept in folders of named `.npy` files, each cut into chunks."""

import io
import math
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy
from sqlalchemy import ColumnElement, select

from app.arrays import Array
from app.large_arrays import large_array
from app.store.database import Database, Session
from app.store.large_writes import TRANSACTION_BYTES, erase_all, insert_all
from app.store.schema import ArrayChunk


def store_files(database: Database, pool_id: int, files: Iterable[tuple[str, str, Path]]) -> None:
    """Store `.npy` files, each under a folder and a name that the pool does not have yet."""

    def chunks() -> Iterator[ArrayChunk]:
        for folder, name, path in files:
            with path.open("rb") as file:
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


def read_folder(
    database: Database, pool_id: int, folder: str, scratch: Path | None = None
) -> dict[str, Array]:
    with database.session() as session:
        names = session.scalars(select(ArrayChunk.name).where(*_in(pool_id, folder)).distinct())
        return {name: read_array(session, pool_id, folder, name, scratch) for name in names.all()}


def read_array(
    session: Session, pool_id: int, folder: str, name: str, scratch: Path | None = None
) -> Array:
    """Read a chunk at a time. A large array is mapped from a file in `scratch`, if it has room."""
    chunks = _chunks(session, pool_id, folder, name)
    shape, is_fortran, dtype = _header(first := io.BytesIO(next(chunks, b"")))
    if dtype.hasobject:
        raise ValueError("a stored array holds objects")
    try:
        flat = large_array(math.prod(shape), dtype, scratch)
    except OSError:  # A full disk must not stand in the way of an export.
        flat = np.empty(math.prod(shape), dtype)
    data, filled = flat.view(np.uint8), 0
    for chunk in chain([first.read()], chunks):
        data[filled : filled + len(chunk)] = np.frombuffer(chunk, np.uint8)
        filled += len(chunk)
    if filled != len(data):
        raise ValueError(f"a stored array has {filled} of its {len(data)} bytes")
    return flat.reshape(shape, order="F" if is_fortran else "C")


def read_file(session: Session, pool_id: int, folder: str, name: str) -> io.BytesIO:
    file = io.BytesIO()
    file.writelines(_chunks(session, pool_id, folder, name))
    file.seek(0)
    return file


def _chunks(session: Session, pool_id: int, folder: str, name: str) -> Iterator[bytes]:
    return session.scalars(
        select(ArrayChunk.data)
        .where(*_in(pool_id, folder), ArrayChunk.name == name)
        .order_by(ArrayChunk.chunk)
        .execution_options(yield_per=8)
    )


def _header(file: BinaryIO) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    is_first_version = npy.read_magic(file) == (1, 0)
    return (npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0)(file)


def _in(pool_id: int, folder: str) -> tuple[ColumnElement[bool], ...]:
    return ArrayChunk.pool_id == pool_id, ArrayChunk.folder == folder
