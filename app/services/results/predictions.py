"""Label a file of new rows from what a pool has learned, without storing them."""

from collections.abc import Iterator
from functools import partial

from app.definition.options import FileOptions
from app.geometry.inputs import Progress, no_progress
from app.geometry.parallel import ClusterUnusable, workers_at
from app.runtime.cluster import WAIT_FOR_WORKER_SECONDS
from app.services.context import Context
from app.services.model_files.learned import Learned, learned_by, trained
from app.services.pools.uploaded_file import Parsed, Upload
from app.services.results.exports import Format, as_text, as_workbook, finals_of
from app.settings import Settings
from app.tables.export_formats import Finals


def predictions(
    context: Context,
    pool_id: int,
    upload: Upload,
    options: FileOptions,
    format: Format,
    verbatim: bool,
    detailed: bool,
) -> tuple[Iterator[bytes], list[str]]:
    """The uploaded rows with their labels, and the warnings about the file.

    `upload.scratch` must outlast the iterator.
    """
    pool = context.pools[pool_id]

    def predicted() -> tuple[Parsed, Finals]:
        learned = learned_by(pool, detailed)
        work = partial(_predict, context.settings, learned, upload, options, detailed)
        return context.in_file_worker(work)

    parsed, finals = pool.edits.run(predicted)
    table = parsed.table
    if format == "xlsx":
        return as_workbook(context, table, parsed.blocks, finals), table.warnings
    return as_text(table, parsed.blocks(), finals, format, verbatim), table.warnings


def _predict(
    settings: Settings,
    learned: Learned,
    upload: Upload,
    options: FileOptions,
    detailed: bool,
    progress: Progress,
) -> tuple[Parsed, Finals]:
    def on(scheduler: str | None) -> tuple[Parsed, Finals]:
        with workers_at(scheduler, no_progress, WAIT_FOR_WORKER_SECONDS) as workers:
            model = trained(learned, settings, workers)
            parsed = model.read(upload, options, settings.limits)
            labeling, details = model.label(parsed, settings.limits, detailed, progress, workers)
        return parsed, finals_of(model.definition, labeling, details=details)

    try:
        return on(settings.dask_scheduler)
    except ClusterUnusable:
        return on(None)
