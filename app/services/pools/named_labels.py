"""Have a prepared pool's text model read the labels' names again, after they have changed."""

import logging
from contextlib import closing
from functools import partial

from app.arrays import Floats
from app.definition.pool_definition import PoolDefinition
from app.errors import Problem
from app.geometry.inputs import Progress
from app.geometry.label_points import NO_POINTS, label_points
from app.learners.events import Named
from app.runtime.change import Change
from app.runtime.owner import PoolOwner
from app.services.context import Context
from app.settings import Settings
from app.store import array_files
from app.store.database import Database

logger = logging.getLogger(__name__)


def renamed(context: Context, pool: PoolOwner, definition: PoolDefinition) -> list[Named]:
    """The event that the change to this definition calls for, if any. See `_named`."""
    before, wordings = pool.definition, definition.label_wordings
    is_due = wordings != before.label_wordings and definition.features == before.features
    return _named(context, pool, wordings) if is_due else []


def catch_up(context: Context, pool: PoolOwner, read: list[str]) -> None:
    """Follow any change of the labels since a preparation `read` their wordings."""
    if (wordings := pool.definition.label_wordings) != read:
        for event in _named(context, pool, wordings):
            pool.call(partial(Change.apply, event=event))


def _named(context: Context, pool: PoolOwner, wordings: list[str]) -> list[Named]:
    """The event for these wordings. A pool that is not ready gets one when it is prepared.

    Call it within a turn of the pool's edits. If the model fails, the pool does without the names.
    """
    status, prepared = pool.read(lambda state: (state.status, state.prepared))
    if status != "ready":
        return []
    read = partial(_points, context.settings, pool.id, prepared.featurizer_folder, wordings)
    try:
        return [Named(context.in_file_worker(read) if wordings else NO_POINTS)]
    except Problem as problem:
        logger.warning("Pool %d does without its labels' names: %s", pool.id, problem)
        return [Named(NO_POINTS)]


def _points(
    settings: Settings, pool_id: int, folder: str, wordings: list[str], _progress: Progress
) -> Floats:
    from app.geometry.featurizer import Featurizer

    with closing(Database(settings.database)) as database:
        arrays = array_files.read_folder(database, pool_id, folder)
    return label_points(Featurizer.from_arrays(arrays), wordings)
