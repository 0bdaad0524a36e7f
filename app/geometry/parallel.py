"""Run a pure function on many blocks, here or on a Dask cluster, with the same results."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from app.errors import Unavailable
from app.geometry.inputs import Progress, no_progress

Block = TypeVar("Block")
Result = TypeVar("Result")

CONNECT_SECONDS = 10
WAIT_FOR_WORKER_SECONDS = 120
REPLY_SECONDS = 30  # A scheduler or a worker that is silent for so long counts as lost.
BLOCKS_AHEAD_PER_THREAD = 3


class ClusterUnusable(Unavailable):
    pass


@dataclass(frozen=True)
class Workers:
    progress: Progress = no_progress
    client: Any = None  # A distributed.Client, or None to work in this process.
    patience: float = 0  # For so many seconds it waits while the cluster has no worker.

    def map(
        self, stage: str, work: Callable[[Block], Result], blocks: Iterable[Block], count: int
    ) -> Iterator[Result]:
        """Yield the results of the `count` blocks in order, holding only a few at a time."""
        self.progress(stage, 0.0)
        results = map(work, blocks) if self.client is None else self._remote(work, blocks)
        for done, result in enumerate(results, 1):
            self.progress(stage, done / count)
            yield result

    def _remote(self, work: Callable[[Block], Result], blocks: Iterable[Block]) -> Iterator[Result]:
        from distributed import KilledWorker

        pending: deque[Any] = deque()
        try:
            for block in blocks:
                # A block travels inside its task, so the scheduler can run it again if a worker
                # dies. `partial` keeps Dask from searching the block for keys of other tasks.
                pending.append(self.client.submit(partial(work, block), pure=False))
                if len(pending) > BLOCKS_AHEAD_PER_THREAD * sum(threads_of(self.client).values()):
                    yield result_of(pending.popleft(), self.patience)
            while pending:
                yield result_of(pending.popleft(), self.patience)
        except (CancelledError, KilledWorker, OSError) as error:
            raise _unusable(error) from error


HERE = Workers()


@contextmanager
def workers_at(
    scheduler: str | None, progress: Progress, patience: float | None = None
) -> Iterator[Workers]:
    if not scheduler:
        yield Workers(progress)
        return
    with connect(scheduler) as client:
        yield Workers(progress, client, patience or WAIT_FOR_WORKER_SECONDS)


def connect(scheduler: str) -> Any:
    """Return a `distributed.Client`."""
    try:
        import dask
        from distributed import Client

        dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"})
        return Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (ImportError, OSError, ValueError) as error:
        raise _unusable(error) from error


def result_of(future: Any, patience: float) -> Any:
    """Wait for a task's result, but for only `patience` seconds while there is no worker."""
    deadline = time.monotonic() + patience
    while True:
        try:
            return future.result(timeout=1)
        except TimeoutError:
            if future.status == "error":
                raise
        if threads_of(future.client):
            deadline = time.monotonic() + patience
        elif time.monotonic() > deadline:
            raise TimeoutError("it has no worker")


def threads_of(client: Any) -> dict[str, int]:
    """The number of threads of each worker, by its address."""
    return dict(client.nthreads(callback_timeout=REPLY_SECONDS))


def _unusable(error: BaseException) -> ClusterUnusable:
    cause = str(error).rstrip(".") or "it does not reply"
    return ClusterUnusable(
        f"The Dask cluster cannot be used: {cause}. It needs a scheduler and a worker, each with "
        "fewlabel and its `dask` extra. Or unset FEWLABEL_DASK_SCHEDULER."
    )
