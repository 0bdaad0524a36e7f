"""What an admin downloads: the labeled pool and the answer log."""

import csv
import io
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Literal, TypeAlias

from app.definition.pool_definition import PoolDefinition
from app.errors import Conflict
from app.learners.labeling import Labeling
from app.services.context import Context
from app.services.pools import stored_rows
from app.services.results import current_labels
from app.store import pool_records, query_records
from app.tables.export_formats import Finals, export_csv, export_jsonl, guarded
from app.tables.table import Block, Table

Format: TypeAlias = Literal["csv", "jsonl"]


def labeled_pool(
    context: Context, pool_id: int, format: Format, verbatim: bool, latest: bool
) -> Iterator[bytes]:
    """One snapshot, however long the download takes: stored rows never change."""
    pool = context.pools[pool_id]
    definition, labeling = current_labels.exportable(context.database, pool, latest)

    def blocks() -> Iterator[Block]:
        for block in stored_rows.blocks(context.database, pool_id, definition):
            if pool.definition.undone_appends != definition.undone_appends:
                raise Conflict("Rows were removed from the pool meanwhile. Download it again.")
            yield block

    return written(definition, definition.table, blocks(), labeling, format, verbatim)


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
    text = io.StringIO()
    csv.writer(text).writerow(map(guarded, cells))
    return text.getvalue().encode()


def written(
    definition: PoolDefinition,
    table: Table,
    blocks: Iterable[Block],
    labeling: Labeling,
    format: Format,
    verbatim: bool,
) -> Iterator[bytes]:
    task, names = definition.task, definition.labels.names
    finals = Finals(
        names=[task.written(answer, names) for answer in range(labeling.labels.max(initial=0) + 1)],
        labels=labeling.labels,
        source_names=current_labels.SOURCE_NAMES,
        sources=labeling.sources,
        confidence=labeling.confidence,
    )
    if format == "jsonl":
        return export_jsonl(table, blocks, finals)
    return export_csv(table, blocks, finals, verbatim)
