"""Show how a file would be read, without making a pool of it."""

from functools import partial

from pydantic import BaseModel

from app.definition.options import PoolOptions
from app.definition.pool_definition import first_labels
from app.geometry.inputs import Progress
from app.limits import Limits
from app.services.context import Context
from app.services.pools.file_samples import first_pictures, first_rows
from app.services.pools.pool_catalog import ColumnView, columns_of
from app.services.pools.uploaded_file import Upload, parse
from app.tables.layout import obvious_label_column, plan_layout


class Preview(BaseModel):
    rows: int
    detected: dict[str, str | int]
    warnings: list[str]
    columns: list[ColumnView]
    sample: list[list[str]]  # the first rows, with long cells cut
    pictures: list[str]  # those of the first rows, as data URLs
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
    return Preview(
        rows=table.rows,
        detected={"format": table.format, **table.detected},
        warnings=table.warnings + layout.warnings,
        columns=columns_of(layout),
        sample=first_rows(parsed, layout),
        pictures=first_pictures(parsed, layout),
        labels=labels,
        header_in_doubt="header_in_doubt" in table.detected,
        suggested_label_column=obvious_label_column(table),
        nested_fields=[column.name for column in layout.columns if not column.is_listed],
    )
