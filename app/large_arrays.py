"""Keep large arrays in temporary files, so that a pool need not fit in memory."""

import math
import mmap
import os
import tempfile
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from app.arrays import Array

# A smaller array is held in memory.
MAPPED_BYTES = 2**25
_ZEROS_PER_WRITE = 2**20


def large_array(
    shape: int | tuple[int, ...], dtype: DTypeLike, folder: Path | None = None
) -> Array:
    """Return an array of zeros. A large one is mapped from a file in `folder` or `tempfile`'s.

    The file has no name, so its room is freed with the last view of the array, or with the process.
    If the disk has no room for it, this raises the OSError of a full disk.
    """
    lengths = shape if isinstance(shape, tuple) else (shape,)
    size = math.prod(map(int, lengths)) * np.dtype(dtype).itemsize
    if size == 0 or size < MAPPED_BYTES:
        return np.zeros(shape, dtype)
    with tempfile.TemporaryFile(dir=folder) as file:
        _reserve(file, size)
        return np.frombuffer(mmap.mmap(file.fileno(), size), dtype).reshape(shape)


def _reserve(file: IO[bytes], size: int) -> None:
    """Take the room now. A write to a mapped page that finds none would end the process."""
    if hasattr(os, "posix_fallocate"):
        os.posix_fallocate(file.fileno(), 0, size)
    else:
        for written in range(0, size, _ZEROS_PER_WRITE):
            file.write(bytes(min(_ZEROS_PER_WRITE, size - written)))
        file.flush()
