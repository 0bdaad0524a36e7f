"""Which pools are in memory. Idle ones leave it, and come back from the database on demand."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib import import_module

from app.learners import registry
from app.runtime.cluster import Cluster
from app.runtime.loading import Loader
from app.runtime.owner import PoolOwner, Threads
from app.runtime.refit_process import NICENESS, RefitProcess, in_background
from app.runtime.turns import Turns
from app.settings import Settings
from app.store import pool_records
from app.store.database import Database

SWEEP_SECONDS = 2
# Even beyond the number of pools that may stay, one stays for so long after it was last used.
SURPLUS_SECONDS = 30

# Two threads that enter scikit-learn's circular imports at different points can break them.
_importing = Turns()
registry.importer = cache(lambda name: _importing.run(import_module, name))


class PoolCache:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        scheduler = settings.dask_scheduler
        self._elsewhere = Cluster(scheduler) if scheduler else RefitProcess(settings.scratch)
        self._loader = Loader(database, settings.scratch, self._elsewhere)
        self._owners: dict[int, PoolOwner] = {}
        self._threads = Threads(
            commands=ThreadPoolExecutor(256, "commands"),
            loading=ThreadPoolExecutor(32, "loading"),
            jobs=ThreadPoolExecutor(4, "jobs", _give_way),
        )
        self._closing = threading.Event()
        threading.Thread(target=self._sweep, daemon=True).start()

    def __getitem__(self, pool_id: int) -> PoolOwner:
        if pool_id not in self._owners:
            with self._database.session() as session:
                pool_records.get(session, pool_id)
            self._owners.setdefault(pool_id, PoolOwner(pool_id, self._loader, self._threads))
        return self._owners[pool_id]

    def loaded(self) -> list[PoolOwner]:
        """Most recently used first."""
        loaded = [pool for pool in list(self._owners.values()) if pool.committed is not None]
        return sorted(loaded, key=lambda pool: -pool.used_at)

    def close(self) -> None:
        """No thread may outlive the database's connections."""
        self._closing.set()
        self._threads.commands.shutdown()
        for pool in self.loaded():
            pool.committed = None  # The results of the work that is still running are dropped.
        self._elsewhere.close()
        self._threads.loading.shutdown()
        self._threads.jobs.shutdown(cancel_futures=True)

    def _sweep(self) -> None:
        idle_seconds = self._settings.idle_seconds
        while not self._closing.wait(min(SWEEP_SECONDS, idle_seconds)):
            for rank, pool in enumerate(self.loaded()):
                surplus = rank >= self._settings.resident_pools
                pool.unload_if_idle(min(SURPLUS_SECONDS, idle_seconds) if surplus else idle_seconds)


def _give_way() -> None:
    """Only Linux ranks threads."""
    in_background.set(True)
    if sys.platform == "linux":
        os.nice(NICENESS)
