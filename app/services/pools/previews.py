"""Show how a file would be read, without making a pool of it."""

from functools import partial
from itertools import chain, islice

from pydantic import BaseModel

from app.definition.options import PoolOptions
from app.definition.pool_definition import first_labels
from app.geometry.inputs import Progress
from app.limits import Limits
from app.services.context import Context
from app.services.pools.pool_catalog import ColumnView, columns_of
from app.services.pools.uploaded_file import Upload, parse
from app.tables.layout import obvious_label_column, plan_layout

SAMPLE_ROWS = 8
SAMPLE_CHARACTERS = 300


class Preview(BaseModel):
    rows: int
    detected: dict[str, str | int]
    warnings: list[str]
    columns: list[ColumnView]
    sample: list[list[str]]  # the first rows, with long cells cut
    labels: list[str]  # those given, or else those in the label column
    header_in_doubt: bool  # the warnings then say what to set
    suggested_label_column: str | None  # the one with the labels of the tool that wrote the file
    nested_fields: list[str]  # paths that are not among the columns, but can be named as one


def preview(context: Context, upload: Upload, options: PoolOptions) -> Preview:
    return context.read_in_worker(partial(_preview, upload, options, context.settings.limits))


def _preview(upload: Upload, options: PoolOptions, limits: Limits, _progress: Progress) -> Preview:
    parsed = parse(upload, options, limits)
    table = parsed.table
    options, labels, _ = first_labels(table, parsed.blocks, options, limits)
    layout = plan_layout(table, options.columns, labels, parsed.dimensions is not None)
    places = layout.listed_places
    rows = chain.from_iterable(block.rows(len(table.columns)) for block in parsed.blocks())
    return Preview(
        rows=table.rows,
        detected={"format": table.format, **table.detected},
        warnings=table.warnings + layout.warnings,
        columns=columns_of(layout),
        sample=[
            [row[at][:SAMPLE_CHARACTERS] for at in places] for row in islice(rows, SAMPLE_ROWS)
        ],
        labels=labels,
        header_in_doubt="header_in_doubt" in table.detected,
        suggested_label_column=obvious_label_column(table),
        nested_fields=[column.name for column in layout.columns if not column.is_listed],
    )
