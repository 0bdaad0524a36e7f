"""Label a file of new rows from what a pool has learned, without storing them."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from app.arrays import Array, Floats
from app.definition.options import FileOptions
from app.definition.pool_definition import PoolDefinition
from app.definition.prepared import PreparationRecord
from app.errors import Conflict
from app.geometry.inputs import Inputs, Progress
from app.learners.estimate.evidence import stack_of
from app.learners.hints import Predictions
from app.learners.knowledge import Source
from app.learners.labeling import Guesses, Labeling
from app.learners.registry import load
from app.runtime.owner import PoolOwner, read_geometry
from app.services.context import Context
from app.services.pools.file_predictions import predictions_for_new_rows
from app.services.pools.geometry_building import Contents, inputs_of
from app.services.pools.uploaded_file import Parsed, Upload, parse
from app.services.results import current_labels
from app.services.results.exports import Format, as_text, as_workbook, finals_of
from app.settings import Settings
from app.store import array_files
from app.store.database import Database
from app.tables.detail_columns import DetailFile, packed
from app.tables.feature_values import FeatureValues, values_for_prediction

if TYPE_CHECKING:
    from app.learners.models.model import Model
    from app.learners.models.set_model import SetModel


@dataclass(frozen=True)
class _Learned:
    """What a worker is given of the pool. It reads the geometry from the database."""

    pool_id: int
    definition: PoolDefinition
    prepared: PreparationRecord
    labeling: Labeling
    stack: dict[str, Array] | None
    by_stack: bool  # Whether the stack gives the labels, and not only the details.
    detailed: bool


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
    # An edit could have the pool prepared anew, which erases the arrays that the worker reads.
    definition, parsed, labeling, details = pool.edits.run(
        _predicted, context, pool, upload, options, detailed
    )
    table, finals = parsed.table, finals_of(definition, labeling, details=details)
    if format == "xlsx":
        return as_workbook(context, table, parsed.blocks, finals), table.warnings
    return as_text(table, parsed.blocks(), finals, format, verbatim), table.warnings


def _predicted(
    context: Context, pool: PoolOwner, upload: Upload, options: FileOptions, detailed: bool
) -> tuple[PoolDefinition, Parsed, Labeling, DetailFile | None]:
    found = current_labels.exact(pool)
    if not pool.read(lambda state: state.history.ledger.has_labels or state.history.hints_alone):
        raise Conflict("The pool has no labels to learn from yet. Answer some rows first.")
    prepared = pool.read(lambda state: state.prepared)
    by_stack = (stack := _model_of(pool)) is not None
    if detailed and not by_stack:
        stack = _as_arrays(stack_of(pool.read_with_loop(lambda _, loop: loop.snapshot())))
    learned = _Learned(
        pool.id, found.definition, prepared, found.labeling, stack, by_stack, detailed
    )
    work = partial(_predict, context.settings, learned, upload, options)
    return found.definition, *context.read_in_worker(work)


def _model_of(pool: PoolOwner) -> dict[str, Array] | None:
    """The stack behind the pool's labels. The export has usually fitted it already."""
    now = pool.read_with_loop(lambda _, loop: loop.snapshot())
    if now.propagator != "stack":
        return None
    if now.find is not None:
        return _as_arrays(stack_of(now))  # A search never goes by the graph.
    labeling_model = load("app.learners.propagators.stack:labeling_model")
    return _as_arrays(labeling_model(now.geometry, now.examples, now.seed, now.model, now.hints))


def _as_arrays(model: "Model | SetModel | None") -> dict[str, Array] | None:
    to_arrays = load("app.learners.models.model_arrays:to_arrays")
    arrays: dict[str, Array] | None = None if model is None else to_arrays(model)
    return arrays


def _predict(
    settings: Settings,
    learned: _Learned,
    upload: Upload,
    options: FileOptions,
    _progress: Progress,
) -> tuple[Parsed, Labeling, DetailFile | None]:
    from app.geometry.featurizer import Featurizer

    definition = learned.definition
    parsed = parse(upload, options, settings.limits, like=definition.table, joins=False)
    parsed.check_matches(definition.table, definition.vector_dimensions)

    def read() -> FeatureValues:
        values = values_for_prediction(parsed.blocks(), parsed.table, definition.layout)
        parsed.table.warnings += values.warnings
        return values

    inputs = inputs_of(definition, Contents(parsed.blocks, parsed.images, parsed.vectors()), read)
    with closing(Database(settings.database)) as database:
        folder = learned.prepared.featurizer_folder
        featurizer = Featurizer.from_arrays(
            array_files.read_folder(database, learned.pool_id, folder)
        )
        points = featurizer.transform(inputs)
        said = predictions_for_new_rows(definition, parsed, settings.limits)
        views = featurizer.views_within(points)
        return parsed, *_guess(database, learned, inputs, points, views, said, upload.scratch)


def _guess(
    database: Database,
    learned: _Learned,
    inputs: Inputs,
    new_points: Floats,
    views: dict[str, Floats],
    said: dict[str, Predictions],
    scratch: Path,
) -> tuple[Labeling, DetailFile | None]:
    from app.geometry.extra_views import ViewMaker
    from app.learners.classifier import classify, predict
    from app.learners.label_probabilities import of_new_rows
    from app.learners.models.model_arrays import from_arrays

    seed = learned.definition.options.seed or 0
    place = learned.pool_id, learned.prepared.geometry_folder
    if not learned.by_stack and not learned.detailed:
        with database.session() as session:
            points = array_files.read_array(session, *place, "points")
        return _as_labeling(classify(points, learned.labeling, new_points, seed)), None
    prepared = learned.prepared
    if prepared.views.names:
        folder = prepared.view_folders(prepared.views.number)[1]
        maker = ViewMaker(array_files.read_folder(database, learned.pool_id, folder))
        views = views | maker.transform(inputs, new_points)
    geometry = read_geometry(database, learned.pool_id, prepared)
    stack = None if learned.stack is None else from_arrays(learned.stack)
    if not learned.by_stack or stack is None:
        guesses = classify(geometry.points, learned.labeling, new_points, seed)
    else:
        guesses = predict(geometry, learned.labeling, stack, new_points, seed, views, said)
    labeling, classes = _as_labeling(guesses), len(learned.definition.labels)
    if not learned.detailed:
        return labeling, None
    chunks = of_new_rows(geometry, stack, labeling, classes, new_points, seed, views, said)
    return labeling, DetailFile.of(scratch / "details", (packed(*chunk) for chunk in chunks))


def _as_labeling(guesses: Guesses) -> Labeling:
    sources = np.full(len(guesses.labels), Source.PROPAGATED, np.int8)
    return Labeling(guesses.labels, sources, guesses.confidence)
