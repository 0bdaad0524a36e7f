"""The export in the forms that other tools read: Parquet, RIS, and folders of pictures."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Literal, TypeAlias

from app.definition.pool_definition import PoolDefinition
from app.errors import Conflict
from app.geometry.inputs import Progress
from app.services.context import Context
from app.services.results import exports
from app.settings import Settings
from app.store import row_blocks
from app.store.database import Database
from app.store.schema import RowPicture
from app.tables.feature_values import pixel_png
from app.tables.labeled_rows import LabeledRows
from app.tables.table import Picture

ToolFormat: TypeAlias = Literal["parquet", "ris", "zip"]


def labeled_for_tool(
    context: Context, pool_id: int, format: ToolFormat, verbatim: bool, latest: bool, detailed: bool
) -> tuple[Iterator[bytes], int]:
    """Like `exports.labeled_pool`. A worker writes the whole file before this returns."""
    pool = context.pools[pool_id]
    _check_suits(pool.definition, format)
    definition, finals, pending = exports.labeled_now(context, pool, latest, detailed)

    def write(path: Path) -> None:
        rows = LabeledRows(
            table=definition.table,
            blocks=partial(exports.stored_blocks, context.settings, pool_id, definition),
            pictures=partial(_pictures, context.settings, pool_id, definition),
            finals=exports.for_worker(finals, definition.table.rows, path),
            labels=definition.labels.names,
        )
        context.in_file_worker(partial(_write, format, verbatim, rows, path))
        exports.check_rows_stay(pool, definition)

    return exports.written_to_file(context, write), pending


def _check_suits(definition: PoolDefinition, format: ToolFormat) -> None:
    table = definition.table
    if format == "ris" and table.format != "ris":
        raise Conflict("This pool did not come from a RIS file. Download it as CSV instead.")
    if format == "zip" and not table.has_images and definition.layout.image_shape is None:
        raise Conflict("This pool has no pictures to put in folders. Download it as CSV instead.")


def _pictures(settings: Settings, pool_id: int, definition: PoolDefinition) -> Iterator[Picture]:
    """As annotators see them: stored, or drawn from the rows' numbers."""
    table = definition.table
    if not table.has_images:
        blocks = exports.stored_blocks(settings, pool_id, definition)
        rows = (cells for block in blocks for cells in block.rows(len(table.columns)))
        for row, cells in enumerate(rows):
            yield Picture(row, "image/png", pixel_png(cells, definition.layout, row))
        return
    with closing(Database(settings.database)) as database:
        for found in row_blocks.scan(database, RowPicture, pool_id, table.rows):
            yield Picture(found.row, found.media_type, found.data)


def _write(
    format: ToolFormat, verbatim: bool, rows: LabeledRows, path: Path, _progress: Progress
) -> None:
    # The server starts without pyarrow and rispy.
    from app.tables.folder_export import write_folders
    from app.tables.parquet_export import write_parquet
    from app.tables.ris_export import write_ris

    if format == "zip":
        write_folders(path, rows, verbatim)
    else:
        (write_ris if format == "ris" else write_parquet)(path, rows)
