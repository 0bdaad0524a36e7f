"""What a preparation and the making of extra views share: a worker, retries and storing arrays.

The worker only reads the database, and leaves its arrays in a scratch folder. A full disk is waited
out.
"""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Generic, TypeVar

import numpy as np

from app.arrays import Array
from app.errors import Problem, StorageFull, Unavailable, on_disk
from app.geometry.inputs import Progress
from app.runtime.preparer import PreparationRun
from app.runtime.worker_processes import NICENESS, Cancelled, WorkerDied, run_in_worker
from app.services.context import Context
from app.store import array_files, pool_records

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

# A pool whose preparation takes the server down must not do so at every start.
MAX_ATTEMPTS = 5
# The waits for room on the disk double, from the first of these up to the second.
WAIT_SECONDS = 0.5, 30
WAITING_FOR_ROOM = "Waiting for room: the disk is full. It goes on once you free some space"


@dataclass(frozen=True)
class ArrayWork(Generic[Result]):
    context: Context
    pool_id: int
    run: PreparationRun
    work_in: Callable[[Path], Callable[[Progress], Result]]  # A worker's task in a scratch folder.
    erase_leftovers: Callable[[], None]  # It removes what an earlier attempt had stored.
    niceness: int = NICENESS

    def outcome(self) -> Result | str:
        """The result, once its arrays are stored, or why the work failed."""
        cause = "The server stopped each time. If it ran out of memory, give it more."
        try:
            while patiently(self.run, partial(self._count_attempt, 1)) <= MAX_ATTEMPTS:
                try:
                    return patiently(self.run, self._attempt, (StorageFull,))
                except WorkerDied as death:
                    cause = str(death)
            return f"Preparation was cut off {MAX_ATTEMPTS} times. {cause}"
        except Cancelled:
            with suppress(Problem):
                self._count_attempt(-1)
            raise
        except Problem as problem:
            return str(problem)
        except Exception:
            self.run.pause()
            logger.exception("Preparing pool %d failed", self.pool_id)
            return "Preparation met an error in fewlabel. The server's log has the details."

    def _count_attempt(self, step: int) -> int:
        with self.context.database.write() as session:
            record = pool_records.get(session, self.pool_id)
            record.attempts = max(0, record.attempts + step)
        return record.attempts

    def _attempt(self) -> Result:
        run, scratch = self.run, self.context.scratch
        run.report("Starting", 0)
        with on_disk(), TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as name:
            work = self.work_in(Path(name))
            result = run_in_worker(work, scratch, run.report, run.is_cancelled, self.niceness)
            patiently(run, partial(self._store, sorted(Path(name).glob("*/*.npy"))))
        return result

    def _store(self, files: list[Path]) -> None:
        def reporting() -> Iterator[tuple[str, str, Path]]:
            for done, file in enumerate(files):
                self.run.pause()
                self.run.report("Saving", done / len(files))
                yield file.parent.name, file.stem, file

        self.erase_leftovers()
        array_files.store_files(self.context.database, self.pool_id, reporting())


def patiently(
    run: PreparationRun,
    step: Callable[[], Result],
    passing: tuple[type[Problem], ...] = (StorageFull, Unavailable),
) -> Result:
    """Repeat a step for as long as it meets a trouble of the disk or the database that can pass."""
    seconds, longest = WAIT_SECONDS
    while True:
        run.pause()
        try:
            return step()
        except passing as trouble:
            run.report(WAITING_FOR_ROOM if isinstance(trouble, StorageFull) else str(trouble), 0)
        run.pause(seconds)
        seconds = min(2 * seconds, longest)


def write_arrays(folder: Path, arrays: Mapping[str, Array]) -> None:
    """Leave arrays in the scratch folder. They are stored under this folder's name."""
    folder.mkdir()
    for name, array in arrays.items():
        with (folder / f"{name}.npy").open("wb") as file:
            # Given a real file, numpy writes in C and reports a full disk without its errno.
            np.save(SimpleNamespace(write=file.write), array, allow_pickle=False)
