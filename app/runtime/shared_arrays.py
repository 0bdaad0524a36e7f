"""The server's side of `pool_copies.py`: send arrays to another process, and have them dropped."""

import secrets
import threading
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from app.arrays import Array
from app.geometry.matrices import spans
from app.runtime import pool_copies

SENT_BYTES = 2**24


class SharedArrays:
    """Arrays that another process is sent once, when its first task finds them missing."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.key, self.arrays = secrets.token_hex(16), arrays
        self._sending = threading.Lock()

    def send(self, call: Callable[..., Any]) -> None:
        """`call` runs a function with some arguments in the other process."""
        forms = {name: (array.shape, array.dtype) for name, array in self.arrays.items()}
        with self._sending:
            if call(pool_copies.begin, self.key, forms):
                for name, array in self.arrays.items():
                    rows = max(SENT_BYTES // (array[:1].nbytes or 1), 1)
                    for span in spans(len(array), rows):
                        call(pool_copies.fill, self.key, name, span, array[span])
                call(pool_copies.finish, self.key)


class Sharing:
    """It has the copies of shared arrays dropped once nothing here holds those any longer."""

    def __init__(self, call: Callable[..., Any]) -> None:
        """`call` runs a function with some arguments in all the other processes."""
        self._call = call
        # The garbage collector adds to it, in any thread. Only this kind of queue is safe for that.
        self._unwanted: SimpleQueue[str | None] = SimpleQueue()
        threading.Thread(target=self._drop_unwanted, daemon=True).start()

    def share(self, arrays: Mapping[str, Array]) -> SharedArrays:
        shared = SharedArrays(arrays)
        weakref.finalize(shared, self._unwanted.put, shared.key)
        return shared

    def close(self) -> None:
        self._unwanted.put(None)

    def _drop_unwanted(self) -> None:
        for key in iter(self._unwanted.get, None):
            with suppress(Exception):  # A process that is out of reach drops idle copies itself.
                self._call(pool_copies.drop, key)
