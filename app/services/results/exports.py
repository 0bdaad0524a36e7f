"""What an admin downloads: the labeled pool and the answer log."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, TypeAlias

import numpy as np

from app.arrays import UNKNOWN, Bools
from app.definition.pool_definition import Blocks, PoolDefinition
from app.errors import Conflict, on_disk
from app.geometry.inputs import Progress
from app.learners.labeling import Labeling
from app.runtime.owner import PoolOwner
from app.services.context import Context
from app.services.pools import stored_rows
from app.services.results import current_labels, export_details
from app.services.results.current_labels import Begun
from app.settings import Settings
from app.store import pool_records, query_records
from app.store.database import Database
from app.tables.detail_columns import DetailFile, Details
from app.tables.excel_export import check_fits_excel, write_xlsx
from app.tables.export_formats import (
    Finals,
    added_columns,
    csv_header,
    csv_lines,
    csv_rows,
    export_csv,
    export_jsonl,
    guarded,
)
from app.tables.table import Block, Table

Format: TypeAlias = Literal["csv", "jsonl", "xlsx"]
CHUNK_BYTES = 2**18
# The last line of a CSV export that fails, for clients and proxies that overlook the broken
# connection. Its quote is never closed, so that strict readers refuse the file.
BROKEN_OFF = b'"This export failed and is incomplete. Download it again.'


def labeled_pool(
    context: Context, pool_id: int, format: Format, verbatim: bool, latest: bool, detailed: bool
) -> tuple[Iterator[bytes], int]:
    """One snapshot, however long the download takes, and how many appended rows it lacks."""
    pool = context.pools[pool_id]
    if format == "xlsx" and pool.read(lambda state: state.status) == "ready":
        check_fits_excel(pool.definition.table)  # The labeling of so many rows takes a while.
    begun, details, pending = _begin(context, pool, latest, detailed)
    definition = begun.definition

    def blocks() -> Iterator[Block]:
        for block in stored_rows.blocks(context.database, pool_id, definition):
            check_rows_stay(pool, definition)
            yield block

    if format == "csv":
        return _header_first(begun, details, blocks(), verbatim), pending
    finals = finals_of(definition, begun.labeling(), begun.certified, details)
    if format == "jsonl":
        return _gathered(export_jsonl(definition.table, blocks(), finals)), pending
    stored = partial(stored_blocks, context.settings, pool_id, definition)
    chunks = as_workbook(context, definition.table, stored, finals)
    check_rows_stay(pool, definition)
    return chunks, pending


def labeled_now(
    context: Context, pool: PoolOwner, latest: bool, detailed: bool
) -> tuple[PoolDefinition, Finals, int]:
    """What every form of the export holds, and how many appended rows it lacks."""
    begun, details, pending = _begin(context, pool, latest, detailed)
    finals = finals_of(begun.definition, begun.labeling(), begun.certified, details)
    return begun.definition, finals, pending


def _begin(
    context: Context, pool: PoolOwner, latest: bool, detailed: bool
) -> tuple[Begun, Details | None, int]:
    """Whatever refuses an export does so here."""
    if detailed:
        begun, details = export_details.with_details(pool, latest)
    else:
        begun, details = current_labels.begin_export(context.database, pool, latest), None
    return begun, details, max(pool.definition.table.rows - begun.definition.table.rows, 0)


def _header_first(
    begun: Begun, details: Details | None, blocks: Iterable[Block], verbatim: bool
) -> Iterator[bytes]:
    """The CSV file, whose header leaves before the machine has labeled the rows."""
    definition, certified = begun.definition, begun.certified
    columns = added_columns(certified is not None, definition.labels.names if details else None)
    yield csv_header(definition.table, columns, verbatim)
    try:
        finals = finals_of(definition, begun.labeling(), certified, details)
        yield from _gathered(csv_rows(definition.table, blocks, finals, verbatim))
    except Exception:
        yield BROKEN_OFF
        raise


def _gathered(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Fewer and larger chunks, since each one costs the server a change of threads."""
    held = bytearray()
    for chunk in chunks:
        held += chunk
        if len(held) >= CHUNK_BYTES:
            yield bytes(held)
            held.clear()
    if held:
        yield bytes(held)


def check_rows_stay(pool: PoolOwner, exported: PoolDefinition) -> None:
    if pool.definition.undone_appends != exported.undone_appends:
        raise Conflict("Rows were removed from the pool meanwhile. Download it again.")


def for_worker(finals: Finals, rows: int, beside: Path) -> Finals:
    """The same, with any details in a file next to this one, for another process to read."""
    if finals.details is None:
        return finals
    chunks = export_details.in_chunks(finals.details, rows)
    return replace(finals, details=DetailFile.of(beside.with_name("details"), chunks))


def stored_blocks(settings: Settings, pool_id: int, definition: PoolDefinition) -> Iterator[Block]:
    """A worker process reads the rows over a connection of its own."""
    with closing(Database(settings.database)) as database:
        yield from stored_rows.blocks(database, pool_id, definition)


def answer_log(context: Context, pool_id: int) -> Iterator[bytes]:
    """Every answer, skip, undo, ruling, withdrawal and bulk label, oldest first, as CSV."""
    yield _line(["time", "user", "action", "row", "label", "note"])
    for action, name in query_records.actions(context.database, pool_id):
        at = datetime.fromtimestamp(action.at, UTC).isoformat(timespec="milliseconds")
        row = "" if action.row is None else str(action.row)
        yield _line([at, name, action.action, row, action.label or "", action.note or ""])
    with context.database.session() as session:
        pool_records.get(session, pool_id)  # A log that a deletion cut short must not look whole.


def _line(cells: list[str]) -> bytes:
    return csv_lines([map(guarded, cells)])


def finals_of(
    definition: PoolDefinition,
    labeling: Labeling,
    certified: Bools | None = None,
    details: Details | None = None,
) -> Finals:
    names, labels, separator = definition.labels.names, labeling.labels, definition.separator
    if separator is None:
        answers = np.arange(len(names) if details else labels.max(initial=UNKNOWN) + 1)
    else:
        answers = np.unique(labels[labels != UNKNOWN])
        labels = np.where(labels == UNKNOWN, UNKNOWN, answers.searchsorted(labels))
    task = definition.task if separator is None else labeling.task
    written = [task.written(answer, names) for answer in answers.tolist()]
    return Finals(
        names=[it if isinstance(it, str) else (separator or "").join(it) for it in written],
        all_labels=None if separator is None else names,
        lists=None if separator is None else written,
        separator=separator or "",
        labels=labels,
        source_names=current_labels.SOURCE_NAMES,
        sources=labeling.sources,
        confidence=labeling.confidence,
        certified=certified,
        details=details,
    )


def as_text(
    table: Table, blocks: Iterable[Block], finals: Finals, format: Format, verbatim: bool
) -> Iterator[bytes]:
    if format == "jsonl":
        return export_jsonl(table, blocks, finals)
    return export_csv(table, blocks, finals, verbatim)


def as_workbook(context: Context, table: Table, blocks: Blocks, finals: Finals) -> Iterator[bytes]:
    """A worker writes the whole file before this returns, so `blocks` must be picklable."""
    check_fits_excel(table, len(finals.columns))

    def write(path: Path) -> None:
        sent = for_worker(finals, table.rows, path)
        context.in_file_worker(partial(_write_workbook, table, blocks, sent, path))

    return written_to_file(context, write)


def written_to_file(context: Context, write: Callable[[Path], None]) -> Iterator[bytes]:
    """The content of the temporary file that this function writes."""

    def chunks() -> Iterator[bytes]:
        with on_disk(), TemporaryDirectory(dir=context.scratch) as folder:
            write(path := Path(folder) / "download")
            yield b""
            with path.open("rb") as file:
                yield from iter(partial(file.read, CHUNK_BYTES), b"")

    # The first step builds the file now, while a failure can still be the response's status. The
    # folder is removed when the generator ends or is dropped.
    next(started := chunks())
    return started


def _write_workbook(
    table: Table, blocks: Blocks, finals: Finals, path: Path, _progress: Progress
) -> None:
    write_xlsx(path, table, blocks(), finals)
