"""Which pools are in memory. Idle ones leave it, and come back from the database on demand."""

import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from app.runtime.owner import LivePool
from app.settings import Settings
from app.store import pool_records
from app.store.database import Database

SWEEP_SECONDS = 2


class PoolCache:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        self._pools: dict[int, LivePool] = {}
        self._background = ThreadPoolExecutor(4, "learner", _give_way)
        self._loader = ThreadPoolExecutor(32, "loader")
        self._closing = threading.Event()
        threading.Thread(target=self._sweep, daemon=True).start()

    def __getitem__(self, pool_id: int) -> LivePool:
        if pool_id not in self._pools:
            with self._database.session() as session:
                pool_records.get(session, pool_id)
            pool = LivePool(pool_id, self._database, self._background, self._loader)
            self._pools.setdefault(pool_id, pool)
        return self._pools[pool_id]

    def loaded(self) -> list[LivePool]:
        """Most recently used first."""
        loaded = [pool for pool in list(self._pools.values()) if pool.state is not None]
        return sorted(loaded, key=lambda pool: -pool.used_at)

    def close(self) -> None:
        self._closing.set()
        for pool in self.loaded():
            with pool.lock:
                pool.state = None
        self._loader.shutdown()  # No thread may outlive the database's connections.
        self._background.shutdown(cancel_futures=True)

    def _sweep(self) -> None:
        while not self._closing.wait(min(SWEEP_SECONDS, self._settings.idle_seconds)):
            for rank, pool in enumerate(self.loaded()):
                surplus = rank >= self._settings.resident_pools
                # Even a surplus pool stays while people are at work on it.
                _unload_if_idle(
                    pool, min(30 if surplus else float("inf"), self._settings.idle_seconds)
                )


def _give_way() -> None:
    """Requests come before refits, and those before preparation. Only Linux ranks threads."""
    if sys.platform == "linux":
        os.nice(7)


def _unload_if_idle(pool: LivePool, seconds: float) -> None:
    with pool.lock:
        state = pool.state
        if state is None or state.jobs or (state.building and not state.building.done()):
            return
        if time.monotonic() - pool.used_at >= seconds and not pool.labeling.locked():
            pool.state = None
