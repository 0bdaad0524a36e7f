"""Who did what in a pool: each person's figures and history, and the queues for an admin."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import pairwise

from pydantic import BaseModel

from app.definition.label_set import LabelSet
from app.definition.pool_definition import PoolDefinition
from app.learners.agreement import krippendorff_alpha
from app.services.context import Context
from app.services.labeling.row_content import Content, content_of
from app.services.paging import Page, Window, by_key, by_position
from app.services.people.accounts import Caller
from app.store import query_records, user_records
from app.store.schema import Query

# A longer gap between two answers is a break, and does not count against the pace.
BREAK_SECONDS = 300


class Person(BaseModel):
    id: int
    name: str
    answers: int
    skips: int
    seconds_per_answer: float | None
    compared: int  # pairs of one of their answers and someone else's on the same row
    agreement: float | None  # the share of those pairs that agree


class Team(BaseModel):
    people: list[Person]
    alpha: float | None
    shared_rows: int  # rows that two or more people answered


class Said(BaseModel):
    label_id: int | None  # None for a skip
    note: str | None
    at: datetime


class PastAnswer(Content, Said):
    id: int  # of the query
    revision: int


class Opinion(Said):
    user_id: int
    user: str


class OpenQuestion(Content):
    opinions: list[Opinion]


def team(context: Context, pool_id: int) -> Team:
    pool = context.pools[pool_id]
    with context.database.session() as session:
        responses, names = query_records.responses(session, pool_id), user_records.names(session)
        members = user_records.members_of(session, pool_id)
    numbers = pool.definition.labels.by_id  # Read second, so that it has every label that was used.
    by_user: dict[int, list[Query]] = {user: [] for user in members}
    by_row: dict[int, dict[int, int]] = defaultdict(dict)
    for query in responses:
        by_user.setdefault(query.user_id, []).append(query)
        # A ruling is made with the other answers in view, so it shows nothing about agreement.
        if query.label_id is not None and query.kind != "ruling":
            by_row[query.row][query.user_id] = numbers[query.label_id]
    shared = [said for said in by_row.values() if len(said) > 1]
    return Team(
        people=[_person(user, names[user], by_user[user], shared) for user in sorted(by_user)],
        alpha=krippendorff_alpha(list(said.values()) for said in shared),
        shared_rows=len(shared),
    )


def history(context: Context, caller: Caller, pool_id: int, window: Window) -> Page[PastAnswer]:
    """The caller's own answers and skips, newest first."""
    definition = context.pools[pool_id].definition
    with context.database.session() as session:
        found = query_records.history(session, pool_id, caller.id, window.start, window.limit + 1)
        items = [
            PastAnswer(
                **dict(content_of(context, session, pool_id, definition, query.row)),
                **dict(_said(query, definition.labels)),
                id=query.id,
                revision=query.revision,
            )
            for query in found
        ]
    return by_key(window, items, [item.id for item in items])


def conflicts(context: Context, pool_id: int, window: Window) -> Page[OpenQuestion]:
    with context.pools[pool_id].held() as state:
        definition, rows = state.definition, set(state.history.ledger.disputed)
    return _queue(context, pool_id, definition, rows, window)


def skips(context: Context, pool_id: int, window: Window) -> Page[OpenQuestion]:
    """Rows that someone skipped and nobody has answered."""
    with context.pools[pool_id].held() as state, context.database.session() as session:
        skipped = query_records.skipped_rows(session, pool_id)
        definition, rows = state.definition, skipped - state.history.ledger.answers.keys()
    return _queue(context, pool_id, definition, rows, window)


def _queue(
    context: Context, pool_id: int, definition: PoolDefinition, rows: Iterable[int], window: Window
) -> Page[OpenQuestion]:
    ordered = sorted(rows)
    part, cursor = by_position(window, len(ordered))
    with context.database.session() as session:
        names = user_records.names(session)
        items = [
            OpenQuestion(
                **dict(content_of(context, session, pool_id, definition, row)),
                opinions=[
                    Opinion(
                        **dict(_said(q, definition.labels)),
                        user_id=q.user_id,
                        user=names[q.user_id],
                    )
                    for q in query_records.of_row(session, pool_id, row)
                    if q.answered_at is not None
                ],
            )
            for row in ordered[part]
        ]
    return Page(items=items, next_cursor=cursor)


def _said(query: Query, labels: LabelSet) -> Said:
    label = labels.of(query.label_id)
    at = datetime.fromtimestamp(query.answered_at or 0, UTC)
    return Said(label_id=label.id if label else None, note=query.note, at=at)


def _person(user: int, name: str, own: Sequence[Query], shared: list[dict[int, int]]) -> Person:
    times = sorted(query.answered_at or 0 for query in own)
    gaps = [b - a for a, b in pairwise(times) if b - a < BREAK_SECONDS]
    agrees = [
        said[user] == label
        for said in shared
        if user in said
        for other, label in said.items()
        if other != user
    ]
    answers = sum(query.state == "answered" for query in own)
    return Person(
        id=user,
        name=name,
        answers=answers,
        skips=len(own) - answers,
        seconds_per_answer=sum(gaps) / len(gaps) if gaps else None,
        compared=len(agrees),
        agreement=sum(agrees) / len(agrees) if agrees else None,
    )
