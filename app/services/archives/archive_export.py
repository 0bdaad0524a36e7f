"""Write a pool's archive.

A worker copies the pool as of one moment into a file, as fast as it can, and the download follows
that file as it grows. So it starts at once, and a slow client keeps no transaction open.
"""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from app.definition.pool_definition import PoolDefinition
from app.definition.prepared import VECTORS, PreparationRecord
from app.errors import on_disk
from app.geometry.inputs import Progress
from app.services.archives.archive_format import (
    ARRAYS,
    POOL,
    ArchivedAction,
    ArchivedAudit,
    ArchivedAuthor,
    ArchivedBlock,
    ArchivedEvent,
    ArchivedPicture,
    ArchivedPool,
    ArchivedQuery,
    ArchivedReply,
    array_file,
    fitted_folders,
)
from app.services.archives.archive_zip import PIECE, ArchiveWriter, packed
from app.services.context import Context
from app.settings import Settings
from app.store import archive_records, pool_records, user_records
from app.store.database import Database, Session
from app.store.schema import (
    Action,
    ArrayChunk,
    AuditId,
    LlmReply,
    LogEntry,
    Query,
    RowBlock,
    RowPicture,
    Summary,
)

FOLLOW_SECONDS = 0.02


def download(context: Context, pool_id: int) -> tuple[Iterator[bytes], str | None]:
    """The content of archive.zip, and the pool's name."""
    with context.database.session() as session:
        name = pool_records.get(session, pool_id).setup["options"]["name"]

    def chunks() -> Iterator[bytes]:
        with on_disk(), TemporaryDirectory(dir=context.scratch, ignore_cleanup_errors=True) as at:
            (path := Path(at) / "archive").touch()
            work = partial(_write_file, context.settings, pool_id, path)
            writing = (thread := ThreadPoolExecutor(1)).submit(context.in_file_worker, work)
            thread.shutdown(wait=False)
            while not path.stat().st_size and not wait([writing], FOLLOW_SECONDS).done:
                pass
            if writing.done():
                writing.result()
            yield b""
            with path.open("rb", buffering=0) as file:
                while not writing.done():
                    yield from iter(partial(file.read, PIECE), b"")
                    wait([writing], FOLLOW_SECONDS)
                writing.result()
                yield from iter(partial(file.read, PIECE), b"")

    # The first step waits for the first bytes, so that an early failure is the response's status.
    next(started := chunks())
    return started, name


def _write_file(settings: Settings, pool_id: int, path: Path, _progress: Progress) -> None:
    def while_wanted(pieces: Iterable[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            path.stat()  # It is removed once the client has gone, which ends the work.
            yield piece

    with (
        closing(Database(settings.database)) as database,
        archive_records.one_moment(database) as session,
        path.open("ab", buffering=PIECE) as file,
        closing(ArchiveWriter(file.write)) as archive,
    ):
        for name, pieces in _files(session, pool_id):
            # Pictures and the features' numbers would take long to pack, and hardly shrink.
            packs = name != ArchivedPicture.FILE and not name.startswith(ARRAYS)
            archive.add(name, while_wanted(pieces), packs)
        archive.finish()


def _files(session: Session, pool_id: int) -> Iterator[tuple[str, Iterable[bytes]]]:
    pool, of_pool = _described(session, pool_id), partial(archive_records.of_pool, session)
    rows = pool.definition.table.rows  # An append that is under way has stored more.
    yield POOL, [pool.model_dump_json().encode()]
    blocks = of_pool(RowBlock, pool_id, RowBlock.row < rows)
    yield ArchivedBlock.FILE, (packed(ArchivedBlock, each, each.data) for each in blocks)
    pictures = of_pool(RowPicture, pool_id, RowPicture.row < rows)
    yield ArchivedPicture.FILE, (packed(ArchivedPicture, each, each.data) for each in pictures)
    log = of_pool(LogEntry, pool_id)
    yield ArchivedEvent.FILE, (packed(ArchivedEvent, each, each.arrays) for each in log)
    ids, names = archive_records.author_ids(session, pool_id), user_records.names(session)
    for kind, records in (
        (ArchivedAuthor, (ArchivedAuthor(id=id_, name=names[id_]) for id_ in ids)),
        (ArchivedQuery, of_pool(Query, pool_id, archive_records.IS_WORK)),
        (ArchivedAction, of_pool(Action, pool_id)),
        (ArchivedAudit, sorted(of_pool(AuditId, pool_id), key=lambda audit: audit.number)),
        (ArchivedReply, of_pool(LlmReply, pool_id)),
    ):
        yield kind.FILE, map(partial(packed, kind), records)
    for folder in (VECTORS, *fitted_folders(pool.status, pool.preparation)):
        for name in archive_records.array_names(session, pool_id, folder):
            if folder != VECTORS or int(name) < rows:
                place = ArrayChunk.folder == folder, ArrayChunk.name == name
                chunks = of_pool(ArrayChunk, pool_id, *place)
                yield array_file(folder, name), (chunk.data for chunk in chunks)


def _described(session: Session, pool_id: int) -> ArchivedPool:
    record = pool_records.get(session, pool_id)
    summary = session.get_one(Summary, pool_id).data
    return ArchivedPool(
        status=record.status,
        error=record.error,
        created_at=record.created_at,
        definition=PoolDefinition.model_validate(record.setup),
        preparation=PreparationRecord.model_validate(record.prepared),
        notices=summary["notices"],
        exhausted_at=summary.get("exhausted_at"),
    )
