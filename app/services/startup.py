"""Open the database: as its server, or for a command that runs beside the server."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from app.definition.prepared import PreparationRecord
from app.errors import Invalid
from app.runtime.pool_cache import PoolCache
from app.runtime.preparer import Preparer
from app.services.context import Context
from app.services.llm.chat_endpoint import ChatEndpoint
from app.services.llm.llm_jobs import LlmJobs
from app.services.llm.llm_work import resume_llm
from app.services.people.rate_limits import RateLimits
from app.services.pools.preparation import start_preparation
from app.services.pools.view_building import start_views
from app.settings import Settings
from app.store import pool_records, user_records
from app.store.backups import back_up
from app.store.database import Database
from app.store.migrate import is_current, migrate


@contextmanager
def serving(settings: Settings, replaced: Callable[[], None] = lambda: None) -> Iterator[Context]:
    """Claim and migrate the database, and take up whatever the last server left unfinished.

    `replaced` is called if another server takes the database over while this one is cut off.
    """
    with ExitStack() as stack:
        database = stack.enter_context(closing(_opened(settings)))
        stack.enter_context(database.owned())
        migrate(database)
        database.stay_owner(replaced)
        scratch = settings.scratch
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(mode=0o700, exist_ok=True)
        pools = stack.enter_context(closing(PoolCache(database, settings)))
        llm = stack.enter_context(closing(LlmJobs(ChatEndpoint.of(settings))))
        # Workers are handed the settings, and only the endpoint may hold its secrets.
        settings = settings.model_copy(update={"llm_url": None, "llm_key": None})
        view_maker = stack.enter_context(closing(Preparer(1)))
        preparer = stack.enter_context(closing(Preparer(settings.preparation_workers)))
        rates = RateLimits(settings)
        context = Context(settings, database, pools, preparer, view_maker, llm, rates, scratch)
        with database.session() as session:
            abandoned = pool_records.ids_with(session, pool_records.HIDDEN)
            unprepared = pool_records.ids_with(session, "preparing")
            records = pool_records.preparation_records(session)
        for pool_id in abandoned:
            pool_records.erase(database, pool_id)
        user_records.forget_authors(database)
        resume_llm(context)
        for pool_id in unprepared:
            start_preparation(context, pools[pool_id])
        for pool_id, record in records.items():
            if PreparationRecord.model_validate(record).views_due is not None:
                start_views(context, pools[pool_id])
        yield context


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
