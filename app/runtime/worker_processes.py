"""Run heavy work in a process of its own.

The web process then keeps its interpreter for annotators, gets the memory back afterwards, survives
a crash in the work, and can end it at any moment.
"""

import multiprocessing
import os
import signal
import tempfile
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

from app.errors import Problem, Unavailable, on_disk
from app.geometry.inputs import Progress, no_progress

Result = TypeVar("Result")

NICENESS = 10  # Requests and refits come first.
# Where the system allows it, workers are forked from a helper process that has no threads and has
# done the slow imports once. On Windows each worker is a new interpreter.
CAN_FORK = "forkserver" in multiprocessing.get_all_start_methods()
PROCESSES: Any = multiprocessing.get_context("forkserver" if CAN_FORK else "spawn")


class WorkerDied(Unavailable):
    pass


class Cancelled(Exception):
    pass


def preload(modules: list[str]) -> None:
    """Name the modules that the helper process imports."""
    if CAN_FORK:
        PROCESSES.set_forkserver_preload(modules)


def warm_up() -> None:
    """Have the helper process do its imports now, and not at the first upload."""
    if CAN_FORK:
        from multiprocessing import forkserver

        forkserver.ensure_running()


def run_in_worker(
    work: Callable[[Progress], Result],
    scratch: Path,
    progress: Progress = no_progress,
    cancelled: Callable[[], bool] = lambda: False,
    niceness: int = NICENESS,
) -> Result:
    """Call `work`, which must be picklable, and return its result or raise its `Problem`."""
    here, there = PROCESSES.Pipe()
    process = PROCESSES.Process(target=_serve, args=(work, scratch, there, niceness), daemon=True)
    with here:
        with there:
            process.start()
        try:
            while not cancelled():
                if not here.poll(0.1):
                    continue
                kind, value = here.recv()
                if kind == "result":
                    result: Result = value
                    return result
                if kind == "error":
                    raise value
                progress(*value)
            raise Cancelled
        except (EOFError, ConnectionError):
            raise WorkerDied(
                "The worker process ended abruptly, most likely for lack of memory. "
                "Give the server more memory, or use fewer rows or columns."
            ) from None
        finally:
            process.kill()
            process.join()
            process.close()


def _serve(
    work: Callable[[Progress], Any], scratch: Path, server: Connection, niceness: int
) -> None:
    if hasattr(os, "nice"):
        os.nice(niceness)
    tempfile.tempdir = str(scratch)  # where a killed worker's files get removed
    # Ctrl-C reaches the whole process group. The server decides what becomes of the work.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(server,), daemon=True).start()
    try:
        with on_disk():
            server.send(("result", work(lambda *step: server.send(("progress", step)))))
    except Problem as problem:
        server.send(("error", problem))
    except MemoryError:
        pass  # The server takes the closed pipe for just that.
    except Exception:
        server.send(("error", RuntimeError(traceback.format_exc())))


def _end_with(server: Connection) -> None:
    """The server never writes, so this read returns only when the server is gone."""
    with suppress(EOFError, OSError):
        server.recv()
    os._exit(1)
