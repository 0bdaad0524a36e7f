"""Prepare pools in the background. A pool's status is the job's record, so a restart resumes."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from pydantic import BaseModel

from app.arrays import Ints
from app.definition.pool_definition import PoolDefinition
from app.errors import NotFound, Problem, on_disk
from app.geometry.inputs import Progress
from app.runtime.owner import LivePool
from app.runtime.worker_processes import Cancelled, WorkerDied, run_in_worker
from app.services.pools import geometry_building, stored_rows
from app.settings import Settings
from app.store import array_files, pool_records
from app.store.database import Database

logger = logging.getLogger(__name__)

# A pool whose preparation takes the server down must not do so at every start.
MAX_ATTEMPTS = 5


class Stage(BaseModel):
    stage: str
    fraction: float  # of this stage
    seconds_left: float | None = None  # in this stage


QUEUED = Stage(stage="Waiting for its turn", fraction=0)


@dataclass
class _Job:
    # Held while it runs, and shared with the pool's earlier jobs, which write the same arrays.
    busy: threading.Lock
    stage: Stage = field(default_factory=lambda: QUEUED)
    since: float = 0.0
    cancelled: threading.Event = field(default_factory=threading.Event)

    def report(self, stage: str, fraction: float) -> None:
        if stage != self.stage.stage:
            self.since = time.monotonic()
        spent = time.monotonic() - self.since
        left = round(spent * (1 - fraction) / fraction) if fraction > 0 and spent > 2 else None
        self.stage = Stage(stage=stage, fraction=fraction, seconds_left=left)


class Preparer:
    def __init__(self, database: Database, settings: Settings, scratch: Path) -> None:
        self._database = database
        self._settings = settings
        self._scratch = scratch
        self._jobs: dict[int, _Job] = {}
        self._threads = ThreadPoolExecutor(settings.preparation_workers, "preparation")

    def start(self, pool: LivePool) -> None:
        """Begin anew. Call with the pool's lock, once its status is `preparing`."""
        if earlier := self._jobs.get(pool.id):
            earlier.cancelled.set()
        job = self._jobs[pool.id] = _Job(earlier.busy if earlier else threading.Lock())
        self._threads.submit(self._run, pool, job)

    def stop(self, pool_id: int) -> None:
        """Return once nothing more is written for this pool. Call without the pool's lock."""
        if job := self._jobs.pop(pool_id, None):
            job.cancelled.set()
            with job.busy:
                pass

    def stage(self, pool_id: int) -> Stage:
        return job.stage if (job := self._jobs.get(pool_id)) else QUEUED

    def close(self) -> None:
        for job in list(self._jobs.values()):
            job.cancelled.set()
        self._threads.shutdown()

    def _run(self, pool: LivePool, job: _Job) -> None:
        with job.busy:
            outcome = self._outcome(pool, job)
            while not job.cancelled.is_set():
                try:
                    self._conclude(pool, job, outcome)
                    break
                except Problem as problem:  # a full disk, until someone makes room
                    job.report(str(problem), 0)
                    job.cancelled.wait(2)

    def _outcome(self, pool: LivePool, job: _Job) -> dict[str, Any] | str:
        """What preparation chose, or why it failed."""
        cause = "The server stopped each time. If it ran out of memory, give it more."
        try:
            while not job.cancelled.is_set() and self._count_attempt(pool.id, 1) <= MAX_ATTEMPTS:
                try:
                    return self._attempt(pool, job)
                except WorkerDied as death:
                    cause = str(death)
            return f"Preparation was cut off {MAX_ATTEMPTS} times. {cause}"
        except Cancelled:
            with suppress(Problem):
                self._count_attempt(pool.id, -1)
            return "Preparation was cancelled."
        except Problem as problem:
            return str(problem)
        except Exception:
            if not job.cancelled.is_set():
                logger.exception("Preparing pool %d failed", pool.id)
            return "Preparation met an error in fewlabel. The server's log has the details."

    def _count_attempt(self, pool_id: int, step: int) -> int:
        with self._database.write() as session:
            record = pool_records.get(session, pool_id)
            record.attempts = max(0, record.attempts + step)
        return record.attempts

    def _attempt(self, pool: LivePool, job: _Job) -> dict[str, Any]:
        with pool.held() as state:
            definition, known = state.definition, state.history.ledger.known.copy()
        job.report("Starting", 0)
        with on_disk(), TemporaryDirectory(dir=self._scratch) as name:
            work = partial(_prepare, self._settings, pool.id, definition, known, Path(name))
            chosen = run_in_worker(work, self._scratch, job.report, job.cancelled.is_set)
            for folder in (stored_rows.GEOMETRY, stored_rows.FEATURIZER):
                array_files.erase_folder(self._database, pool.id, folder)
            files = sorted(Path(name).glob("*/*.npy"))
            for done, file in enumerate(files):
                if job.cancelled.is_set():
                    raise Cancelled
                job.report("Saving", done / len(files))
                array_files.store_file(self._database, pool.id, file.parent.name, file.stem, file)
        return chosen

    def _conclude(self, pool: LivePool, job: _Job, outcome: dict[str, Any] | str) -> None:
        with suppress(NotFound), pool.lock:
            if job.cancelled.is_set():
                return
            with pool.change() as change:
                record = pool_records.get(change.session, pool.id)
                if isinstance(outcome, str):
                    record.status, record.error = "failed", outcome
                else:
                    record.status, record.prepared = "ready", outcome
                change.state.status = record.status
            logger.info("Pool %d is %s", pool.id, record.status)
            if record.status == "ready":
                pool.warm(change.state)


def _prepare(
    settings: Settings,
    pool_id: int,
    definition: PoolDefinition,
    known: Ints,
    scratch: Path,
    progress: Progress,
) -> dict[str, Any]:
    """Runs in a worker, which only reads the database and leaves its arrays in `scratch`."""
    with closing(Database(settings.database)) as database:
        contents = stored_rows.contents(database, pool_id, definition)
        result = geometry_building.prepared(definition, contents, known, settings, progress)
    for folder, named in (
        (stored_rows.GEOMETRY, result.geometry.to_arrays()),
        (stored_rows.FEATURIZER, result.featurizer.to_arrays()),
    ):
        (scratch / folder).mkdir()
        for name, array in named.items():
            np.save(scratch / folder / f"{name}.npy", array, allow_pickle=False)
    return {
        "resolved": {"encoder": result.encoder, "representation": result.representation},
        "warnings": result.warnings,
    }
