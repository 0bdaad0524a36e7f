"""What an admin downloads: the labeled pool, labels for new rows, and the answer log."""

import csv
import io
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from app.errors import Conflict
from app.geometry.inputs import Progress
from app.learners.labeling import Labeling, Source
from app.services import labelings, stored
from app.services.context import Context
from app.services.intake import Parsed, Upload, parse
from app.services.options import FileOptions
from app.services.pipeline import Contents, inputs_of
from app.services.setup import Setup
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
    snapshot = labelings.exact(context.pools[pool_id], latest)
    setup = snapshot.setup
    blocks = stored.blocks(context.database, pool_id, setup)
    return _written(setup, setup.table, blocks, snapshot.labeling, format, verbatim)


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
        snapshot = labelings.exact(pool)
        if snapshot.labeling.labels.max() < 0:
            raise Conflict("The pool has no labels to learn from yet. Answer some rows first.")
        parsed, labeling = context.read_apart(
            partial(
                _predict,
                context.settings,
                pool_id,
                snapshot.setup,
                snapshot.labeling,
                upload,
                options,
            )
        )
    return _written(snapshot.setup, parsed.table, parsed.blocks(), labeling, format, verbatim)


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
    setup: Setup,
    labeling: Labeling,
    upload: Upload,
    options: FileOptions,
    _progress: Progress,
) -> tuple[Parsed, Labeling]:
    from app.geometry.featurizer import Featurizer
    from app.learners.classifier import classify

    parsed = parse(upload, options, settings.limits)
    parsed.check_matches(setup.table, setup.vector_dimensions)
    inputs = inputs_of(
        setup,
        Contents(parsed.blocks, parsed.images, parsed.vectors()),
        lambda: values_for_prediction(parsed.blocks(), parsed.table, setup.layout),
    )
    with closing(Database(settings.database)) as database, database.session() as session:
        featurizer = Featurizer.from_arrays(
            array_files.read_folder(database, pool_id, stored.FEATURIZER)
        )
        points = array_files.read_array(session, pool_id, stored.GEOMETRY, "points")
    guesses = classify(points, labeling, featurizer.transform(inputs), setup.options.seed or 0)
    sources = np.full(inputs.rows, Source.PROPAGATED, np.int8)
    return parsed, Labeling(guesses.labels, sources, guesses.confidence)


def _written(
    setup: Setup,
    table: Table,
    blocks: Iterable[Block],
    labeling: Labeling,
    format: Format,
    verbatim: bool,
) -> Iterator[bytes]:
    finals = Finals(
        names=setup.labels.names,
        labels=labeling.labels,
        source_names=labelings.SOURCE_NAMES,
        sources=labeling.sources,
        confidence=labeling.confidence,
    )
    if format == "jsonl":
        return export_jsonl(table, blocks, finals)
    return export_csv(table, blocks, finals, verbatim)
