"""One queue of commands for a pool, which one thread at a time works through.

The commands that are waiting are applied in order and committed together, and only then is each
answered. If anything goes wrong after the state has changed, the state is thrown away and read
again from the database. So nobody ever sees a state that is not on disk.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

from app.errors import Problem, Unavailable
from app.runtime.change import Change
from app.runtime.pool_state import PoolState
from app.store import pool_records
from app.store.database import Database

Result = TypeVar("Result")
# A command takes milliseconds, waits for nothing and has no effect outside its `Change`, since it
# may be run a second time. It refuses by raising a `Problem` before it changes anything. What it
# returns must not be a part of the state that a later command could change.
Command: TypeAlias = Callable[[Change], Result]

# After this long a group is committed, even if more commands are waiting.
GROUP_SECONDS = 0.025


@dataclass(eq=False)
class _Entry:
    command: Command[Any]
    reply: Future[Any] = field(default_factory=Future)
    result: Any = None
    refusal: Problem | None = None
    changed: bool = False


class CommandQueue:
    def __init__(
        self,
        pool_id: int,
        database: Database,
        threads: Executor,
        follow: Callable[[PoolState | None], None],
    ) -> None:
        """`follow` is called with the state after each commit, and with None when it is dropped."""
        self._pool_id, self._database = pool_id, database
        self._threads, self._follow = threads, follow
        self._state: PoolState | None = None
        self._waiting: deque[_Entry] = deque()
        self._working = False
        self._lock = threading.Lock()  # It guards `_working`, and is never held for long.

    def run(self, command: Command[Result], lend_thread: bool) -> Result:
        """Queue a command, and wait until it is answered.

        With `lend_thread`, a caller who finds the queue idle runs the first group itself, which
        spares two changes of thread. A thread of low priority must not, since others may join.
        """
        entry = _Entry(command)
        with self._lock:
            self._waiting.append(entry)
            was_idle, self._working = not self._working, True
        if was_idle:
            try:
                if lend_thread:
                    self._run_group()
            finally:
                self._hand_over()
        result: Result = entry.reply.result()
        return result

    def unload_if(self, is_idle: Callable[[PoolState], bool]) -> None:
        with self._lock:
            if not self._working and self._state is not None and is_idle(self._state):
                self._drop()

    def _hand_over(self) -> None:
        """Leave the commands that are still waiting to one of the server's threads."""
        with self._lock:
            self._working = bool(self._waiting)
            try:
                if self._working:
                    self._threads.submit(self._work)
            except RuntimeError:
                self._working = False
                while self._waiting:
                    stopping = Unavailable("The server is stopping. Try again shortly.")
                    self._waiting.popleft().reply.set_exception(stopping)

    def _work(self) -> None:
        try:
            self._run_group()
        finally:
            self._hand_over()

    def _run_group(self) -> None:
        group = [self._waiting.popleft()]
        try:
            state = self._state = self._state or PoolState.read(self._database, self._pool_id)
            change = Change(self._pool_id, state, self._database)
            if not self._apply(group, change):
                return
            change.commit()
            if state.status == pool_records.HIDDEN:
                self._drop()
            else:
                self._follow(state)
        except Exception as error:
            self._drop()
            # Those that only read did not cause the failure, so they get a new start.
            failed = [entry for entry in group if entry.changed] or group
            self._waiting.extendleft(entry for entry in reversed(group) if entry not in failed)
            for entry in failed:
                entry.reply.set_exception(error)
            return
        for entry in group:
            if entry.refusal is None:
                entry.reply.set_result(entry.result)
            else:
                entry.reply.set_exception(entry.refusal)

    def _apply(self, group: list[_Entry], change: Change) -> bool:
        """Apply the group's one command, and add others to it. False if the state was spoiled."""
        end = time.monotonic() + GROUP_SECONDS
        while True:
            entry, before = group[-1], (change.steps, change.state.history.position)
            try:
                entry.result, entry.refusal = entry.command(change), None
                change.settle()
            except Exception as error:
                unchanged = before == (change.steps, change.state.history.position)
                if not (unchanged and isinstance(error, Problem)):
                    # The earlier commands did nothing wrong, so they get a new start.
                    self._drop()
                    self._waiting.extendleft(reversed(group[:-1]))
                    entry.reply.set_exception(error)
                    return False
                entry.refusal = error
            entry.changed = change.steps != before[0]
            deleted = change.state.status == pool_records.HIDDEN
            if deleted or not self._waiting or time.monotonic() > end:
                return True
            group.append(self._waiting.popleft())

    def _drop(self) -> None:
        self._state = None
        self._follow(None)
