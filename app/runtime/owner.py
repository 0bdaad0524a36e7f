"""The one owner of a pool. Everything that reads or changes the pool's state is a command to it.

Slow work never runs in a command. It gets a snapshot and runs in another thread, and its result
comes back through `deliver`.
"""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from app.definition.pool_definition import PoolDefinition
from app.definition.prepared import PreparationRecord
from app.errors import Conflict, Problem, StorageFull, Unavailable
from app.geometry.geometry import Geometry
from app.learners.events import Event
from app.learners.loop import Job, Loop
from app.runtime.change import Change
from app.runtime.command_queue import Command, CommandQueue, Result
from app.runtime.loading import Loader
from app.runtime.pool_state import Learner, PoolState
from app.runtime.turns import Turns
from app.store import saved_refits

logger = logging.getLogger(__name__)


class NotReady(Conflict):
    """The pool has no learner yet."""


@dataclass(frozen=True)
class Threads:
    """All pools share these."""

    commands: Executor
    loading: Executor  # builds learners
    jobs: Executor  # runs refits and reviews


@dataclass(frozen=True)
class Committed:
    """What anyone may know of a pool without a command, as of the last commit."""

    definition: PoolDefinition
    has_loop: bool


class PoolOwner:
    def __init__(self, pool_id: int, loader: Loader, threads: Threads) -> None:
        self.id, self.loader = pool_id, loader
        self.committed: Committed | None = None  # None while the pool is not in memory
        self.used_at = 0.0
        # Edits of the definition, and other slow work that needs the stored arrays to stay.
        self.edits = Turns()
        # Only what changes the definition, so that an annotator's new label waits for nothing else.
        self.definitions = Turns()
        # Readers take turns at the labeling and the map, so ten of them cause one computation.
        self.labelings, self.maps = Turns(), Turns()
        self._database, self._threads = loader.database, threads
        self._queue = CommandQueue(pool_id, loader.database, threads.commands, self._follow)
        self._building: Future[None] = Future()
        self._building.set_result(None)
        self._no_room: str | None = None  # why the last change failed, if the disk was full

    @property
    def definition(self) -> PoolDefinition:
        committed = self.committed
        return committed.definition if committed else self.read(lambda state: state.definition)

    def edit(self, work: Callable[[], Result]) -> Result:
        """Do work that starts from the pool's definition, and ends by replacing it."""
        return self.edits.run(self.definitions.run, work)

    def call(self, command: Command[Result]) -> Result:
        """Run a command, and return its result once its changes are on disk."""
        # A failed commit costs the loop. If every retry did, no export would get one again.
        if self._no_room is not None and not self._building.done():
            raise StorageFull(self._no_room)
        try:
            result = self._run(command)
        except StorageFull as full:
            self._no_room = str(full)
            raise
        self._no_room = None
        return result

    def read(self, copy: Callable[[PoolState], Result]) -> Result:
        """Copy something out of the state."""
        return self._run(lambda change: copy(change.state))

    def read_with_loop(
        self, copy: Callable[[PoolState, Loop], Result], patience: float | None = None
    ) -> Result:
        """As `read`, once the pool's loop is built, which may take `patience` seconds."""

        def attempt(state: PoolState) -> list[Result]:
            if state.loop is not None:
                return [copy(state, state.loop)]
            _check_ready(state)
            state.learner.wanted = True
            return []

        while not (found := self.read(attempt)):
            if not wait([building := self._building], patience).done:
                raise NotReady("The pool is being loaded. Try again in a moment.")
            building.result()
        return found[0]

    def deliver(self, learner: Learner, command: Command[Result]) -> Result | None:
        """Run the command that brings back slow work's result, unless its learner has ended."""

        def if_current(change: Change) -> Result | None:
            return command(change) if change.state.learner is learner else None

        return self._queue.run(if_current, lend_thread=False) if self.committed else None

    def kept(
        self, learner: Learner, name: str, compute: Callable[[], Result], version: object = None
    ) -> Result:
        """The result that the learner keeps under this name and version, or else a new one."""
        found = self.deliver(learner, lambda _: learner.results.get(name))
        if found is None or found[0] != version:
            found = version, compute()
            self.deliver(learner, lambda _: learner.results.update({name: found}))
        result: Result = found[1]
        return result

    def run_job(self, learner: Learner, job: Job) -> list[Event]:
        """Run a job of the learner's loop in this thread. Returns the events that came of it."""
        loop = learner.loop
        assert loop is not None
        try:
            result = job.run()
            saved = loop.strategy.to_save(result) if job.kind == "refit" else None
            if saved is not None:
                saved_refits.save(self._database, self.id, job.seen, saved)
        except BaseException:
            self.deliver(learner, lambda _: loop.fail(job))
            raise

        def finish(change: Change) -> list[Event]:
            change.log(events := loop.finish(job, result))
            return events

        events = self.deliver(learner, finish) or []
        if events and saved is not None:
            saved_refits.erase_earlier(self._database, self.id, job.seen)
        return events

    def unload_if_idle(self, seconds: float) -> None:
        def is_idle(state: PoolState) -> bool:
            busy = not self._building.done() or (state.loop is not None and state.loop.has_jobs)
            return not busy and time.monotonic() - self.used_at >= seconds

        self._queue.unload_if(is_idle)

    def _run(self, command: Command[Result]) -> Result:
        self.used_at = time.monotonic()
        return self._queue.run(command, lend_thread=True)

    def _follow(self, state: PoolState | None) -> None:
        """After a commit, publish the new state and start the slow work that has come due."""
        if state is None:
            self.committed = None
            return
        self.committed = Committed(state.definition, state.loop is not None)
        learner = state.learner
        with suppress(RuntimeError):  # The threads take no more work once the server is stopping.
            if learner.loop is not None:
                for job in learner.loop.jobs():
                    self._threads.jobs.submit(self._run_in_background, learner, job)
            elif learner.wanted and learner.missed is None and state.status == "ready":
                learner.wanted, learner.missed = False, []
                geometry = state.geometry or state.prepared
                build = partial(self._build, learner, geometry, state.history.position)
                self._building = self._threads.loading.submit(build)

    def _run_in_background(self, learner: Learner, job: Job) -> None:
        try:
            self.run_job(learner, job)
        except Problem as problem:
            logger.warning("A background job of pool %d was dropped: %s", self.id, problem)
        except Exception:
            logger.exception("A background job of pool %d failed", self.id)

    def _build(self, learner: Learner, geometry: Geometry | PreparationRecord, events: int) -> None:
        def install(change: Change) -> None:
            for event in learner.missed or []:
                loop.apply(event)
            learner.loop, learner.missed = loop, None
            change.state.geometry, change.state.history = loop.geometry, loop.history

        def give_up(_change: Change) -> bool:
            learner.missed, learner.wanted = None, False
            return True

        try:
            loop = self.loader.loop(self.id, geometry, events)
        except Exception as error:
            if not self.deliver(learner, give_up):
                return  # An edit overtook the build, and may have erased what it was reading.
            if isinstance(error, Problem):
                raise
            logger.exception("The learner of pool %d could not be built", self.id)
            raise Unavailable("The pool could not be loaded. See the log.") from error
        self.deliver(learner, install)


def _check_ready(state: PoolState) -> None:
    if state.status == "failed":
        raise NotReady("The pool's preparation failed. Read its `error`, and change its options.")
    if state.status != "ready":
        raise NotReady("The pool is still being prepared. Try again when its status is ready.")
