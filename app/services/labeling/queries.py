"""Give a person the rows to label next, or the reason why there are none."""

import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

import numpy as np
from pydantic import BaseModel

from app.definition.pool_definition import PoolDefinition
from app.learners.history import History
from app.learners.strategies.strategy import Pause
from app.runtime.change import Change
from app.runtime.owner import NotReady, PoolOwner
from app.services.context import Context
from app.services.labeling.leases import Assignment, release_stranded_rows
from app.services.labeling.row_content import Content, content_of
from app.services.people.accounts import Caller
from app.store.query_records import QueryRecord

# For so many seconds a request waits for the pool to load, and then for the learner to compute.
LOADING_PATIENCE = 5.0
COMPUTING_PATIENCE = 1.0
RETRY_AFTER = {Pause.COMPUTING: 1, Pause.OTHERS: 2, Pause.ADMIN: 10}


class QueryView(Content):
    id: int
    expires_at: datetime
    revision: int
    likely: list[int]  # ids of labels, best first; none where a hint could sway a check
    among: list[int]  # If the row had a label that was split, the ids of the parts.
    newest_label_id: int  # For the answer, which then says nothing of labels added meanwhile.
    note: str | None  # that of a skip which was undone


class Queries(BaseModel):
    queries: list[QueryView] = []
    done: str | None = None
    waiting: str | None = None
    retry_after: int | None = None
    labeled: int
    answers: int  # what counts against the budget: `labeled`, and the rechecks
    labels_version: str  # When it changes, so have the pool's labels: read the pool again.
    rows_left: int  # that can still be asked, whatever the budget
    certified: bool  # A certificate stands that meets the target.


@dataclass(frozen=True)
class Taken:
    definition: PoolDefinition
    queries: list[QueryRecord]
    likely: list[list[int]]  # for each query, positions of labels
    among: list[list[int]]
    pause: Pause | None
    labeled: int
    answers: int
    rows_left: int
    certified: bool
    advanced: bool  # whether the learner took a step


def take(
    context: Context, caller: Caller, pool_id: int, count: int, taken: Taken | None = None
) -> Queries:
    """`taken` is the result of a first attempt, if another command has made one."""
    pool = context.pools[pool_id]
    command = partial(take_now, caller.id, count, context.settings.lease_seconds)
    if not (taken and taken.queries):
        _wait_for_loop(pool)
    deadline = time.monotonic() + COMPUTING_PATIENCE
    taken = taken or pool.call(command)
    while not taken.queries and taken.pause is Pause.COMPUTING and time.monotonic() < deadline:
        # The learner works in pieces, and other requests get the pool between them.
        time.sleep(0 if taken.advanced else 0.01)
        taken = pool.call(command)
    # `fewlabel users disable` runs in another process, so the server has to look for itself.
    if not taken.queries and taken.pause is Pause.OTHERS and release_stranded_rows(context, pool):
        taken = pool.call(command)
    result = Queries(
        queries=_views(context, pool_id, taken),
        labeled=taken.labeled,
        answers=taken.answers,
        labels_version=taken.definition.labels.version,
        rows_left=taken.rows_left,
        certified=taken.certified,
    )
    if taken.pause is not None and not taken.queries:
        if taken.pause.is_final:
            result.done = taken.pause.value
        else:
            result.waiting, result.retry_after = taken.pause.value, RETRY_AFTER[taken.pause]
    return result


def _wait_for_loop(pool: PoolOwner) -> None:
    if (committed := pool.committed) is None or not committed.has_loop:
        with suppress(NotReady):
            pool.read_with_loop(lambda _state, _loop: None, LOADING_PATIENCE)


def take_now(user_id: int, count: int, lease_seconds: float, change: Change) -> Taken:
    state, position = change.state, change.state.history.position
    assignment = Assignment(change, user_id, count, lease_seconds)
    pause = assignment.fill()
    if pause is Pause.EXHAUSTED:
        state.exhausted_at = state.history.position
    likely = [
        state.loop.likely(query.row) if state.loop and query.kind == "first" else []
        for query in assignment.queries
    ]
    return Taken(
        state.definition,
        assignment.queries,
        likely,
        [_among(state.history, query) for query in assignment.queries],
        pause,
        labeled=state.history.ledger.labeled,
        answers=state.history.ledger.spent,
        rows_left=_rows_left(state.history),
        certified=state.history.certified,
        advanced=state.history.position != position,
    )


def _among(history: History, query: QueryRecord) -> list[int]:
    """They tell what the row was given before, which must not sway a check of it."""
    is_check = query.kind != "first" or history.blind(query.row)
    return [] if is_check else history.ledger.among.get(query.row, [])


def _rows_left(history: History) -> int:
    """Only an audit or a check of imported labels asks a row that has a label already."""
    ledger = history.ledger
    may_audit = history.goal is not None or history.running_audit is not None
    if may_audit and ledger.fallible:
        return ledger.rows - len(ledger.ruled)
    askable = [ledger.available, ledger.checkable] if ledger.checks_imported else [ledger.available]
    new = ledger.unasked if may_audit else sum(int(np.count_nonzero(rows)) for rows in askable)
    return new + len(ledger.open) + len(ledger.rechecks.open)


def _views(context: Context, pool_id: int, taken: Taken) -> list[QueryView]:
    labels = taken.definition.labels.labels
    return [
        QueryView(
            **dict(content_of(context, context.database, pool_id, taken.definition, query.row)),
            id=query.id,
            expires_at=datetime.fromtimestamp(query.expires_at, UTC),
            revision=query.revision,
            note=query.note,
            newest_label_id=taken.definition.labels.newest_id,
            likely=[labels[position].id for position in positions],
            among=taken.definition.labels.ids_at(among),
        )
        for query, positions, among in zip(taken.queries, taken.likely, taken.among, strict=True)
    ]
