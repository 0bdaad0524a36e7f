"""Who did what in a pool: each person's count, pace and agreement with the others."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from pydantic import BaseModel

from app.learners.agreement import krippendorff_alpha
from app.services.context import Context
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


def team(context: Context, pool_id: int) -> Team:
    pool = context.pools[pool_id]
    with context.database.session() as session:
        responses, names = query_records.responses(session, pool_id), user_records.names(session)
        members = user_records.members_of(session, pool_id)
    # This is read second, and through the queue, so that it has every label that was used.
    numbers = pool.read(lambda state: state.definition.labels.by_id)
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
