"""The copies of pools' arrays that another process keeps, so that work need not carry them along.

The server calls these functions on Dask's workers, or in its process for refits. A copy is in
memory and in unnamed files, so it ends with its process.
"""

import io
import pickle
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from app.arrays import Array
from app.geometry.runner import Runner
from app.large_arrays import large_array

# A server that was killed cannot drop its copies. They go when another arrives, if unused so long.
IDLE_SECONDS = 3_600
SHARED_BYTES = 2**18
_RUNNER = "the runner"


class Missing(NamedTuple):
    """In place of a result: the process has no whole copy under this key."""

    key: str


@dataclass
class _Copy:
    arrays: dict[str, Array]
    is_whole: bool = False
    used_at: float = field(default_factory=time.monotonic)


_copies: dict[str, _Copy] = {}


def pack(value: object, arrays: Mapping[str, Array]) -> bytes:
    """Pickle a value, with only the names in place of the arrays that both sides have."""
    names = {id(array): name for name, array in arrays.items()}
    return _pickled(value, lambda array: names.get(id(array)))


def large_arrays_in(value: object) -> dict[str, Array]:
    """The arrays within a value that are worth sending only once, named by their identities."""
    found: dict[str, Array] = {}

    def note(array: Array) -> str:
        # A copy with another layout could round differently.
        if array.nbytes >= SHARED_BYTES and array.flags.c_contiguous and not array.dtype.hasobject:
            found[str(id(array))] = array
        return "left out"

    _pickled(value, note)
    return found


def _pickled(value: object, name_of: Callable[[Array], str | None]) -> bytes:
    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, part: object) -> str | None:
            if isinstance(part, np.ndarray):
                return name_of(part)
            return _RUNNER if isinstance(part, Runner) else None

    Pickler(packed := io.BytesIO()).dump(value)
    return packed.getvalue()


def unpack(packed: bytes, arrays: Mapping[str, Array], runner: Runner) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, name: str) -> Array | Runner:
            return runner if name == _RUNNER else arrays[name]

    return Unpickler(io.BytesIO(packed)).load()


def work_on(keys: Sequence[str], work: bytes) -> bytes | Missing:
    arrays: dict[str, Array] = {}
    for key in keys:
        if (copy := _copies.get(key)) is None or not copy.is_whole:
            return Missing(key)
        copy.used_at = time.monotonic()
        arrays |= copy.arrays
    return pack(unpack(work, arrays, Runner())(), arrays)


def begin(key: str, forms: Mapping[str, tuple[tuple[int, ...], np.dtype[Any]]]) -> bool:
    """Make room for arrays of these shapes and types. Returns False if the copy is there."""
    if key in _copies and _copies[key].is_whole:
        return False
    for other, copy in list(_copies.items()):
        if time.monotonic() - copy.used_at > IDLE_SECONDS:
            drop(other)
    _copies[key] = _Copy({name: large_array(*form) for name, form in forms.items()})
    return True


def fill(key: str, name: str, span: slice, rows: Array) -> None:
    _copies[key].arrays[name][span] = rows


def finish(key: str) -> None:
    _copies[key].is_whole = True


def drop(key: str) -> None:
    _copies.pop(key, None)
