"""Collect an array whose length is known only at the end."""

import mmap
from tempfile import SpooledTemporaryFile
from weakref import finalize

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from app import large_arrays
from app.arrays import Array


class GrowingArray:
    """Like a `large_array`, it moves to an unnamed temporary file once it is large."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._dtype = np.dtype(dtype)
        self._most_in_memory = large_arrays.MAPPED_BYTES
        self._file = SpooledTemporaryFile(self._most_in_memory)  # noqa: SIM115
        self._close = finalize(self, self._file.close)

    def __len__(self) -> int:
        return self._file.tell() // self._dtype.itemsize

    def extend(self, values: ArrayLike) -> None:
        self._file.write(np.asarray(values, self._dtype).tobytes())

    def finished(self) -> Array:
        """All the values, in one dimension. None can be added afterwards."""
        size = self._file.tell()
        self._file.seek(0)
        content: mmap.mmap | bytearray
        if size > self._most_in_memory:
            self._file.flush()
            content = mmap.mmap(self._file.fileno(), size)
        else:
            content = bytearray(self._file.read())
        self._close()
        return np.frombuffer(content, self._dtype)
