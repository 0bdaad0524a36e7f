"""Send a prepared pool's refits and scoring to a Dask cluster.

While the cluster cannot be used, the server does that work itself, so that nobody is held up.
"""

import logging
import secrets
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from app.arrays import Array
from app.errors import Unavailable
from app.geometry.geometry import Geometry
from app.geometry.matrices import spans
from app.geometry.parallel import connect, result_of
from app.geometry.runner import Result, Runner
from app.runtime import pool_copies

logger = logging.getLogger(__name__)

WAIT_FOR_WORKER_SECONDS = 5
RETRY_SECONDS = 60  # The cluster is left alone for so long after it has failed.
TASKS_PER_THREAD = 2
PRIORITY = 10  # People wait for this work, so it comes before the blocks of a preparation.
SENT_BYTES = 2**24


class Cluster:
    """The server's one connection to the scheduler, which is made when it is first needed."""

    def __init__(self, scheduler: str) -> None:
        self._scheduler = scheduler
        self._client: Any = None
        self._connecting = threading.Lock()
        self._retry_at = 0.0
        self._is_closed = False
        self._dropping = ThreadPoolExecutor(1, "dropping")

    def serving(self, geometry: Geometry) -> Geometry:
        """The same geometry, with a runner that uses this cluster."""
        runner = _ClusterRunner(self, geometry.to_arrays())
        # The garbage collector may call this in any thread, so it only queues the work.
        weakref.finalize(runner, self._drop_soon, runner.key).atexit = False
        return replace(geometry, runner=runner)

    def client(self) -> Any:
        """A `distributed.Client`, or None for a while after a failure."""
        with self._connecting:
            if self._is_closed or time.monotonic() < self._retry_at:
                return None
            if self._client is None or self._client.status == "closed":
                try:
                    self._client = connect(self._scheduler)
                except Unavailable as error:
                    self.give_up(error)
                    return None
            return self._client

    def give_up(self, error: Exception) -> None:
        if self._is_closed:
            raise Unavailable("The server is stopping. Try again when it is back.") from error
        logger.warning("The server does the Dask cluster's work itself for now: %r", error)
        self._retry_at = time.monotonic() + RETRY_SECONDS

    def close(self) -> None:
        self._is_closed = True
        self._dropping.shutdown(wait=False, cancel_futures=True)
        if self._client is not None:
            self._client.close()

    def _drop_soon(self, key: str) -> None:
        if self._client is not None:
            with suppress(RuntimeError):  # The server is stopping.
                self._dropping.submit(self._client.run, pool_copies.drop, key, on_error="ignore")


class _ClusterRunner(Runner):
    """A worker is sent the pool's arrays once, when its first task finds them missing."""

    def __init__(self, cluster: Cluster, arrays: Mapping[str, Array]) -> None:
        self.key = secrets.token_hex(16)
        self._cluster, self._arrays = cluster, arrays
        self._sending = threading.Lock()

    def run_all(self, works: Sequence[Callable[[], Result]]) -> list[Result]:
        results: list[Result] = []
        if (client := self._cluster.client()) is not None:
            try:
                results.extend(self._all_on(client, works))
            except Exception as error:  # If it is the work's own, it comes again below.
                self._cluster.give_up(error)
        return results + super().run_all(works[len(results) :])

    def _all_on(self, client: Any, works: Sequence[Callable[[], Result]]) -> Iterator[Result]:
        at_once = TASKS_PER_THREAD * sum(client.nthreads().values())
        if not at_once:
            raise Unavailable("The cluster has no worker.")
        with ThreadPoolExecutor(at_once) as threads:
            yield from threads.map(partial(self._one_on, client), works)

    def _one_on(self, client: Any, work: Callable[[], Result]) -> Result:
        # The task holds its work, so the scheduler can give it to another worker if one dies.
        task = partial(pool_copies.work_on, self.key, pool_copies.pack(work, self._arrays))
        place: dict[str, Any] = {}
        while True:
            future = client.submit(task, pure=False, priority=PRIORITY, **place)
            outcome = result_of(future, WAIT_FOR_WORKER_SECONDS)
            if not isinstance(outcome, pool_copies.Missing):
                result: Result = pool_copies.unpack(outcome, self._arrays, self)
                return result
            self._send_arrays(client, outcome.worker)
            place = {"workers": [outcome.worker], "allow_other_workers": True}

    def _send_arrays(self, client: Any, worker: str) -> None:
        def call(function: Callable[..., Any], *arguments: object) -> Any:
            return client.run(function, self.key, *arguments, workers=[worker])[worker]

        forms = {name: (array.shape, array.dtype) for name, array in self._arrays.items()}
        try:
            with self._sending:
                if call(pool_copies.begin, forms):
                    for name, array in self._arrays.items():
                        for span in spans(len(array), SENT_BYTES // (array[:1].nbytes or 1)):
                            call(pool_copies.fill, name, span, array[span])
                    call(pool_copies.finish)
        except Exception:
            if worker in client.nthreads():
                raise  # Otherwise it has died, and another takes the task.
