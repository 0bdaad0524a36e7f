"""Without a cluster, run the background's fits in a process beside the server.

In a thread, a fit takes Python's global lock thousands of times, which doubles the time of each
request meanwhile. Work that somebody waits for stays in the server, where it can use all cores.
"""

import logging
import multiprocessing
import os
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import replace
from multiprocessing.managers import BaseManager
from pathlib import Path
from typing import Any

from app.errors import Unavailable
from app.geometry.geometry import Geometry
from app.geometry.runner import Result, Runner
from app.runtime import pool_copies
from app.runtime.shared_arrays import SharedArrays, Sharing
from app.runtime.worker_processes import PROCESSES

logger = logging.getLogger(__name__)

# A smaller pool's fits are brief, and a larger pool's copy would take too much room.
LEAST_ROWS, MOST_BYTES = 5_000, 2**29
NICENESS = 7  # Requests come before refits, and those before preparation.

in_background = ContextVar("in the background", default=False)


class _Calls:
    def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        return function(*arguments)


class _Manager(BaseManager):
    """Its process gives each calling thread a thread of its own, so no pool waits for another."""

    calls: Callable[[], _Calls]


_Manager.register("calls", _Calls)


class RefitProcess:
    """The process starts when it is first needed, and again if it has died."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._running: tuple[_Manager, _Calls] | None = None
        self._starting = threading.Lock()
        self._is_closed = False
        self._sharing = Sharing(lambda *call: self._running and self._running[1].call(*call))

    def serving(self, geometry: Geometry) -> Geometry:
        """The same geometry, with a runner that uses this process if the pool's size suits it."""
        arrays = geometry.to_arrays()
        if geometry.rows < LEAST_ROWS or sum(it.nbytes for it in arrays.values()) > MOST_BYTES:
            return geometry
        return replace(geometry, runner=_ProcessRunner(self, self._sharing.share(arrays)))

    def work_on(self, pool: SharedArrays, work: bytes) -> bytes | None:
        """The packed result, or None if the process could not give one."""
        running = None
        try:
            call = (running := self._started())[1].call
            while not isinstance(result := call(pool_copies.work_on, [pool.key], work), bytes):
                pool.send(call)
            return result
        except Exception as error:  # If it is the work's own, it comes again in the server.
            if self._is_closed:
                raise Unavailable("The server is stopping.") from error
            logger.warning(
                "The server fits a model itself, as its process for that failed: %r", error
            )
            if isinstance(error, EOFError | ConnectionError | FileNotFoundError):
                self._stop(running)
            return None

    def close(self) -> None:
        self._is_closed = True
        self._sharing.close()
        self._stop(self._running)

    def _started(self) -> tuple[_Manager, _Calls]:
        with self._starting:
            if self._is_closed:
                raise Unavailable("The server is stopping.")
            if self._running is None:
                manager = _Manager(ctx=PROCESSES)
                manager.start(_set_up)
                self._running = manager, manager.calls()
                # Only now, since the manager's socket must have a short path.
                self._running[1].call(_keep_files_in, self._scratch)
            return self._running

    def _stop(self, running: tuple[_Manager, _Calls] | None) -> None:
        with self._starting:
            if running is not None and running is self._running:
                self._running = None
                running[0].shutdown()


class _ProcessRunner(Runner):
    def __init__(self, process: RefitProcess, pool: SharedArrays) -> None:
        self._process, self._pool = process, pool

    def run_all(self, works: Sequence[Callable[[], Result]]) -> list[Result]:
        if len(works) == 1 and in_background.get():
            arrays = self._pool.arrays
            packed = self._process.work_on(self._pool, pool_copies.pack(works[0], arrays))
            if packed is not None:
                return [pool_copies.unpack(packed, arrays, self)]
        return super().run_all(works)


def _set_up() -> None:
    import scipy.linalg  # noqa: F401  (Its own copy of BLAS must be loaded to be limited.)
    from threadpoolctl import threadpool_limits

    threadpool_limits(1, "blas")
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    threading.Thread(target=_end_with_server, daemon=True).start()


def _end_with_server() -> None:
    server = multiprocessing.parent_process()
    assert server is not None
    server.join()
    os._exit(1)


def _keep_files_in(scratch: Path) -> None:
    tempfile.tempdir = str(scratch)
