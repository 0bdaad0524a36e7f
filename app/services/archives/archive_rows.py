"""Check an archive's rows and pictures, as an upload of them to this server would be."""

import io

from pydantic import BaseModel, ValidationError

from app.definition.pool_definition import PoolDefinition
from app.limits import Limits
from app.services.archives.archive_arrays import header_of
from app.services.archives.archive_format import ArchivedBlock, ArchivedPicture
from app.services.archives.archive_zip import ArchiveReader, damaged
from app.tables.table import Table

# A character takes at most six bytes in JSON, and nested fields are copied once.
BYTES_A_CHARACTER = 12
BYTES_A_PIXEL = 8
SLACK = 2**24


class _Cells(BaseModel):
    rows: list[list[str]]
    types: list[str]


def check_shape(definition: PoolDefinition, limits: Limits) -> None:
    table, labels = definition.table, definition.labels
    if table.rows > limits.max_rows:
        raise limits.refusal("max_rows", f"The archive has {table.rows:,} rows")
    width = max(len(table.file_columns), definition.vector_dimensions or 0)
    if width > limits.max_columns:
        raise limits.refusal("max_columns", f"The archive has {width:,} columns")
    if len(labels) > limits.max_labels:
        raise limits.refusal("max_labels", f"The archive has {len(labels):,} labels")
    for holder in (definition, definition.before_append):
        if holder is None:
            continue
        described = holder.table.headers, holder.table.profiles, holder.layout.columns
        if any(len(each) != len(holder.table.columns) for each in described):
            raise damaged("its lists of the columns differ in length")
    if len({label.id for label in labels.labels}) != len(labels):
        raise damaged("two of its labels have one id")


def check_rows(archive: ArchiveReader, table: Table, limits: Limits) -> None:
    def check_size(size: int) -> None:
        if size > BYTES_A_CHARACTER * limits.max_row_characters + SLACK:
            raise limits.refusal("max_row_characters", "A row of the archive is too long")

    row = 0
    for block, payload in archive.records(ArchivedBlock, check_size):
        count = _matrix_rows(payload) if block.kind == "matrix" else _text_rows(payload, limits)
        if (block.row, block.size) != (row, count):
            raise damaged(f"its rows from row {row:,} on are not as it says")
        row += count
    if row != table.rows:
        raise damaged(f"it has {row:,} rows instead of {table.rows:,}")


def check_pictures(archive: ArchiveReader, table: Table, limits: Limits) -> None:
    def check_size(size: int) -> None:
        if size > BYTES_A_PIXEL * limits.max_image_pixels + SLACK:
            raise limits.refusal("max_image_pixels", "A picture in the archive is too large")

    count = 0
    for picture, data in archive.records(ArchivedPicture, check_size):
        pixels = _pixels(data, picture.media_type)
        if picture.row != count or pixels is None:
            raise damaged(f"the picture of row {count:,} is missing or not of its type")
        if pixels > limits.max_image_pixels:
            what = f"The picture of row {count:,} has {pixels:,} pixels"
            raise limits.refusal("max_image_pixels", what)
        count += 1
    if count != table.rows * table.has_images:
        raise damaged(f"it has {count:,} pictures for {table.rows:,} rows")


def _matrix_rows(payload: bytes) -> int:
    header = header_of(io.BytesIO(payload), len(payload), ArchivedBlock.FILE)
    return header.shape[0] if len(header.shape) == 2 and header.dtype.kind in "iuf" else 0


def _text_rows(payload: bytes, limits: Limits) -> int:
    """How many rows there are, or 0 if this is no block of text."""
    try:
        cells = _Cells.model_validate_json(payload)
    except ValidationError:
        return 0
    if len(payload) > min(limits.max_cell_characters, limits.max_row_characters):
        for row in cells.rows:
            if max(map(len, row), default=0) > limits.max_cell_characters:
                raise limits.refusal("max_cell_characters", "A cell of the archive is too long")
            if sum(map(len, row)) > limits.max_row_characters:
                raise limits.refusal("max_row_characters", "A row of the archive is too long")
    return len(cells.rows) if len(cells.types) in (0, len(cells.rows)) else 0


def _pixels(data: bytes, media_type: str) -> int | None:
    from PIL import Image

    import app.tables.formats.pictures  # noqa: F401  It puts our limit in the place of Pillow's.

    try:
        with Image.open(io.BytesIO(data), formats=[media_type.split("/")[1].upper()]) as image:
            return image.width * image.height
    except (OSError, ValueError):
        return None
