"""What the use cases work with: the database, the pools in memory and the background work."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from app.errors import on_disk
from app.geometry.inputs import Progress
from app.runtime.pool_cache import PoolCache
from app.runtime.preparer import Preparer
from app.runtime.turns import Turns
from app.runtime.worker_processes import Result, preload, run_in_worker
from app.services.llm.llm_jobs import LlmJobs
from app.services.people.rate_limits import RateLimits
from app.settings import Settings
from app.store.database import Database

FILES_AT_ONCE = 4

# Each worker runs the main script anew, so the command line is among these.
PRELOADED = ["app.cli", "app.services.worker_imports"]
preload(PRELOADED)


@dataclass(frozen=True)
class Context:
    settings: Settings
    database: Database
    pools: PoolCache
    preparer: Preparer
    view_maker: Preparer  # It has a queue of its own, so that no preparation waits for it.
    llm: LlmJobs
    rates: RateLimits
    scratch: Path  # for temporary files; emptied at each start
    _file_turns: Turns = field(default_factory=lambda: Turns(FILES_AT_ONCE))

    def in_file_worker(self, work: Callable[[Progress], Result]) -> Result:
        """Work on a user's file in a worker process, a few files at a time."""
        with on_disk():
            return self._file_turns.run(lambda: run_in_worker(work, self.scratch))
