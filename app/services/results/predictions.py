"""Label a file of new rows from what a pool has learned, without storing them."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial

import numpy as np

from app.definition.options import FileOptions
from app.definition.pool_definition import PoolDefinition
from app.definition.prepared import PreparationRecord
from app.errors import Conflict
from app.geometry.inputs import Progress
from app.learners.knowledge import Source
from app.learners.labeling import Labeling
from app.runtime.owner import PoolOwner
from app.services.context import Context
from app.services.pools.geometry_building import Contents, inputs_of
from app.services.pools.uploaded_file import Parsed, Upload, parse
from app.services.results import current_labels
from app.services.results.exports import Format, written
from app.settings import Settings
from app.store import array_files
from app.store.database import Database
from app.tables.feature_values import values_for_prediction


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
    # An edit could have the pool prepared anew, which erases the arrays that the worker reads.
    definition, parsed, labeling = pool.edits.run(_predicted, context, pool, upload, options)
    return written(definition, parsed.table, parsed.blocks(), labeling, format, verbatim)


def _predicted(
    context: Context, pool: PoolOwner, upload: Upload, options: FileOptions
) -> tuple[PoolDefinition, Parsed, Labeling]:
    found = current_labels.exact(pool)
    if found.labeling.labels.max() < 0:
        raise Conflict("The pool has no labels to learn from yet. Answer some rows first.")
    prepared = pool.read(lambda state: state.prepared)
    learned = pool.id, found.definition, prepared, found.labeling
    work = partial(_predict, context.settings, *learned, upload, options)
    return found.definition, *context.read_in_worker(work)


def _predict(
    settings: Settings,
    pool_id: int,
    definition: PoolDefinition,
    prepared: PreparationRecord,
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
            array_files.read_folder(database, pool_id, prepared.featurizer_folder)
        )
        points = array_files.read_array(session, pool_id, prepared.geometry_folder, "points")
    guesses = classify(points, labeling, featurizer.transform(inputs), definition.options.seed or 0)
    sources = np.full(inputs.rows, Source.PROPAGATED, np.int8)
    return parsed, Labeling(guesses.labels, sources, guesses.confidence)
