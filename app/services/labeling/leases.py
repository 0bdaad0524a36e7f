"""Decide which person gets which row, and for how long. The loop only says which rows are open."""

import time
from heapq import nsmallest
from itertools import islice

from app.learners.events import Reopened, Skipped
from app.learners.loop import Loop
from app.learners.rechecks.dispatch import Taker
from app.learners.strategies.strategy import Pause
from app.runtime.change import Change
from app.runtime.owner import PoolOwner
from app.services.context import Context
from app.services.labeling.opinions import is_awaited
from app.services.labeling.skips import barred_rows, people_at_work, someone_else_can
from app.store import query_records, user_records
from app.store.query_records import QueryRecord

# With fallible annotators, someone who would have to wait gets the rows of a colleague who has not
# renewed their lease for so long. The labeling page renews it every few seconds.
ABSENT_SECONDS = 60


class Assignment:
    """Collects the queries that one request gives to one person, from each source in turn."""

    def __init__(self, change: Change, user_id: int, count: int, lease_seconds: float) -> None:
        self.queries: list[QueryRecord] = []
        self._change, self._user, self._count = change, user_id, count
        self._history, self._book = change.state.history, change.state.queries
        self._now = time.time()
        self._until = self._now + lease_seconds
        self._leased = {q.row for q in self._book.open.values() if q.expires_at > self._now}
        change.state.at_work[user_id] = self._now

    def fill(self) -> Pause | None:
        """Collect the queries. If they are fewer than were wanted, the result says why."""
        state = self._change.state
        self._renew_held()
        if state.loop is None:
            state.learner.wanted = True
            return Pause.ADMIN if state.status == "failed" else Pause.COMPUTING
        self._take_left_over()
        self._take_second_opinions()
        pause = self._take_new(state.loop)
        if pause is Pause.OTHERS and not self.queries and self._end_leases_of_the_absent():
            self._take_left_over()
            return self._take_new(state.loop)
        return pause

    @property
    def _wanted(self) -> int:
        return self._count - len(self.queries)

    @property
    def _affordable(self) -> int | None:
        """How many more of the open rows the budget allows to be leased, if there is one."""
        budget, ledger = self._history.config.budget, self._history.ledger
        if budget is None:
            return None
        return max(
            0, budget - ledger.spent - len((ledger.open | ledger.rechecks.open) & self._leased)
        )

    def _renew_held(self) -> None:
        for query in sorted(q for q in self._book.open.values() if q.user_id == self._user):
            if not self._wanted:
                return
            is_open = is_awaited(self._history.ledger, query)
            needed = query.kind == "second" or (is_open and self._affordable != 0)
            if query.expires_at > self._now or (needed and query.row not in self._leased):
                self._leased.add(query.row)
                self.queries.append(self._change.save(query._replace(expires_at=self._until)))
            else:
                self._change.save(query._replace(state="expired"))

    def _take_left_over(self) -> None:
        """Rows that were asked before, and that their holders skipped, gave back or abandoned."""
        history, ledger, change = self._history, self._history.ledger, self._change
        loose = ledger.open - self._leased
        if not self._wanted or not (loose or ledger.skipped):
            return
        barred = barred_rows(change.state, self._user)
        for row in sorted(loose & barred):
            if not someone_else_can(change.state, row):
                change.apply(Skipped(row))
        if history.certified and history.running_audit is None:
            return
        # An audit counts its rows in the order drawn, so a gap in them holds up the rest.
        first = sorted(loose - barred, key=lambda row: (not history.auditing(row), row))
        for row in first[: self._affordable][: self._wanted]:
            self._lease(row, "first")
        left = history.budget_left
        room = self._wanted if left is None else min(self._wanted, left)
        for row in list(islice(ledger.skipped - barred - self._leased, room)):
            change.apply(Reopened(row))
            self._lease(row, "first")

    def _take_second_opinions(self) -> None:
        """Rows that await a second opinion, which nobody holds and this person has not seen."""
        if not self._change.state.definition.options.overlap or self._history.certified:
            return
        opinions = self._history.ledger.opinions
        fitting = (
            query
            for query in self._book.wanting_second.values()
            if query.user_id != self._user
            and query.row not in self._leased
            and query.row in opinions  # A label that was added since has set its answer aside.
            and all(opinion.person != self._user for opinion in opinions[query.row])
        )
        for query in nsmallest(self._wanted, fitting):  # the oldest
            self._lease(query.row, "second")

    def _take_new(self, loop: Loop) -> Pause | None:
        if not self._wanted:
            return None
        colleagues = people_at_work(self._change.state) - {self._user}
        turn = loop.ask(self._wanted, Taker(self._user, colleagues, self._leased))
        self._change.log(turn.events)
        for row in turn.rows:
            recheck = turn.rechecks.get(row, 0)
            self._lease(row, "recheck" if recheck else "first", recheck)
        budget = self._history.config.budget
        spent = budget is not None and self._history.ledger.spent >= budget
        return Pause.BUDGET if spent and turn.pause is Pause.OTHERS else turn.pause

    def _end_leases_of_the_absent(self) -> bool:
        """Returns whether there were any. Their holders may answer until someone else has."""
        leases = self._book.open.values() if self._history.ledger.fallible else ()
        stale = [q for q in leases if self._now < q.expires_at < self._until - ABSENT_SECONDS]
        for query in stale:
            self._change.save(query._replace(state="expired"))
            self._leased.discard(query.row)
        return bool(stale)

    def _lease(self, row: int, kind: str, recheck: int = 0) -> None:
        note = None
        for query in self._book.of_row(row):
            if query.state == "open" and query.expires_at <= self._now:
                self._change.save(query._replace(state="expired"))
            if (query.user_id, query.recheck) == (self._user, recheck):
                note = query.note  # They may have undone a skip with a note, and then left.
        self._leased.add(row)
        lease = self._change.add_query(self._user, row, kind, self._until, recheck)
        self.queries.append(self._change.save(lease._replace(note=note)))


def release_rows_of(context: Context, user_id: int) -> None:
    """After a change to a user, free their rows in each pool that they can no longer work on."""
    with context.database.session() as session:
        pool_ids = query_records.pools_with_leases(session, user_id)
    for pool_id in pool_ids:
        release_stranded_rows(context, context.pools[pool_id])


def release_stranded_rows(context: Context, pool: PoolOwner) -> bool:
    """Stop waiting for people who were disabled or taken off the pool. True if there were any."""
    awaited = pool.read(lambda s: {q.user_id for q in s.queries.open.values()} | s.at_work.keys())
    with context.database.session() as session:
        gone = user_records.shut_out(session, pool.id, awaited)

    def release(change: Change) -> None:
        for query in [q for q in change.state.queries.open.values() if q.user_id in gone]:
            change.save(query._replace(state="released"))
        for user_id in gone:
            change.state.at_work.pop(user_id, None)

    if gone:
        pool.call(release)
    return bool(gone)
