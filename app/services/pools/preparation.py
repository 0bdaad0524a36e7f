"""Prepare a pool in the background. Its status is the record of the job, so a restart resumes it.

The new arrays are stored beside the old ones, which are erased only once the pool is ready. Until
then the old rows can still be exported.
"""

import logging
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

from app.arrays import Floats, Ints
from app.definition.pool_definition import PoolDefinition
from app.definition.prepared import VECTORS, PreparationRecord, ViewsRecord
from app.errors import NotFound, StorageFull, Unavailable
from app.geometry.encoders import Kind
from app.geometry.inputs import Progress
from app.geometry.label_points import label_points
from app.learners.events import Named
from app.runtime.change import Change
from app.runtime.owner import PoolOwner
from app.runtime.pool_state import PoolState
from app.runtime.preparer import PreparationRun
from app.services.context import Context
from app.services.llm.llm_work import start_llm
from app.services.pools import geometry_building, stored_rows
from app.services.pools.background_work import ArrayWork, patiently, write_arrays
from app.services.pools.named_labels import catch_up
from app.services.pools.view_building import start_views
from app.settings import Settings
from app.store import array_files
from app.store.database import Database

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Order:
    """What a pool is to be prepared from."""

    pool_id: int
    number: int
    definition: PoolDefinition
    known: Ints
    old: PreparationRecord

    @classmethod
    def of(cls, pool_id: int, state: PoolState) -> Self | None:
        if state.status != "preparing":
            return None
        number, known = state.history.config.preparation, state.history.ledger.known.copy()
        return cls(pool_id, number, state.definition, known, state.prepared)


class _Made(NamedTuple):
    record: PreparationRecord
    names: Floats  # as in `Named`


def start_preparation(context: Context, pool: PoolOwner) -> None:
    """Call this once the pool's status is `preparing`."""
    context.view_maker.cancel(pool.id)
    context.llm.hold(pool.id)
    context.preparer.start(pool.id, partial(_run, context, pool))


def _run(context: Context, pool: PoolOwner, run: PreparationRun) -> None:
    with suppress(NotFound):  # The pool was deleted.
        order = patiently(run, partial(pool.read, partial(_Order.of, pool.id)))
        if order is None:
            return
        kept = order.old.folders if order.old.superseded else [VECTORS]
        erase = partial(array_files.erase_all_but, context.database, pool.id, kept)
        outcome = ArrayWork(
            context, pool.id, run, lambda at: partial(_prepare, context.settings, order, at), erase
        ).outcome()
        conclude = partial(_conclude, context.settings, order, outcome)
        if patiently(run, partial(pool.call, conclude)):
            logger.info("Pool %d %s", pool.id, "failed" if isinstance(outcome, str) else "is ready")
            with suppress(StorageFull, Unavailable):  # or else before the next preparation
                pool.edits.run(_erase_unused, context, pool)
                pool.edits.run(catch_up, context, pool, order.definition.label_wordings)
            start_views(context, pool)
            start_llm(context, pool)


def _conclude(settings: Settings, order: _Order, outcome: _Made | str, change: Change) -> bool:
    """Record the outcome, unless an edit has called for another preparation meanwhile."""
    state = change.state
    if state.status != "preparing" or state.history.config.preparation != order.number:
        return False
    if isinstance(outcome, str):
        change.set_status("failed", outcome)
    else:
        wanted = geometry_building.views_wanted(state.definition, settings) != "none"
        record, names = outcome
        due = wanted and "text_model" in record.resolved
        change.set_status("ready")
        change.set_prepared(record.with_views_due() if due else record)
        state.rebuild_learner()
        if len(names) and state.definition.label_wordings == order.definition.label_wordings:
            change.apply(Named(names))
    return True


def _erase_unused(context: Context, pool: PoolOwner) -> None:
    kept = pool.read(lambda state: state.prepared.folders)
    array_files.erase_all_but(context.database, pool.id, kept)


def _prepare(settings: Settings, order: _Order, scratch: Path, progress: Progress) -> _Made:
    with closing(Database(settings.database)) as database:
        kept = _kept_choices(database, order)
        contents = stored_rows.contents(database, order.pool_id, order.definition)
        result = geometry_building.prepared(
            order.definition, contents, order.known, settings, progress, kept
        )
    record = PreparationRecord(
        number=order.number,
        resolved=result.resolved,
        languages=result.languages,
        warnings=result.warnings,
        views=ViewsRecord(second_model=order.old.views.second_model if "text" in kept else None),
    )
    write_arrays(scratch / record.geometry_folder, result.geometry.to_arrays())
    write_arrays(scratch / record.featurizer_folder, result.featurizer.to_arrays())
    return _Made(record, label_points(result.featurizer, order.definition.label_wordings))


def _kept_choices(database: Database, order: _Order) -> dict[Kind, dict[str, str]]:
    """The encoders and models of the last preparation, but for those that an edit has undone."""
    from app.geometry.featurizer import Featurizer

    if (old := order.old.superseded) is None:
        return {}
    arrays = array_files.read_folder(database, order.pool_id, order.old.featurizer_folder)
    choices = Featurizer.from_arrays(arrays).choices()
    return {kind: made for kind, made in choices.items() if kind not in old.choose_anew}
