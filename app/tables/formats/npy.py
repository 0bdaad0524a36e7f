"""NumPy's `.npy`: a pool of numbers, or the user's own vectors. Numbers never become text here."""

import math
from collections.abc import Iterator
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy_format

from app.arrays import Array
from app.errors import Invalid
from app.limits import Limits
from app.tables.profiles import MANY_VALUES
from app.tables.source import Source
from app.tables.table import BLOCK_BYTES, BLOCK_ROWS, Block, Profile

MAGIC = npy_format.MAGIC_PREFIX
_CURE = "Save an array of numbers, one row per item, with numpy.save."
_LARGEST = float(np.finfo(np.float32).max)


def read_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]] | None:
    """The shape, whether the order is Fortran's, and the type. None if the file is no `.npy`."""
    try:
        if npy_format.read_magic(file) == (1, 0):
            return npy_format.read_array_header_1_0(file)
        return npy_format.read_array_header_2_0(file)
    except (ValueError, SyntaxError, TypeError, TokenError):
        return None


def open_array(path: Path, limits: Limits) -> Array:
    """The array, mapped from disk, once its header has been checked against the file."""
    with path.open("rb") as file:
        if (header := read_header(file)) is None:
            raise Invalid(f"The file is not a .npy array. {_CURE}")
        shape, is_fortran, dtype = header
        start = file.tell()
    if dtype.kind not in "biuf":
        raise Invalid(f"The array holds {dtype.name} values, not plain numbers. {_CURE}")
    if not shape or min(shape) < 1:
        raise Invalid(f"The array has the shape {shape}, so it has no rows of numbers. {_CURE}")
    if shape[0] > limits.max_rows:
        raise limits.refusal("max_rows", f"The array has {shape[0]:,} rows")
    if (width := math.prod(shape[1:])) > limits.max_columns:
        raise limits.refusal("max_columns", f"The array has {width:,} columns")
    promised, held = shape[0] * width * dtype.itemsize, path.stat().st_size - start
    if promised != held:
        raise Invalid(
            f"The array's header promises {promised:,} bytes of numbers, but the file has "
            f"{held:,}. Save one whole array with numpy.save, and send it again."
        )
    return np.memmap(path, dtype, "r", start, shape, "F" if is_fortran else "C")


def slabs(array: Array, rows: int) -> Iterator[Array]:
    """The array as matrices of `rows` finite rows each."""
    for start in range(0, len(array), rows):
        slab = np.asarray(array[start : start + rows])
        slab = slab.reshape(len(slab), -1)
        if (
            slab.dtype.kind == "f"
            and not -_LARGEST <= float(slab.min()) <= float(slab.max()) <= _LARGEST
        ):
            row, column = np.argwhere(~(np.abs(slab.astype(np.longdouble)) <= _LARGEST))[0]
            fault = "NaN" if np.isnan(slab[row, column]) else "an infinite or huge number"
            raise Invalid(
                f"Row {start + row:,} of the array (counting from 0) has {fault} at position "
                f"{column:,}. Replace such values, for example with numpy.nan_to_num(x, posinf=0, "
                "neginf=0)."
            )
        yield slab.astype(np.uint8) if slab.dtype.kind == "b" else slab


def store_array(source: Source, array: Array) -> list[Profile]:
    row_bytes = array.nbytes // len(array)
    block_rows = min(BLOCK_ROWS, max(1, BLOCK_BYTES // row_bytes))
    low, high = np.inf, -np.inf
    for slab in slabs(array, block_rows * 64):
        low, high = np.minimum(low, slab.min(axis=0)), np.maximum(high, slab.max(axis=0))
        for start in range(0, len(slab), block_rows):
            source.keep(Block.of_matrix(slab[start : start + block_rows]))
    rows = len(array)
    # Values are not counted: each column of an array is a measurement.
    counts = Profile(filled=rows, numbers=rows, fractional=True, distinct=MANY_VALUES, sampled=rows)
    ranges = zip(np.ravel(low).tolist(), np.ravel(high).tolist(), strict=True)
    return [counts.model_copy(update={"low": least, "high": most}) for least, most in ranges]
