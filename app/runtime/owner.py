"""A pool in the server's memory, kept equal to what its log in the database implies.

Everything happens under the pool's lock. A change is applied in memory and committed before the
lock is released; if the commit fails, the memory is dropped and read again when next needed. So
nobody ever sees a state that is not on disk.
"""

import logging
import secrets
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor, Future, wait
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

from app.definition.pool_definition import PoolDefinition
from app.errors import Conflict, Problem, Unavailable
from app.geometry.geometry import Geometry
from app.learners.events import Asked, Event
from app.learners.history import History
from app.learners.loop import Job, Loop
from app.services.pools import stored_rows
from app.store import array_files, pool_records
from app.store.database import Database, Session, Write
from app.store.schema import AuditId, Summary

logger = logging.getLogger(__name__)

MOMENT = 0.02  # seconds


class NotReady(Conflict):
    """The pool has no learner yet."""


class WouldWait(Exception):
    """The work needs a thread in which it may wait."""


@dataclass
class State:
    definition: PoolDefinition
    status: str
    # The history goes on while the pool is prepared anew, so that no answer has to wait.
    history: History
    summary: dict[str, Any]
    audits: int  # how many have an id
    loop: Loop | None = None
    geometry: Geometry | None = None
    building: Future[None] | None = None
    jobs: int = 0  # running in the background
    revision: int = 0  # rises with each event that can change the labeling
    cache: dict[str, Any] = field(default_factory=dict)  # of results that hold for this loop
    at_work: dict[int, float] = field(default_factory=dict)  # when each person last asked for rows

    def drop_loop(self) -> None:
        self.loop, self.building, self.cache = None, None, {}


@dataclass
class Change:
    """One transaction on a pool: records in `session`, events for its log, and other writes."""

    pool_id: int
    state: State
    session: Session
    events: list[Event] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)

    def apply(self, event: Event) -> None:
        (self.state.loop or self.state.history).apply(event)
        self.log([event])

    def log(self, applied: list[Event]) -> None:
        """Record events that the loop has applied already."""
        self.events += applied

    def settle(self) -> None:
        """Add what follows from the change as a whole, such as an audit's verdict."""
        if self.state.loop is not None:
            self.log(self.state.loop.settle())
        else:
            while due := self.state.history.due():
                self.apply(due)


class LivePool:
    def __init__(
        self, pool_id: int, database: Database, background: Executor, loader: Executor
    ) -> None:
        self.id = pool_id
        self.lock = threading.RLock()
        # Held through an edit, which can take long. Taken before `lock`, never after.
        self.editing = threading.Lock()
        # Held while a labeling or the map is made, so that ten viewers cause one computation.
        self.labeling, self.mapping = threading.Lock(), threading.Lock()
        self.state: State | None = None
        self.used_at = 0.0
        self._database = database
        self._background, self._loader = background, loader

    @contextmanager
    def held(self) -> Iterator[State]:
        with self.lock:
            self.state = self.state or self._read()
            self.used_at = time.monotonic()
            yield self.state

    @contextmanager
    def at_once(self) -> Iterator[None]:
        """Hold the lock if it comes free in a moment and the loop is built."""
        if not self.lock.acquire(timeout=MOMENT):
            raise WouldWait
        try:
            if self.state is None or self.state.loop is None:
                raise WouldWait
            yield
        finally:
            self.lock.release()

    @property
    def definition(self) -> PoolDefinition:
        with self.held() as state:
            return state.definition

    @contextmanager
    def learner(self, patience: float | None = None) -> Iterator[tuple[State, Loop]]:
        """Hold the pool once its loop is built, which may take `patience` seconds."""
        while True:
            with self.held() as state:
                if state.loop is not None:
                    yield state, state.loop
                    return
                building = self.warm(state)
            if not wait([building], patience).done:
                raise NotReady("The pool is being loaded. Try again in a moment.")
            building.result()

    def warm(self, state: State) -> Future[None]:
        """See to it that the loop is being built. Call with the pool held."""
        if state.status == "failed":
            raise NotReady(
                "The pool's preparation failed. Read its `error`, and change its options."
            )
        if state.status != "ready":
            raise NotReady("The pool is still being prepared. Try again when its status is ready.")
        if state.building is None or state.building.done():
            state.building = Future()
            self._loader.submit(self._build, state, state.building)
        return state.building

    @contextmanager
    def change(self) -> Iterator[Change]:
        with self.held() as state:
            start, definition = state.history.position, state.definition
            try:
                with self._database.session() as session:
                    yield (change := Change(self.id, state, session))
                    change.settle()
                    self._record(change, start)
                    self._database.commit(session, change.writes)
            except BaseException as error:
                refused = isinstance(error, Problem) and error.status < 500
                if (
                    not refused
                    or state.history.position != start
                    or state.definition is not definition
                ):
                    self.state = None
                raise
            if state.loop is not None:
                for job in state.loop.jobs():
                    state.jobs += 1
                    self._background.submit(self._run_in_background, state, state.loop, job)

    def finish(self, loop: Loop, job: Job) -> bool:
        """Run a job of the loop. Its result is dropped if the loop was replaced meanwhile."""
        last_step = job()
        with self.lock:
            if self.state is None or self.state.loop is not loop:
                return False
            with self.change() as change:
                change.log(last_step())
        return True

    def _run_in_background(self, state: State, loop: Loop, job: Job) -> None:
        try:
            self.finish(loop, job)
        except Exception:
            logger.exception("A background job of pool %d failed", self.id)
        finally:
            with self.lock:
                state.jobs -= 1

    def _read(self) -> State:
        with self._database.session() as session:
            record = pool_records.get(session, self.id)
            return State(
                PoolDefinition.model_validate(record.setup),
                record.status,
                History(stored_rows.read_log(session, self.id)),
                session.get_one(Summary, self.id).data,
                len(pool_records.audit_ids(session, self.id)),
            )

    def _build(self, state: State, building: Future[None]) -> None:
        def wanted() -> bool:
            return self.state is state and state.building is building

        try:
            geometry = state.geometry or Geometry.from_arrays(
                array_files.read_folder(self._database, self.id, stored_rows.GEOMETRY)
            )
            with self._database.session() as session:
                log = stored_rows.read_log(session, self.id)
            loop = Loop(geometry, log, entropy=lambda: secrets.randbits(53))
            with self.lock:
                if wanted():
                    with self.change() as change:
                        for event in stored_rows.read_log(change.session, self.id, len(log)):
                            loop.apply(event)
                        state.geometry, state.loop, state.history = geometry, loop, loop.history
        except Problem as problem:
            building.set_exception(problem)
        except Exception:
            # A build that a change overtook may have read half of the next geometry.
            if wanted() or self.state is None:
                logger.exception("The learner of pool %d could not be built", self.id)
                building.set_exception(Unavailable("The pool could not be loaded. See the log."))
        if not building.done():
            building.set_result(None)

    def _record(self, change: Change, start: int) -> None:
        state, session = change.state, change.session
        if change.events:
            change.writes.append(stored_rows.logging(self.id, start, change.events))
        state.revision += sum(not isinstance(event, Asked) for event in change.events)
        for audit in state.history.audits[state.audits :]:
            session.add(AuditId(pool_id=self.id, number=audit.number))
        state.audits = len(state.history.audits)
        summary = summarize(state.history, state.loop.notices() if state.loop else [])
        if summary != state.summary:
            state.summary = summary
            change.writes.append((pool_records.SET_SUMMARY, [{"pool": self.id, "data": summary}]))


def summarize(history: History, notices: list[str]) -> dict[str, Any]:
    """The part of the pool object that comes from the log."""
    config = history.config
    return {
        "labeled": len(history.ledger.answers),
        "estimate": history.estimate and asdict(history.estimate),
        "certificate": history.certificate and asdict(history.certificate),
        "notices": notices,
        "resolved": {"propagator": config.propagator, "strategy_options": config.strategy_options},
    }
