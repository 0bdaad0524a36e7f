"""What the use cases work with: the database, the pools in memory and the background work."""

import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from app.errors import Invalid, on_disk
from app.geometry.inputs import Progress
from app.runtime.pool_cache import PoolCache
from app.runtime.worker_processes import Result, run_in_worker
from app.services.people.rate_limits import RateLimits
from app.services.pools.preparation import Preparer
from app.settings import Settings
from app.store import pool_records
from app.store.backups import back_up
from app.store.database import Database
from app.store.migrate import is_current, migrate


@dataclass(frozen=True)
class Context:
    settings: Settings
    database: Database
    pools: PoolCache
    preparer: Preparer
    rates: RateLimits
    scratch: Path  # for temporary files; emptied at each start
    _readers: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(4))

    def read_in_worker(self, work: Callable[[Progress], Result]) -> Result:
        """Work on a user's file in a worker process, a few files at a time."""
        with self._readers, on_disk():
            return run_in_worker(work, self.scratch)


@contextmanager
def serving(settings: Settings) -> Iterator[Context]:
    """Claim and migrate the database, and take up whatever the last server left unfinished."""
    with ExitStack() as stack:
        database = stack.enter_context(closing(_opened(settings)))
        stack.enter_context(database.owned())
        migrate(database)
        scratch = settings.data_dir / "fewlabel-scratch"
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(mode=0o700, exist_ok=True)
        cache = stack.enter_context(closing(PoolCache(database, settings)))
        preparer = stack.enter_context(closing(Preparer(database, settings, scratch)))
        with database.session() as session:
            abandoned = pool_records.ids_with(session, pool_records.HIDDEN)
            unprepared = pool_records.ids_with(session, "preparing")
        for pool_id in abandoned:
            pool_records.erase(database, pool_id)
        for pool_id in unprepared:
            preparer.start(cache[pool_id])
        yield Context(settings, database, cache, preparer, RateLimits(settings), scratch)


@contextmanager
def visiting(settings: Settings, *, create: bool = False) -> Iterator[Database]:
    """The database, for a command that may run beside the server."""
    with closing(_opened(settings) if create else _existing(settings)) as database:
        if not is_current(database):
            with database.owned():
                migrate(database)
        yield database


def backup(settings: Settings, target: Path) -> None:
    with closing(_existing(settings)) as database:
        back_up(database, target)


def _opened(settings: Settings) -> Database:
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    return Database(settings.database)


def _existing(settings: Settings) -> Database:
    database = Database(settings.database)
    if database.file is not None and not database.file.exists():
        raise Invalid(f"There is no database at {database.file}. Name its folder with --data-dir.")
    return database
