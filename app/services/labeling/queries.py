"""Hand out queries. The loop opens rows; this decides which person gets which, and for how long."""

import time
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice

from pydantic import BaseModel

from app.learners.events import Reopened, Skipped
from app.learners.history import History
from app.learners.loop import Loop
from app.learners.strategies.strategy import Pause
from app.runtime.owner import Change, LivePool, NotReady, WouldWait
from app.services.context import Context
from app.services.labeling.row_content import Content, content_of
from app.services.labeling.skips import MAX_SKIPS, someone_else_can
from app.services.people.accounts import Caller
from app.store import query_records
from app.store.schema import Query

FEW = 5  # more queries than this take too long to choose without a thread
LOADING_PATIENCE = 5.0
COMPUTING_PATIENCE = 1.0
RETRY_AFTER = {Pause.COMPUTING: 1, Pause.OTHERS: 2, Pause.ADMIN: 10}


class QueryView(Content):
    id: int
    expires_at: datetime
    revision: int
    likely: list[int]  # ids of labels, best first; none where a hint could sway a check


class Queries(BaseModel):
    queries: list[QueryView] = []
    done: str | None = None
    waiting: str | None = None
    retry_after: int | None = None
    labeled: int


_Taken = tuple[Queries, Pause | None]


def take(context: Context, caller: Caller, pool_id: int, count: int, may_wait: bool) -> Queries:
    attempt = _take_patiently if may_wait else _take_at_once
    result, pause = attempt(context, context.pools[pool_id], caller, count)
    if result.queries or pause is None:
        return result
    if pause.is_final:
        result.done = pause.value
    else:
        result.waiting, result.retry_after = pause.value, RETRY_AFTER[pause]
    return result


def _take_at_once(context: Context, pool: LivePool, caller: Caller, count: int) -> _Taken:
    if count <= FEW:
        with pool.at_once():
            result, pause = _take(context, pool, caller, count)
        if result.queries or pause is not Pause.COMPUTING:
            return result, pause
    raise WouldWait


def _take_patiently(context: Context, pool: LivePool, caller: Caller, count: int) -> _Taken:
    with suppress(NotReady), pool.learner(LOADING_PATIENCE):
        pass
    deadline = time.monotonic() + COMPUTING_PATIENCE
    while True:
        result, pause = _take(context, pool, caller, count)
        if result.queries or pause is not Pause.COMPUTING or time.monotonic() > deadline:
            return result, pause
        # The learner works in pieces, and other requests get the pool between them.
        time.sleep(0.002)


def _take(context: Context, pool: LivePool, caller: Caller, count: int) -> _Taken:
    with pool.lock:
        with pool.change() as change:
            state = change.state
            hand = _Hand(change, caller.id, count, context.settings.lease_seconds)
            hand.renew_held()
            if state.loop is None:
                pause: Pause | None = Pause.ADMIN if state.status == "failed" else Pause.COMPUTING
            else:
                hand.take_left_over()
                hand.take_second_opinions()
                pause = hand.take_new(state.loop)
        labels = state.definition.labels.labels
        likely = [
            state.loop.likely(query.row) if state.loop and query.kind == "first" else []
            for query in hand.queries
        ]
        labeled, definition = len(state.history.ledger.answers), state.definition
    with context.database.session() as session:
        views = [
            QueryView(
                **dict(content_of(context, session, pool.id, definition, query.row)),
                id=query.id,
                expires_at=datetime.fromtimestamp(query.expires_at, UTC),
                revision=query.revision,
                likely=[labels[number].id for number in numbers],
            )
            for query, numbers in zip(hand.queries, likely, strict=True)
        ]
    return Queries(queries=views, labeled=labeled), pause


class _Hand:
    """The queries that one request collects for one person."""

    def __init__(self, change: Change, user_id: int, count: int, lease_seconds: float) -> None:
        self.queries: list[Query] = []
        self._change, self._session, self._user, self._count = (
            change,
            change.session,
            user_id,
            count,
        )
        self._history: History = change.state.history
        self._now = time.time()
        self._until = self._now + lease_seconds
        self._leases = query_records.leases(change.session, change.pool_id)
        self._leased = {lease.row for lease in self._leases if lease.expires_at > self._now}
        change.state.at_work[user_id] = self._now

    @property
    def _wanted(self) -> int:
        return self._count - len(self.queries)

    def renew_held(self) -> None:
        for lease in self._leases:
            if lease.user_id == self._user and self._wanted:
                query = self._session.get_one(Query, lease.id)
                needed = query.kind == "second" or query.row in self._history.ledger.open
                if query.expires_at > self._now or (needed and query.row not in self._leased):
                    query.expires_at = self._until
                    self._leased.add(query.row)
                    self.queries.append(query)
                else:
                    query.state = "expired"

    def take_left_over(self) -> None:
        """Rows that were asked before, and that their holders skipped, gave back or abandoned."""
        history, ledger, change = self._history, self._history.ledger, self._change
        loose = ledger.open - self._leased
        if not self._wanted or not (loose or ledger.skipped):
            return
        barred = query_records.barred(self._session, change.pool_id, self._user, MAX_SKIPS)
        for row in sorted(loose & barred):
            if not someone_else_can(
                change, row, query_records.of_row(self._session, change.pool_id, row)
            ):
                change.apply(Skipped(row))
        if history.certified and history.running_audit is None:
            return
        # An audit counts its rows in the order drawn, so a gap in them holds up the rest.
        first = sorted(loose - barred, key=lambda row: (not history.auditing(row), row))
        if (budget := history.config.budget) is not None:
            first = first[: max(0, budget - len(ledger.answers) - len(ledger.open & self._leased))]
        for row in first[: self._wanted]:
            self._lease(row, "first")
        room = (
            self._wanted if history.budget_left is None else min(self._wanted, history.budget_left)
        )
        for row in list(islice(ledger.skipped - barred - self._leased, room)):
            change.apply(Reopened(row))
            self._lease(row, "first")

    def take_second_opinions(self) -> None:
        if (
            self._wanted
            and self._change.state.definition.options.overlap
            and not self._history.certified
        ):
            pool_id = self._change.pool_id
            for row in query_records.wanting_second(
                self._session, pool_id, self._user, self._now, self._count
            ):
                if self._wanted and row not in self._leased:
                    self._lease(row, "second")

    def take_new(self, loop: Loop) -> Pause | None:
        if not self._wanted:
            return None
        turn = loop.ask(self._wanted)
        self._change.log(turn.events)
        for row in turn.rows:
            self._lease(row, "first")
        budget = self._history.config.budget
        spent = budget is not None and len(self._history.ledger.answers) >= budget
        return Pause.BUDGET if spent and turn.pause is Pause.OTHERS else turn.pause

    def _lease(self, row: int, kind: str) -> None:
        for lease in self._leases:
            if lease.row == row and lease.expires_at <= self._now:
                self._session.get_one(Query, lease.id).state = "expired"
        self._leased.add(row)
        query = Query(
            pool_id=self._change.pool_id,
            user_id=self._user,
            row=row,
            kind=kind,
            state="open",
            revision=0,
            wants_second=False,
            expires_at=self._until,
        )
        self._session.add(query)
        self.queries.append(query)
