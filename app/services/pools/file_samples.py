"""The first rows and pictures of a file, for a preview."""

import base64
import io
from itertools import chain, islice

from app.services.pools.uploaded_file import Parsed
from app.tables.feature_values import pixel_png
from app.tables.layout import Layout

SAMPLE_ROWS = 8
SAMPLE_CHARACTERS = 300
THUMBNAIL_PIXELS = 144


def first_rows(parsed: Parsed, layout: Layout) -> list[list[str]]:
    """The cells of the columns that an admin is told of. Long cells are cut."""
    places = layout.listed_places
    return [[row[at][:SAMPLE_CHARACTERS] for at in places] for row in _whole_rows(parsed)]


def first_pictures(parsed: Parsed, layout: Layout, start: int = 0) -> list[str]:
    """Small copies of the pictures that annotators would see, as data URLs.

    `start` is the row of the pool at which the file would begin.
    """
    if parsed.table.has_images:
        return [_thumbnail(picture) for picture in islice(parsed.images(), SAMPLE_ROWS)]
    if layout.image_shape is not None:
        return [_thumbnail(pixel_png(cells, layout, start)) for cells in _whole_rows(parsed)]
    return []


def _whole_rows(parsed: Parsed) -> list[list[str]]:
    width = len(parsed.table.columns)
    rows = chain.from_iterable(block.rows(width) for block in parsed.blocks())
    return list(islice(rows, SAMPLE_ROWS))


def _thumbnail(picture: bytes) -> str:
    from PIL import Image  # The server starts without it.

    image, file = Image.open(io.BytesIO(picture)), io.BytesIO()
    image.thumbnail((THUMBNAIL_PIXELS, THUMBNAIL_PIXELS))
    image.convert("RGBA").save(file, "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
