"""The result of a pool's last long refit, which spares a restart from repeating it.

It is only a cache. If it is missing, damaged or of another format, the refit is repeated.
"""

import io
import zipfile
from collections.abc import Mapping
from contextlib import suppress

import numpy as np
from sqlalchemy.exc import IntegrityError

from app.arrays import Array
from app.errors import Problem
from app.store import array_files
from app.store.database import Database
from app.store.large_writes import erase_all, insert_all
from app.store.schema import ArrayChunk

FOLDER = "refit"
FORMAT = 2  # Raise it with any change to what a strategy saves.


def save(database: Database, pool_id: int, seen: int, arrays: Mapping[str, Array]) -> None:
    """Keep the refit that began when the log held `seen` events, if there is room for it."""
    np.savez(packed := io.BytesIO(), allow_pickle=False, **arrays)
    packed.seek(0)
    with suppress(Problem, IntegrityError):  # The second means that the pool was deleted.
        array_files.erase_file(database, pool_id, FOLDER, _name(seen))
        insert_all(database, array_files.chunks_of(packed, pool_id, FOLDER, _name(seen)))


def erase_earlier(database: Database, pool_id: int, seen: int) -> None:
    others = ArrayChunk.folder == FOLDER, ArrayChunk.name < _name(seen)
    with suppress(Problem):
        erase_all(database, ArrayChunk, ArrayChunk.pool_id == pool_id, *others)


def load(database: Database, pool_id: int, seen: int) -> dict[str, Array] | None:
    with database.session() as session:
        packed = array_files.read_file(session, pool_id, FOLDER, _name(seen))
    try:
        with np.lib.npyio.NpzFile(packed, allow_pickle=False) as arrays:
            return dict(arrays)
    except zipfile.BadZipFile:
        return None


def _name(seen: int) -> str:
    return f"{seen:012}.format-{FORMAT}"
