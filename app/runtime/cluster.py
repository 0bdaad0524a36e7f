"""Send a prepared pool's refits and scoring to a Dask cluster.

While the cluster cannot be used, the server does that work itself, so that nobody is held up.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

from app.arrays import Array
from app.errors import Unavailable
from app.geometry.geometry import Geometry
from app.geometry.parallel import REPLY_SECONDS, connect, result_of, threads_of
from app.geometry.runner import Result, Runner
from app.runtime import pool_copies
from app.runtime.shared_arrays import SharedArrays, Sharing

logger = logging.getLogger(__name__)

WAIT_FOR_WORKER_SECONDS = 5
RETRY_SECONDS = 60  # The cluster is left alone for so long after it has failed.
TASKS_PER_THREAD = 2
PRIORITY = 10  # People wait for this work, so it comes before the blocks of a preparation.


class Cluster:
    """The server's one connection to the scheduler, which is made when it is first needed."""

    def __init__(self, scheduler: str) -> None:
        self._scheduler = scheduler
        self._client: Any = None
        self._connecting = threading.Lock()
        self._retry_at = 0.0
        self._is_closed = False
        self.sharing = Sharing(self._call_on_all)

    def serving(self, geometry: Geometry) -> Geometry:
        """The same geometry, with a runner that uses this cluster."""
        pool = self.sharing.share(geometry.to_arrays())
        return replace(geometry, runner=_ClusterRunner(self, pool))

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
        self.sharing.close()
        if self._client is not None:
            self._client.close()

    def _call_on_all(self, *call: object) -> None:
        if self._client is not None:
            self._client.run(*call, callback_timeout=REPLY_SECONDS)


class _ClusterRunner(Runner):
    def __init__(self, cluster: Cluster, pool: SharedArrays) -> None:
        self._cluster, self._pool = cluster, pool

    def run_all(self, works: Sequence[Callable[[], Result]]) -> list[Result]:
        results: list[Result] = []
        if (client := self._cluster.client()) is not None:
            try:
                results.extend(self._all_on(client, works))
            except Exception as error:  # If it is the work's own, it comes again below.
                self._cluster.give_up(error)
        return results + super().run_all(works[len(results) :])

    def _all_on(self, client: Any, works: Sequence[Callable[[], Result]]) -> Iterator[Result]:
        if not (at_once := TASKS_PER_THREAD * sum(threads_of(client).values())):
            raise Unavailable("The cluster has no worker.")
        shared = [self._pool]
        if len(works) > 1 and (common := self._common_to(*works[:2])):
            shared.append(self._cluster.sharing.share(common))
        with ThreadPoolExecutor(at_once) as threads:
            yield from threads.map(partial(self._one_on, client, shared), works)

    def _common_to(self, *works: object) -> dict[str, Array]:
        """A model's own large arrays, such as another model's predictions for all rows."""
        first, second, pool = map(pool_copies.large_arrays_in, (*works, self._pool.arrays))
        return {name: first[name] for name in (first.keys() & second.keys()) - pool.keys()}

    def _one_on(
        self, client: Any, shared: list[SharedArrays], work: Callable[[], Result]
    ) -> Result:
        by_key = {each.key: each for each in shared}
        arrays = {name: array for each in shared for name, array in each.arrays.items()}
        # The task holds its work, so the scheduler can give it to another worker if one dies.
        task = partial(_on_worker, list(by_key), pool_copies.pack(work, arrays))
        place: dict[str, Any] = {}
        while True:
            future = client.submit(task, pure=False, priority=PRIORITY, **place)
            worker, outcome = result_of(future, WAIT_FOR_WORKER_SECONDS)
            if not isinstance(outcome, pool_copies.Missing):
                result: Result = pool_copies.unpack(outcome, arrays, self)
                return result
            _send(by_key[outcome.key], client, worker)
            place = {"workers": [worker], "allow_other_workers": True}


def _on_worker(keys: list[str], work: bytes) -> tuple[str, bytes | pool_copies.Missing]:
    from distributed import get_worker

    return get_worker().address, pool_copies.work_on(keys, work)


def _send(shared: SharedArrays, client: Any, worker: str) -> None:
    where = {"workers": [worker], "callback_timeout": REPLY_SECONDS}
    try:
        shared.send(lambda *call: client.run(*call, **where)[worker])
    except Exception:
        if worker in threads_of(client):
            raise  # Otherwise it has died, and another takes the task.
