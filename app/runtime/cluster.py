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
from queue import SimpleQueue
from typing import Any

from app.arrays import Array
from app.errors import Unavailable
from app.geometry.geometry import Geometry
from app.geometry.matrices import spans
from app.geometry.parallel import REPLY_SECONDS, connect, result_of, threads_of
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
        # The garbage collector adds to it, in any thread. Only this kind of queue is safe for that.
        self._unwanted: SimpleQueue[str | None] = SimpleQueue()
        threading.Thread(target=self._drop_unwanted, daemon=True).start()

    def serving(self, geometry: Geometry) -> Geometry:
        """The same geometry, with a runner that uses this cluster."""
        return replace(geometry, runner=_ClusterRunner(self, self.share(geometry.to_arrays())))

    def share(self, arrays: Mapping[str, Array]) -> "_Shared":
        """The workers drop their copies of these arrays when the result is no longer held."""
        shared = _Shared(arrays)
        weakref.finalize(shared, self._unwanted.put, shared.key)
        return shared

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
        self._unwanted.put(None)
        if self._client is not None:
            self._client.close()

    def _drop_unwanted(self) -> None:
        for key in iter(self._unwanted.get, None):
            if self._client is not None:
                with suppress(Exception):  # A worker that is out of reach drops idle copies itself.
                    self._client.run(pool_copies.drop, key, callback_timeout=REPLY_SECONDS)


class _Shared:
    """Arrays that a worker is sent once, when its first task finds them missing."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.key, self.arrays = secrets.token_hex(16), arrays
        self._sending = threading.Lock()

    def send(self, client: Any, worker: str) -> None:
        def call(function: Callable[..., Any], *arguments: object) -> Any:
            where = {"workers": [worker], "callback_timeout": REPLY_SECONDS}
            return client.run(function, self.key, *arguments, **where)[worker]

        forms = {name: (array.shape, array.dtype) for name, array in self.arrays.items()}
        try:
            with self._sending:
                if call(pool_copies.begin, forms):
                    for name, array in self.arrays.items():
                        for span in spans(
                            len(array), max(SENT_BYTES // (array[:1].nbytes or 1), 1)
                        ):
                            call(pool_copies.fill, name, span, array[span])
                    call(pool_copies.finish)
        except Exception:
            if worker in threads_of(client):
                raise  # Otherwise it has died, and another takes the task.


class _ClusterRunner(Runner):
    def __init__(self, cluster: Cluster, pool: _Shared) -> None:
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
            shared.append(self._cluster.share(common))
        with ThreadPoolExecutor(at_once) as threads:
            yield from threads.map(partial(self._one_on, client, shared), works)

    def _common_to(self, *works: object) -> dict[str, Array]:
        """A model's own large arrays, such as another model's predictions for all rows."""
        first, second, pool = map(pool_copies.large_arrays_in, (*works, self._pool.arrays))
        return {name: first[name] for name in (first.keys() & second.keys()) - pool.keys()}

    def _one_on(self, client: Any, shared: list[_Shared], work: Callable[[], Result]) -> Result:
        by_key = {each.key: each for each in shared}
        arrays = {name: array for each in shared for name, array in each.arrays.items()}
        # The task holds its work, so the scheduler can give it to another worker if one dies.
        task = partial(pool_copies.work_on, list(by_key), pool_copies.pack(work, arrays))
        place: dict[str, Any] = {}
        while True:
            future = client.submit(task, pure=False, priority=PRIORITY, **place)
            outcome = result_of(future, WAIT_FOR_WORKER_SECONDS)
            if not isinstance(outcome, pool_copies.Missing):
                result: Result = pool_copies.unpack(outcome, arrays, self)
                return result
            by_key[outcome.key].send(client, outcome.worker)
            place = {"workers": [outcome.worker], "allow_other_workers": True}
