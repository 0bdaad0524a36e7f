"""What a command works with: the pool's state, and the transaction that will store its changes."""

from contextlib import nullcontext, suppress
from typing import Any

from app.definition.pool_definition import PoolDefinition
from app.definition.prepared import PreparationRecord
from app.errors import StorageFull
from app.learners.events import Event
from app.runtime.pool_state import PoolState, summarize
from app.store import pool_records, query_records
from app.store.database import Database, Write
from app.store.query_records import QueryRecord
from app.store.stored_events import appending


class Change:
    """Each method changes the state at once, and notes what has to be written for it."""

    def __init__(self, pool_id: int, state: PoolState, database: Database) -> None:
        self.pool_id, self.state, self._database = pool_id, state, database
        self.steps = 0  # how many changes were made, by which the owner tells a clean refusal
        self._start = state.history.position
        self._events: list[Event] = []
        self._new_ids: list[int] = []
        self._changed_ids: set[int] = set()
        self._actions: list[dict[str, Any]] = []
        self._columns: dict[str, Any] = {}

    def apply(self, event: Event) -> None:
        self.steps += 1
        (self.state.loop or self.state.history).apply(event)
        self.log([event])

    def log(self, applied: list[Event]) -> None:
        """Record events that the loop has applied already."""
        self.steps += len(applied)
        self._events += applied
        if self.state.learner.missed is not None:
            self.state.learner.missed += applied

    def settle(self) -> None:
        """Add what follows from a command as a whole, such as an audit's verdict."""
        while (due := self.state.history.due()) is not None:
            self.apply(due)

    def add_query(
        self, user_id: int, row: int, kind: str, expires_at: float = 0, recheck: int = 0
    ) -> QueryRecord:
        query_id = self._database.new_query_id()
        query = QueryRecord(query_id, user_id, row, kind, expires_at=expires_at, recheck=recheck)
        self._new_ids.append(query.id)
        return self.save(query)

    def save(self, query: QueryRecord) -> QueryRecord:
        self.steps += 1
        self.state.queries.put(query)
        self._changed_ids.add(query.id)
        return query

    def add_action(
        self, user_id: int, action: str, row: int | None, label: str | None, note: str | None
    ) -> None:
        """Add a line to the answer log."""
        self.steps += 1
        who = {"pool_id": self.pool_id, "user_id": user_id}
        self._actions.append(who | {"action": action, "row": row, "label": label, "note": note})

    def set_definition(self, definition: PoolDefinition) -> None:
        self.state.definition = definition
        self._set(setup=definition.model_dump(mode="json"))

    def set_status(self, status: str, error: str | None = None) -> None:
        self.state.status = status
        self._set(status=status, error=error, attempts=0)

    def set_prepared(self, prepared: PreparationRecord) -> None:
        self.state.prepared = prepared
        self._set(prepared=prepared.model_dump(mode="json"))

    def commit(self) -> None:
        """Store all of the changes, or none of them."""
        state, book, pool = self.state, self.state.queries, {"pool": self.pool_id}
        new = [book[query_id] for query_id in self._new_ids]
        changed = [book[query_id] for query_id in self._changed_ids.difference(self._new_ids)]
        audits = state.history.audits[state.audit_ids :]
        notices = state.loop.notices() if state.loop else []
        summary = summarize(state.claims, state.definition.labels, notices)
        summary |= {"done": state.done, "exhausted_at": state.exhausted_at}
        writes: list[Write] = [
            appending(self.pool_id, self._start, self._events),
            *query_records.saving(self.pool_id, new, changed),
            (query_records.ADD_ACTION, self._actions),
            (
                pool_records.ADD_AUDIT,
                [{"pool_id": self.pool_id, "number": a.number} for a in audits],
            ),
        ]
        if self._columns:
            writes.append((pool_records.UPDATE_POOL, [pool | self._columns]))
        # Only a loop knows the notices, so merely reading a pool without one must not erase them.
        if summary != state.summary and (self.steps or state.loop):
            writes.append((pool_records.SET_SUMMARY, [pool | {"data": summary}]))
            state.summary = summary
        state.audit_ids += len(audits)
        if writes := [write for write in writes if write[1]]:
            # The summary alone is only a cache, so a full disk must not fail a reader over it.
            with nullcontext() if self.steps else suppress(StorageFull):
                self._database.commit(writes)

    def _set(self, **columns: Any) -> None:
        self.steps += 1
        self._columns |= columns
