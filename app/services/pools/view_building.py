"""Make a ready pool's extra views in the background, and have them join its learner.

The pool's record says that they are due, so a restart begins them again. Until they have joined,
the pool goes on with the views that it had.
"""

import logging
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from app.arrays import Array
from app.definition.pool_definition import PoolDefinition
from app.definition.prepared import PreparationRecord, ViewsRecord
from app.errors import NotFound, StorageFull, Unavailable
from app.geometry.geometry import space_arrays
from app.geometry.inputs import Progress
from app.learners.events import ViewsChanged
from app.runtime.change import Change
from app.runtime.owner import PoolOwner
from app.runtime.pool_state import PoolState
from app.runtime.preparer import PreparationRun
from app.services.context import Context
from app.services.pools import geometry_building, stored_rows
from app.services.pools.background_work import ArrayWork, patiently, write_arrays
from app.settings import Settings
from app.store import array_files
from app.store.database import Database

logger = logging.getLogger(__name__)

NICENESS = 19  # Preparations come first, since people wait for those.
FREEZE_SECONDS = 0.2


@dataclass(frozen=True)
class _Order:
    pool_id: int
    definition: PoolDefinition
    prepared: PreparationRecord
    number: int

    @classmethod
    def of(cls, pool_id: int, state: PoolState) -> Self | None:
        number = state.prepared.views_due
        if state.status != "ready" or number is None:
            return None
        return cls(pool_id, state.definition, state.prepared, number)

    def stands(self, state: PoolState) -> bool:
        now = state.prepared.number, state.prepared.views_due
        return state.status == "ready" and now == (self.prepared.number, self.number)


def start_views(context: Context, pool: PoolOwner) -> None:
    """Stop any work on the pool's views, and begin on those that are due now."""
    with suppress(RuntimeError):  # The server is stopping, and its next start sees to them.
        context.view_maker.start(pool.id, partial(_run, context, pool))


def _run(context: Context, pool: PoolOwner, run: PreparationRun) -> None:
    with suppress(NotFound):  # The pool was deleted.
        order = patiently(run, partial(pool.read, partial(_Order.of, pool.id)))
        if order is None:
            return
        erase = partial(_erase, context.database, pool.id, order.prepared)
        work = ArrayWork(
            context,
            pool.id,
            run,
            lambda at: partial(_compute, context.settings, order, at),
            partial(erase, order.number),
            NICENESS,
        )
        if isinstance(made := work.outcome(), str):
            warning = f"The extra views of the texts could not be made. {made}"
            made = ViewsRecord(number=order.number, warnings=[warning])
        # Predictions read the record and then the arrays, within one turn of the edits.
        join = partial(pool.edits.run, pool.call, partial(_join, order, made))
        while (joined := patiently(run, join)) is None:
            run.pause(FREEZE_SECONDS)
        if joined:
            logger.info("Pool %d has %d extra views", pool.id, len(made.names))
            with suppress(StorageFull, Unavailable):  # or else with the next preparation
                pool.edits.run(erase, order.prepared.views.number)


def _erase(database: Database, pool_id: int, prepared: PreparationRecord, number: int) -> None:
    array_files.erase_folders(database, pool_id, prepared.view_folders(number))


def _join(order: _Order, made: ViewsRecord, change: Change) -> bool | None:
    """Return whether the views were still wanted, or None if they have to wait a moment."""
    state = change.state
    if not order.stands(state):
        return False
    if state.loop is not None and state.loop.is_freezing:
        return None  # A new learner would lose the audit that an admin is waiting for.
    if made.names or state.prepared.views.names:
        state.geometry = None
        state.rebuild_learner()
        change.apply(ViewsChanged(made.names))
    change.set_prepared(state.prepared.model_copy(update={"views": made, "views_due": None}))
    change.set_status("ready")  # This sets the count of attempts back.
    return True


def _compute(settings: Settings, order: _Order, scratch: Path, progress: Progress) -> ViewsRecord:
    from app.geometry.featurizer import Featurizer

    prepared, pool_id = order.prepared, order.pool_id
    with closing(Database(settings.database)) as database:
        arrays = array_files.read_folder(database, pool_id, prepared.featurizer_folder)

        def points() -> Array:
            with database.session() as session:
                return array_files.read_array(session, pool_id, prepared.geometry_folder, "points")

        made = geometry_building.views(
            order.definition,
            stored_rows.contents(database, pool_id, order.definition),
            Featurizer.from_arrays(arrays),
            points,
            settings,
            progress,
            prepared.views.second_model,
        )
    if made is None:
        return ViewsRecord(number=order.number)
    spaces, maker = prepared.view_folders(order.number)
    write_arrays(scratch / spaces, space_arrays(made.spaces))
    write_arrays(scratch / maker, made.maker.to_arrays())
    return ViewsRecord(
        number=order.number,
        names=sorted(made.spaces),
        second_model=made.plan.second_model,
        warnings=made.plan.warnings,
    )
