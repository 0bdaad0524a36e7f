"""What people say of rows, and which of it stands.

The answer that stands is an admin's ruling if there is one, and otherwise the first one given.
A row is disputed while its answers differ and no admin has ruled.
"""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from pydantic import BaseModel

from app.arrays import UNKNOWN
from app.definition.label_set import Label
from app.errors import Conflict, NotFound
from app.learners.events import Answered, Disputed, Reopened, Skipped
from app.runtime.owner import Change
from app.services.context import Context
from app.services.labeling.row_content import check_row
from app.services.labeling.skips import someone_else_can
from app.services.people.accounts import Caller
from app.services.pools.pool_catalog import check_access
from app.store import query_records
from app.store.schema import Query


class Outcome(BaseModel):
    """A query after a change to it."""

    id: int
    row: int
    state: str
    label: str | None
    label_id: int | None
    revision: int
    labeled: int


def answer(
    context: Context,
    caller: Caller,
    query_id: int,
    given: str | int | None,
    note: str | None,
    revision: int | None,
    may_wait: bool,
) -> Outcome:
    """Answer with the label of this name or id, or skip if there is none."""
    with _own(context, caller, query_id, may_wait) as (change, query, of_row):
        labels, ledger = change.state.definition.labels, change.state.history.ledger
        label = None if given is None else labels.labels[labels.number(given)]
        state = "skipped" if label is None else "answered"
        repeated = (query.state, labels.of(query.label_id), query.note) == (state, label, note)
        if _is_news(query, revision, repeated):
            if query.state in ("released", "withdrawn"):
                raise Conflict(f"This query was {query.state}. Ask for a new one.")
            lapsed = query.state in ("open", "expired") and query.expires_at <= time.time()
            if lapsed and query.kind == "first" and query.row in ledger.answers:
                raise Conflict("The lease ran out, and someone else answered the row. Go on.")
            _revise(query, state, label, note)
            record(change, caller, "answer" if label else "skip", query.row, label, note)
            reconcile(change, query.row, of_row)
            unanswered = query.row in ledger.open and label is None
            if unanswered and not someone_else_can(change, query.row, of_row):
                change.apply(Skipped(query.row))
        return _outcome(change, query)


def undo(context: Context, caller: Caller, query_id: int, revision: int | None) -> Outcome:
    with _own(context, caller, query_id) as (change, query, of_row):
        if query.state == "withdrawn":
            raise Conflict("An admin has withdrawn this answer already. Ask for a new query.")
        if _is_news(query, revision, repeated=query.state not in ("answered", "skipped")):
            _revise(query, "released" if query.kind == "ruling" else "open")
            query.expires_at = time.time() + context.settings.lease_seconds
            record(change, caller, "undo", query.row)
            reconcile(change, query.row, of_row)
            if query.row in change.state.history.ledger.skipped:
                change.apply(Reopened(query.row))
        return _outcome(change, query)


def release(context: Context, caller: Caller, query_id: int) -> None:
    with _own(context, caller, query_id) as (_, query, _of_row):
        if query.state in ("answered", "skipped"):
            raise Conflict(f"This query is {query.state}. Undo that before you give it back.")
        if query.state in ("open", "expired"):
            query.state = "released"


def rule(context: Context, caller: Caller, pool_id: int, row: int, given: str | int | None) -> None:
    """An admin labels a row, over whatever others say of it, or takes that back with None."""
    with context.pools[pool_id].change() as change:
        definition, ledger = change.state.definition, change.state.history.ledger
        check_row(definition, row)
        label = None if given is None else definition.labels.labels[definition.labels.number(given)]
        of_row = query_records.of_row(change.session, pool_id, row)
        rulings = [q for q in of_row if q.kind == "ruling" and q.state == "answered"]
        if [definition.labels.of(ruling.label_id) for ruling in rulings] == (
            [label] if label else []
        ):
            return
        for ruling in rulings:
            _revise(ruling, "released")
        if label is not None:
            new = Query(pool_id=pool_id, user_id=caller.id, row=row, kind="ruling", expires_at=0)
            new.revision = 0
            _revise(new, "answered", label)
            change.session.add(new)
            of_row.append(new)
        record(change, caller, "rule" if label else "undo", row, label)
        # The queues of conflicts and skips show no machine's label. The row browser does.
        reconcile(change, row, of_row, picked=row not in ledger.disputed | ledger.skipped)


def withdraw(context: Context, caller: Caller, pool_id: int, user_id: int) -> int:
    """Take back all of one person's answers and skips in a pool, and say how many."""
    with context.pools[pool_id].change() as change:
        change.state.drop_loop()  # One rebuild costs less than following each undo.
        theirs = query_records.responses(change.session, pool_id, user_id)
        for query in theirs:
            label = change.state.definition.labels.of(query.label_id)
            record(change, caller, "withdraw", query.row, label)
            _revise(query, "withdrawn")
            reconcile(change, query.row, query_records.of_row(change.session, pool_id, query.row))
    return len(theirs)


def reconcile(change: Change, row: int, of_row: list[Query], picked: bool = False) -> None:
    """Tell the learner what now stands for a row, given all its queries."""
    definition, ledger = change.state.definition, change.state.history.ledger
    answered = sorted(
        (query for query in of_row if query.state == "answered"),
        key=lambda query: (query.kind != "ruling", query.answered_at),
    )
    said = [definition.labels.by_id[query.label_id or 0] for query in answered]
    ruled = bool(answered) and answered[0].kind == "ruling"
    # By the row and not by chance, so that an undo or a restart does not draw again.
    shared = random.Random(f"{definition.options.seed} {row}").random() < definition.options.overlap
    for query in of_row:
        query.wants_second = shared and not ruled and answered == [query]
    standing = said[0] if said else UNKNOWN
    if standing != ledger.answers.get(row, UNKNOWN):
        change.apply(Answered(row, standing, picked=ruled and picked))
    compared = not ruled and len(said) > 1
    if compared or row in ledger.disputed:
        change.apply(Disputed(row, compared and len(set(said)) > 1))


def record(
    change: Change,
    caller: Caller,
    action: str,
    row: int | None,
    label: Label | None = None,
    note: str | None = None,
) -> None:
    """Add a line to the answer log."""
    who = {"pool_id": change.pool_id, "user_id": caller.id}
    what = {"action": action, "row": row, "label": label.name if label else None, "note": note}
    change.writes.append((query_records.ADD_ACTION, [who | what]))


@contextmanager
def _own(
    context: Context, caller: Caller, query_id: int, may_wait: bool = True
) -> Iterator[tuple[Change, Query, list[Query]]]:
    """A change to one of the caller's queries, with all the queries of its row."""
    place = query_records.locate(context.database, query_id)
    if place is None or place.user_id != caller.id:
        raise NotFound(f"You hold no query {query_id}. Ask for your queries, and answer those.")
    check_access(context, caller, place.pool_id)
    pool = context.pools[place.pool_id]
    with nullcontext() if may_wait else pool.at_once(), pool.change() as change:
        of_row = query_records.of_row(change.session, place.pool_id, place.row)
        yield change, next(query for query in of_row if query.id == query_id), of_row


def _is_news(query: Query, revision: int | None, repeated: bool) -> bool:
    """Refuse a request that builds on an old revision, unless it is a retry of the last change."""
    if revision not in (None, query.revision, query.revision - repeated):
        raise Conflict(
            f"The query has changed since revision {revision}, and is now at {query.revision}. "
            "If you still mean it, send that revision."
        )
    return not repeated


def _revise(query: Query, state: str, label: Label | None = None, note: str | None = None) -> None:
    if state != query.state:
        query.answered_at = time.time() if state in ("answered", "skipped") else None
    query.state, query.label_id, query.note = state, label.id if label else None, note
    query.revision += 1


def _outcome(change: Change, query: Query) -> Outcome:
    label = change.state.definition.labels.of(query.label_id)
    return Outcome(
        id=query.id,
        row=query.row,
        state=query.state,
        label=label.name if label else None,
        label_id=label.id if label else None,
        revision=query.revision,
        labeled=len(change.state.history.ledger.answers),
    )
