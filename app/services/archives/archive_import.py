"""Make a new pool from an archive. It stays hidden until its last record is stored."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from app.definition.pool_definition import PoolDefinition
from app.errors import Problem
from app.services.archives.archive_arrays import array_files
from app.services.archives.archive_checks import Checked, checked
from app.services.archives.archive_format import (
    ArchivedAction,
    ArchivedAudit,
    ArchivedBlock,
    ArchivedPicture,
    ArchivedQuery,
    ArchivedReply,
)
from app.services.archives.archive_log import events_in, with_people
from app.services.archives.archive_zip import ArchiveReader, reading
from app.services.context import Context
from app.services.llm.llm_jobs import LlmJob
from app.services.llm.llm_work import start_llm
from app.services.people.accounts import name_key
from app.services.pools.preparation import start_preparation
from app.services.pools.view_building import start_views
from app.store import archive_records, pool_records, user_records
from app.store.database import Database
from app.store.schema import (
    Action,
    ArrayChunk,
    AuditId,
    Base,
    LlmReply,
    LogEntry,
    Pool,
    Query,
    RowBlock,
    RowPicture,
    Summary,
)
from app.store.stored_events import encoded

logger = logging.getLogger(__name__)


def restore(context: Context, path: Path) -> int:
    """Returns the new pool's id. A failure leaves nothing behind."""
    found = context.in_file_worker(partial(checked, path, context.settings))
    database, pool = context.database, found.pool
    record = Pool(
        status=pool_records.HIDDEN,
        error=pool.error,
        setup=_without_llm(pool.definition).model_dump(mode="json"),
        prepared=pool.preparation.model_dump(mode="json"),
        created_at=pool.created_at,
    )
    with database.write() as session:
        session.add(record)
    try:
        with reading(path) as archive:
            _store(context, record.id, archive, _add_authors(database, record.id, found))
            has_replies = archive.files[ArchivedReply.FILE].bytes > 0
        with database.write() as session:
            session.add(Summary(pool_id=record.id, data=found.summary))
            session.get_one(Pool, record.id).status = pool.status
    except BaseException:
        with suppress(Problem):  # If this fails too, the next start erases it.
            pool_records.erase(database, record.id)
            user_records.forget_authors(database)
        raise
    logger.info("Pool %d was imported with %d rows", record.id, pool.definition.table.rows)
    owner = context.pools[record.id]
    if has_replies:  # Those that were paid for, and that the learner has not seen, join it.
        context.llm.of_pool[record.id] = LlmJob()
        start_llm(context, owner)
    if pool.status == "preparing":
        start_preparation(context, owner)
    elif pool.preparation.views_due is not None:
        start_views(context, owner)
    return record.id


def _without_llm(definition: PoolDefinition) -> PoolDefinition:
    """Whoever allowed rows to be sent did so for another server's LLM, and at its cost."""
    if not (rows := definition.options.llm_rows):
        return definition
    warning = (
        f"The import set llm_rows from {rows:,} to 0, so that no row goes to this server's LLM "
        "unasked. The replies so far were kept."
    )
    table = definition.table
    return definition.but(
        options=definition.options.model_copy(update={"llm_rows": 0}),
        table=table.model_copy(update={"warnings": [*table.warnings, warning]}),
    )


def _add_authors(database: Database, pool_id: int, found: Checked) -> dict[int, int]:
    """Returns this server's id for each of the archive's."""
    with database.write() as session:
        added = {
            number: user_records.add_author(session, pool_id, number, name, name_key(name))
            for number, name in found.authors.items()
        }
    return {number: author.id for number, author in added.items()}


def _store(context: Context, pool_id: int, archive: ArchiveReader, ids: Mapping[int, int]) -> None:
    def carried(kind: type[ArchivedBlock | ArchivedPicture]) -> Iterator[dict[str, Any]]:
        for line, data in archive.records(kind):
            yield line.model_dump(exclude={"bytes"}) | {"data": data}

    def log() -> Iterator[dict[str, Any]]:
        for position, (event, at) in enumerate(events_in(archive, context.settings)):
            yield encoded(with_people(event, ids)) | {"position": position, "at": at}

    def queries() -> Iterator[dict[str, Any]]:
        for query in archive.lines(ArchivedQuery):
            # No author can come back to a row that they hold, so others get it at once.
            state = "released" if query.state == "open" else query.state
            yield dict(query, user_id=ids[query.user_id], state=state, expires_at=0)

    def chunks() -> Iterator[dict[str, Any]]:
        for file, folder, name in array_files(archive):
            for number, data in enumerate(archive.pieces(file)):
                yield {"folder": folder, "name": name, "chunk": number, "data": data}

    tables: dict[type[Base], Iterator[dict[str, Any]]] = {
        RowBlock: carried(ArchivedBlock),
        RowPicture: carried(ArchivedPicture),
        LogEntry: log(),
        Query: queries(),
        Action: (dict(each, user_id=ids[each.user_id]) for each in archive.lines(ArchivedAction)),
        AuditId: map(dict, archive.lines(ArchivedAudit)),
        LlmReply: map(dict, archive.lines(ArchivedReply)),
        ArrayChunk: chunks(),
    }
    for model, records in tables.items():
        archive_records.add_all(context.database, model, pool_id, records)
