"""Show how a file would be read, without making a pool of it."""

from functools import partial
from itertools import chain, islice

from pydantic import BaseModel

from app.definition.options import PoolOptions
from app.geometry.inputs import Progress
from app.limits import Limits
from app.services.context import Context
from app.services.pools.pool_catalog import ColumnView, columns_of
from app.services.pools.uploaded_file import Upload, parse
from app.tables.known_labels import column_labels
from app.tables.layout import plan_layout

SAMPLE_ROWS = 8
SAMPLE_CHARACTERS = 300


class Preview(BaseModel):
    rows: int
    detected: dict[str, str | int]
    warnings: list[str]
    columns: list[ColumnView]
    sample: list[list[str]]  # the first rows, with long cells cut
    labels: list[str]  # those given, or else those in the label column


def preview(context: Context, upload: Upload, options: PoolOptions) -> Preview:
    return context.read_in_worker(partial(_preview, upload, options, context.settings.limits))


def _preview(upload: Upload, options: PoolOptions, limits: Limits, _progress: Progress) -> Preview:
    parsed = parse(upload, options, limits)
    table, labels = parsed.table, options.labels or []
    layout = plan_layout(table, options.columns, labels, parsed.dimensions is not None)
    if layout.label_column is not None:
        labels, _ = column_labels(
            parsed.blocks(), table, layout.label_column, labels or None, limits
        )
    rows = chain.from_iterable(block.rows(len(table.columns)) for block in parsed.blocks())
    return Preview(
        rows=table.rows,
        detected={"format": table.format, **table.detected},
        warnings=table.warnings + layout.warnings,
        columns=columns_of(layout),
        sample=[[cell[:SAMPLE_CHARACTERS] for cell in row] for row in islice(rows, SAMPLE_ROWS)],
        labels=labels,
    )
