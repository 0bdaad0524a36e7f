"""What a person does with a query: answer it, skip it, undo that, or give it back."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from pydantic import BaseModel

from app.errors import Conflict, NotFound, Refused
from app.learners.events import RecheckSkipped, Reopened, Skipped
from app.learners.rechecks.dispatch import nobody_can
from app.runtime.change import Change
from app.runtime.command_queue import Result
from app.runtime.pool_state import PoolState
from app.services.context import Context
from app.services.labeling import queries
from app.services.labeling.budget import make_room
from app.services.labeling.chosen_labels import Chosen, Given
from app.services.labeling.new_labels import grow, with_labels
from app.services.labeling.opinions import is_awaited, is_ruled, record, revise, tell_learner
from app.services.labeling.queries import Queries, Taken
from app.services.labeling.skips import people_at_work, someone_else_can
from app.services.people.accounts import Caller
from app.services.people.pool_access import check_access
from app.store import query_records
from app.store.query_records import QueryRecord


class Outcome(BaseModel):
    """A query after a change to it."""

    id: int
    row: int
    state: str
    label: str | None
    label_id: int | None
    # These two list the same. Where a row has several labels, only they are filled.
    labels: list[str] | None
    label_ids: list[int] | None
    revision: int
    labeled: int
    answers: int
    overruled: bool  # An admin has ruled on the row, so this answer does not count.
    next: Queries | None = None  # if the answer asked for them


def answer(
    context: Context,
    caller: Caller,
    query_id: int,
    given: Given | None,
    note: str | None,
    revision: int | None,
    reclaim: bool = False,
    newest_label_id: int | None = None,
    new_labels: Sequence[str] = (),
    next_count: int = 0,
) -> Outcome:
    """Answer with the labels of these names or ids, or skip with None.

    With `reclaim`, a query that was given back is treated like one whose lease has run out. The
    `new_labels` are added to the pool unless they are there, and come beside a `given` list.
    With `next_count`, the same commit also takes so many queries.
    """

    def command(change: Change, query: QueryRecord) -> tuple[Outcome, int, Taken | None]:
        definition, ledger = change.state.definition, change.state.history.ledger
        definition, label = with_labels(definition, new_labels, context.settings), None
        if given is not None or new_labels:
            known = list[int]() if given is None else given
            label = Chosen.named(definition, known, newest_label_id, new_labels)
        state = "skipped" if label is None else "answered"
        before = query.state, Chosen.kept_in(query, definition.labels), query.note
        repeated = before == (state, label, note)
        _check_not_withdrawn(change.state, query)
        if _is_news(query, revision, repeated):
            if query.state == "released" and (not reclaim or query.kind == "ruling"):
                raise Refused("released", "This query was released. Ask for a new one.")
            _check_not_too_late(change.state, query)
            if label is not None:
                make_room(change, query)
            grow(change, definition)
            _release_other_leases(change, query)
            query = revise(change, query, state, label, note)
            record(change, caller, "answer" if label else "skip", query.row, label, note)
            tell_learner(change, query.row)
            if label is None and is_awaited(ledger, query):
                _follow_skip(change, query)
        outcome, taken = _outcome(change, query), None
        if next_count:
            change.settle()
            taken = queries.take_now(caller.id, next_count, context.settings.lease_seconds, change)
        return outcome, change.pool_id, taken

    outcome, pool_id, taken = _on_own_query(context, caller, query_id, command, bool(new_labels))
    if taken is not None:
        outcome.next = queries.take(context, caller, pool_id, next_count, taken)
    return outcome


def undo(context: Context, caller: Caller, query_id: int, revision: int | None) -> Outcome:
    def command(change: Change, query: QueryRecord) -> Outcome:
        _check_not_withdrawn(change.state, query)
        if _is_news(query, revision, repeated=query.state not in ("answered", "skipped")):
            make_room(change, query)
            query = query._replace(expires_at=time.time() + context.settings.lease_seconds)
            state = "released" if query.kind == "ruling" else "open"
            query = revise(change, query, state, note=query.note)
            record(change, caller, "undo", query.row)
            tell_learner(change, query.row)
            if query.row in change.state.history.ledger.skipped:
                change.apply(Reopened(query.row))
        return _outcome(change, query)

    return _on_own_query(context, caller, query_id, command)


def release(context: Context, caller: Caller, query_id: int) -> None:
    def command(change: Change, query: QueryRecord) -> None:
        if query.state in ("answered", "skipped"):
            raise Conflict(f"This query is {query.state}. Undo that before you give it back.")
        if query.state in ("open", "expired"):
            change.save(query._replace(state="released"))

    _on_own_query(context, caller, query_id, command)


def _on_own_query(
    context: Context,
    caller: Caller,
    query_id: int,
    command: Callable[[Change, QueryRecord], Result],
    redefines: bool = False,
) -> Result:
    """Have the owner of the query's pool run the command, if the caller holds the query."""
    pool_id, holder = query_records.locate(context.database, query_id) or (0, None)
    if holder != caller.id:
        raise NotFound(f"You hold no query {query_id}. Ask for your queries, and answer those.")
    check_access(context, caller, pool_id)
    pool = context.pools[pool_id]
    call = partial(pool.call, lambda change: command(change, change.state.queries[query_id]))
    return pool.definitions.run(call) if redefines else call()


def _follow_skip(change: Change, query: QueryRecord) -> None:
    """Stop waiting for the row if nobody else can answer it."""
    state = change.state
    if not query.recheck and not someone_else_can(state, query.row):
        change.apply(Skipped(query.row))
    elif query.recheck and nobody_can(state.history.ledger, query.row, people_at_work(state)):
        change.apply(RecheckSkipped(query.row))


def _check_not_withdrawn(state: PoolState, query: QueryRecord) -> None:
    if query.state != "withdrawn":
        return
    # A query is also withdrawn with its row, and a later append may use the row's number again.
    if query.revision == 0 or query.row >= state.definition.table.rows:
        raise Refused("removed", "An admin has removed this row. Ask for a new query.")
    raise Refused("withdrawn", "An admin has withdrawn this answer. Ask for a new query.")


def _check_not_too_late(state: PoolState, query: QueryRecord) -> None:
    """A query that its person no longer holds can be answered only while the row needs that."""
    is_held = query.state == "open" and query.expires_at > time.time()
    if is_held or query.answered_at is not None:
        return
    ledger = state.history.ledger
    replies = [said for said in ledger.opinions.get(query.row, ()) if said.recheck == query.recheck]
    if any(said.person == query.user_id for said in replies):
        raise Refused("changed", "You have answered or skipped this row in another query. Go on.")
    is_met = query.row in ledger.answers if query.kind == "first" else not is_awaited(ledger, query)
    if query.kind in ("first", "recheck") and is_met:
        if is_ruled(state, query.row):
            raise Refused("ruled", "The lease had ended, and an admin labeled the row. Go on.")
        raise Refused("answered", "The lease had ended, and someone else answered the row. Go on.")


def _release_other_leases(change: Change, query: QueryRecord) -> None:
    """The row may have been put to the same person again, who must not be asked twice."""
    for other in change.state.queries.of_row(query.row):
        is_same = (other.user_id, other.recheck) == (query.user_id, query.recheck)
        if other.id != query.id and is_same and other.state == "open":
            change.save(other._replace(state="released"))


def _is_news(query: QueryRecord, revision: int | None, repeated: bool) -> bool:
    """Refuse a request that builds on an old revision, unless it is a retry of the last change."""
    if revision not in (None, query.revision, query.revision - repeated):
        raise Refused(
            "changed",
            f"The query has changed since revision {revision}, and is now at {query.revision}. "
            "If you still mean it, send that revision.",
        )
    return not repeated


def _outcome(change: Change, query: QueryRecord) -> Outcome:
    definition = change.state.definition
    chosen = Chosen.kept_in(query, definition.labels)
    label = chosen.only(definition) if chosen else None
    return Outcome(
        id=query.id,
        row=query.row,
        state=query.state,
        label=label.name if label else None,
        label_id=label.id if label else None,
        labels=[each.name for each in chosen.labels(definition)] if chosen else None,
        label_ids=definition.labels.ids_at(chosen.numbers) if chosen else None,
        revision=query.revision,
        labeled=change.state.history.ledger.labeled,
        answers=change.state.history.ledger.spent,
        overruled=query.kind != "ruling" and is_ruled(change.state, query.row),
    )
