"""What an admin downloads: the labeled pool, labels for new rows, and the answer log."""

import csv
import io
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from app.definition.options import FileOptions
from app.definition.pool_definition import PoolDefinition
from app.errors import Conflict
from app.geometry.inputs import Progress
from app.learners.labeling import Labeling, Source
from app.services.context import Context
from app.services.pools import stored_rows
from app.services.pools.geometry_building import Contents, inputs_of
from app.services.pools.uploaded_file import Parsed, Upload, parse
from app.services.results import current_labels
from app.settings import Settings
from app.store import array_files, query_records
from app.store.database import Database
from app.tables.export_formats import Finals, export_csv, export_jsonl, guarded
from app.tables.feature_values import values_for_prediction
from app.tables.table import Block, Table

Format: TypeAlias = Literal["csv", "jsonl"]


def labeled_pool(
    context: Context, pool_id: int, format: Format, verbatim: bool, latest: bool
) -> Iterator[bytes]:
    """One snapshot, however long the download takes: stored rows never change."""
    snapshot = current_labels.exact(context.pools[pool_id], latest)
    definition = snapshot.definition
    blocks = stored_rows.blocks(context.database, pool_id, definition)
    return _written(definition, definition.table, blocks, snapshot.labeling, format, verbatim)


def predictions(
    context: Context,
    pool_id: int,
    upload: Upload,
    options: FileOptions,
    format: Format,
    verbatim: bool,
) -> Iterator[bytes]:
    """The uploaded rows with their labels. `upload.scratch` must outlast the iterator."""
    pool = context.pools[pool_id]
    with pool.editing:  # Preparing it anew would replace the arrays that the worker reads.
        snapshot = current_labels.exact(pool)
        if snapshot.labeling.labels.max() < 0:
            raise Conflict("The pool has no labels to learn from yet. Answer some rows first.")
        parsed, labeling = context.read_in_worker(
            partial(
                _predict,
                context.settings,
                pool_id,
                snapshot.definition,
                snapshot.labeling,
                upload,
                options,
            )
        )
    return _written(snapshot.definition, parsed.table, parsed.blocks(), labeling, format, verbatim)


def answer_log(context: Context, pool_id: int) -> Iterator[bytes]:
    """Every answer, skip, undo, ruling, withdrawal and bulk label, oldest first, as CSV."""
    yield _line(["time", "user", "action", "row", "label", "note"])
    for action, name in query_records.actions(context.database, pool_id):
        at = datetime.fromtimestamp(action.at, UTC).isoformat(timespec="milliseconds")
        row = "" if action.row is None else str(action.row)
        yield _line([at, name, action.action, row, action.label or "", action.note or ""])


def _line(cells: list[str]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(map(guarded, cells))
    return text.getvalue().encode()


def _predict(
    settings: Settings,
    pool_id: int,
    definition: PoolDefinition,
    labeling: Labeling,
    upload: Upload,
    options: FileOptions,
    _progress: Progress,
) -> tuple[Parsed, Labeling]:
    from app.geometry.featurizer import Featurizer
    from app.learners.classifier import classify

    parsed = parse(upload, options, settings.limits)
    parsed.check_matches(definition.table, definition.vector_dimensions)
    inputs = inputs_of(
        definition,
        Contents(parsed.blocks, parsed.images, parsed.vectors()),
        lambda: values_for_prediction(parsed.blocks(), parsed.table, definition.layout),
    )
    with closing(Database(settings.database)) as database, database.session() as session:
        featurizer = Featurizer.from_arrays(
            array_files.read_folder(database, pool_id, stored_rows.FEATURIZER)
        )
        points = array_files.read_array(session, pool_id, stored_rows.GEOMETRY, "points")
    guesses = classify(points, labeling, featurizer.transform(inputs), definition.options.seed or 0)
    sources = np.full(inputs.rows, Source.PROPAGATED, np.int8)
    return parsed, Labeling(guesses.labels, sources, guesses.confidence)


def _written(
    definition: PoolDefinition,
    table: Table,
    blocks: Iterable[Block],
    labeling: Labeling,
    format: Format,
    verbatim: bool,
) -> Iterator[bytes]:
    finals = Finals(
        names=definition.labels.names,
        labels=labeling.labels,
        source_names=current_labels.SOURCE_NAMES,
        sources=labeling.sources,
        confidence=labeling.confidence,
    )
    if format == "jsonl":
        return export_jsonl(table, blocks, finals)
    return export_csv(table, blocks, finals, verbatim)
