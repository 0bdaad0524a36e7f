"""Run preparations in the background, a few at a time and never two of one pool."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from pydantic import BaseModel

from app.runtime.turns import Turns
from app.runtime.worker_processes import Cancelled

logger = logging.getLogger(__name__)


class Stage(BaseModel):
    stage: str
    fraction: float  # of this stage
    seconds_left: float | None = None  # in this stage


QUEUED = Stage(stage="Waiting for its turn", fraction=0)


class PreparationRun:
    """How a preparation reports its progress, and learns that it is no longer wanted."""

    def __init__(self, turns: Turns) -> None:
        self.stage = QUEUED
        self.turns = turns  # shared with the pool's earlier runs, which may still be writing
        self._since = 0.0
        self._cancelled = threading.Event()

    def report(self, stage: str, fraction: float) -> None:
        if stage != self.stage.stage:
            self._since = time.monotonic()
        spent = time.monotonic() - self._since
        left = round(spent * (1 - fraction) / fraction) if fraction > 0 and spent > 2 else None
        self.stage = Stage(stage=stage, fraction=fraction, seconds_left=left)

    def cancel(self) -> None:
        self._cancelled.set()

    def is_cancelled(self) -> bool:
        return self._cancelled.is_set()

    def pause(self, seconds: float = 0) -> None:
        """Wait for so long, but raise `Cancelled` as soon as the run is cancelled."""
        if self._cancelled.wait(seconds):
            raise Cancelled


class Preparer:
    def __init__(self, at_once: int) -> None:
        self._runs: dict[int, PreparationRun] = {}
        self._lock = threading.Lock()
        self._threads = ThreadPoolExecutor(at_once, "preparation")

    def start(self, pool_id: int, work: Callable[[PreparationRun], None]) -> None:
        """Cancel the pool's earlier run, and begin this one when that has ended."""
        with self._lock:
            if earlier := self._runs.get(pool_id):
                earlier.cancel()
            run = self._runs[pool_id] = PreparationRun(earlier.turns if earlier else Turns())
        self._threads.submit(run.turns.run, _logged, work, run)

    def cancel(self, pool_id: int) -> None:
        """Tell the pool's run to end, without waiting for it."""
        if run := self._runs.get(pool_id):
            run.cancel()

    def stop(self, pool_id: int) -> None:
        """Return once nothing more is written for this pool."""
        with self._lock:
            run = self._runs.pop(pool_id, None)
        if run is not None:
            run.cancel()
            run.turns.run(lambda: None)

    def stage(self, pool_id: int) -> Stage:
        return run.stage if (run := self._runs.get(pool_id)) else QUEUED

    def close(self) -> None:
        for run in list(self._runs.values()):
            run.cancel()
        self._threads.shutdown()


def _logged(work: Callable[[PreparationRun], None], run: PreparationRun) -> None:
    try:
        run.pause()
        work(run)
    except Cancelled:
        pass
    except Exception:
        logger.exception("A preparation could not record its outcome")
