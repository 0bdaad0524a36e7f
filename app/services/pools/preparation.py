"""Prepare a pool in the background. Its status is the record of the job, so a restart resumes it.

The new arrays are stored beside the old ones, which are erased only once the pool is ready. Until
then the old rows can still be exported. A full disk is waited out.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Self, TypeVar

import numpy as np

from app.arrays import Ints
from app.definition.pool_definition import PoolDefinition
from app.definition.prepared import VECTORS, PreparationRecord
from app.errors import NotFound, Problem, StorageFull, Unavailable, on_disk
from app.geometry.inputs import Progress
from app.runtime.change import Change
from app.runtime.owner import PoolOwner
from app.runtime.pool_state import PoolState
from app.runtime.preparer import PreparationRun
from app.runtime.worker_processes import Cancelled, WorkerDied, run_in_worker
from app.services.context import Context
from app.services.pools import geometry_building, stored_rows
from app.settings import Settings
from app.store import array_files, pool_records
from app.store.database import Database

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

# A pool whose preparation takes the server down must not do so at every start.
MAX_ATTEMPTS = 5
# The waits for room on the disk double, from the first of these up to the second.
WAIT_SECONDS = 0.5, 30
WAITING_FOR_ROOM = "Waiting for room: the disk is full. It goes on once you free some space"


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


def start_preparation(context: Context, pool: PoolOwner) -> None:
    """Call this once the pool's status is `preparing`."""
    context.preparer.start(pool.id, partial(_run, context, pool))


def _run(context: Context, pool: PoolOwner, run: PreparationRun) -> None:
    with suppress(NotFound):  # The pool was deleted.
        order = _patiently(run, partial(pool.read, partial(_Order.of, pool.id)))
        if order is None:
            return
        outcome = _outcome(context, order, run)
        if _patiently(run, partial(pool.call, partial(_conclude, order, outcome))):
            logger.info("Pool %d %s", pool.id, "failed" if isinstance(outcome, str) else "is ready")
            with suppress(StorageFull, Unavailable):  # or else before the next preparation
                pool.edits.run(_erase_unused, context, pool)


def _outcome(context: Context, order: _Order, run: PreparationRun) -> PreparationRecord | str:
    """The record of the preparation, or why it failed."""
    count_attempt = partial(_count_attempt, context.database, order.pool_id)
    cause = "The server stopped each time. If it ran out of memory, give it more."
    try:
        while _patiently(run, partial(count_attempt, 1)) <= MAX_ATTEMPTS:
            try:
                return _patiently(run, partial(_attempt, context, order, run), (StorageFull,))
            except WorkerDied as death:
                cause = str(death)
        return f"Preparation was cut off {MAX_ATTEMPTS} times. {cause}"
    except Cancelled:
        with suppress(Problem):
            count_attempt(-1)
        raise
    except Problem as problem:
        return str(problem)
    except Exception:
        run.pause()
        logger.exception("Preparing pool %d failed", order.pool_id)
        return "Preparation met an error in fewlabel. The server's log has the details."


def _patiently(
    run: PreparationRun,
    step: Callable[[], Result],
    passing: tuple[type[Problem], ...] = (StorageFull, Unavailable),
) -> Result:
    """Repeat a step for as long as it meets a trouble of the disk or the database that can pass."""
    seconds, longest = WAIT_SECONDS
    while True:
        run.pause()
        try:
            return step()
        except passing as trouble:
            run.report(WAITING_FOR_ROOM if isinstance(trouble, StorageFull) else str(trouble), 0)
        run.pause(seconds)
        seconds = min(2 * seconds, longest)


def _count_attempt(database: Database, pool_id: int, step: int) -> int:
    with database.write() as session:
        record = pool_records.get(session, pool_id)
        record.attempts = max(0, record.attempts + step)
    return record.attempts


def _attempt(context: Context, order: _Order, run: PreparationRun) -> PreparationRecord:
    run.report("Starting", 0)
    with on_disk(), TemporaryDirectory(dir=context.scratch, ignore_cleanup_errors=True) as name:
        work = partial(_prepare, context.settings, order, Path(name))
        record = run_in_worker(work, context.scratch, run.report, run.is_cancelled)
        _patiently(run, partial(_save, context.database, order, Path(name), run))
    return record


def _save(database: Database, order: _Order, scratch: Path, run: PreparationRun) -> None:
    files = sorted(scratch.glob("*/*.npy"))

    def reporting() -> Iterator[tuple[str, str, Path]]:
        for done, file in enumerate(files):
            run.pause()
            run.report("Saving", done / len(files))
            yield file.parent.name, file.stem, file

    # First erase what an earlier attempt left.
    kept = order.old.folders if order.old.superseded else [VECTORS]
    array_files.erase_all_but(database, order.pool_id, kept)
    array_files.store_files(database, order.pool_id, reporting())


def _conclude(order: _Order, outcome: PreparationRecord | str, change: Change) -> bool:
    """Record the outcome, unless an edit has called for another preparation meanwhile."""
    state = change.state
    if state.status != "preparing" or state.history.config.preparation != order.number:
        return False
    if isinstance(outcome, str):
        change.set_status("failed", outcome)
    else:
        change.set_status("ready")
        change.set_prepared(outcome)
        state.rebuild_learner()
    return True


def _erase_unused(context: Context, pool: PoolOwner) -> None:
    kept = pool.read(lambda state: state.prepared.folders)
    array_files.erase_all_but(context.database, pool.id, kept)


def _prepare(
    settings: Settings, order: _Order, scratch: Path, progress: Progress
) -> PreparationRecord:
    """This runs in a worker, which only reads the database and leaves its arrays in `scratch`."""
    with closing(Database(settings.database)) as database:
        contents = stored_rows.contents(database, order.pool_id, order.definition)
        result = geometry_building.prepared(
            order.definition, contents, order.known, settings, progress
        )
    resolved = {"encoder": result.encoder, "representation": result.representation}
    record = PreparationRecord(number=order.number, resolved=resolved, warnings=result.warnings)
    for folder, named in (
        (record.geometry_folder, result.geometry.to_arrays()),
        (record.featurizer_folder, result.featurizer.to_arrays()),
    ):
        (scratch / folder).mkdir()
        for name, array in named.items():
            with (scratch / folder / f"{name}.npy").open("wb") as file:
                # Given a real file, numpy writes in C and reports a full disk without its errno.
                np.save(SimpleNamespace(write=file.write), array, allow_pickle=False)
    return record
