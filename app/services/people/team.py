"""Who did what in a pool: each person's count, pace and error, and the labels that they confuse."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import combinations, pairwise, product
from typing import TypeAlias

from pydantic import BaseModel

from app.arrays import UNKNOWN
from app.definition.pool_definition import PoolDefinition
from app.learners.agreement import krippendorff_alpha
from app.learners.history import History
from app.learners.knowledge import Opinion
from app.learners.rechecks.slips import AnnotatorError
from app.learners.tasks.task import Task
from app.runtime.pool_state import PoolState
from app.services.context import Context
from app.services.labeling.row_content import Content, content_of
from app.store import query_records, user_records
from app.store.schema import Query

# A longer gap between two answers is a break, and does not count against the pace.
BREAK_SECONDS = 300
MOST_CONFUSIONS, MOST_EXAMPLES = 10, 3

Opinions: TypeAlias = dict[int, list[Opinion]]  # by row
# For each person, and under None for everyone: the error, and the size of its fair sample.
Errors: TypeAlias = dict[int | None, tuple[AnnotatorError | None, int]]


class Person(BaseModel):
    id: int
    name: str
    imported: bool  # Their work came in an archive, and they have no account here.
    answers: int
    skips: int
    seconds_per_answer: float | None
    compared: int  # pairs of one of their answers and someone else's on the same row
    agreement: float | None  # the share of those pairs that agree
    error: AnnotatorError | None  # how often their answer differs from the verdict; an estimate
    checked: int  # how many of their answers that estimate is a fair sample of


class Confusion(BaseModel):
    # Where a row has several labels, the second is None if some gave the first and others none.
    label_ids: tuple[int, int | None]
    rows: int  # on which people gave both labels
    examples: list[Content]


class Team(BaseModel):
    people: list[Person]
    alpha: float | None
    shared_rows: int  # rows that two or more people answered
    annotator_error: AnnotatorError | None
    confusions: list[Confusion]  # the commonest first


def team(context: Context, pool_id: int) -> Team:
    pool = context.pools[pool_id]
    with context.database.session() as session:
        responses = query_records.responses(session, pool_id)
        members = user_records.members_of(session, pool_id)
        names, authors = user_records.names(session), user_records.author_ids(session)
    by_user: dict[int, list[Query]] = {user: [] for user in members}
    for query in responses:
        by_user.setdefault(query.user_id, []).append(query)

    def copy(state: PoolState) -> tuple[PoolDefinition, Task, Opinions, Errors]:
        slips = state.history.slips
        errors = {who: (slips.error(who), slips.fair_sample(who)[1]) for who in (None, *by_user)}
        return state.definition, state.history.ledger.task, _compared(state.history), errors

    definition, task, compared, errors = pool.read(copy)
    # A ruling is made with the other answers in view, and most rechecks come of a disagreement.
    # So neither is a fair sample of agreement.
    by_row = [
        {said.person: said.answer for said in answers if not (said.ruling or said.recheck)}
        for answers in compared.values()
    ]
    shared = [said for said in by_row if len(said) > 1]
    return Team(
        people=[
            _person(u, names[u], u in authors, by_user[u], shared, *errors[u])
            for u in sorted(by_user)
        ],
        alpha=krippendorff_alpha(list(said.values()) for said in shared),
        shared_rows=len(shared),
        annotator_error=errors[None][0],
        confusions=_confusions(context, pool_id, definition, task, compared),
    )


def _compared(history: History) -> Opinions:
    """The answers to each row that has several, unless a running audit keeps them secret."""
    return {
        row: [said for said in opinions if said.answer != UNKNOWN]
        for row, opinions in history.ledger.opinions.items()
        if len(opinions) > 1 and not history.is_being_judged(row)
    }


def _confusions(
    context: Context, pool_id: int, definition: PoolDefinition, task: Task, compared: Opinions
) -> list[Confusion]:
    by_pair: dict[tuple[int, int | None], list[int]] = defaultdict(list)
    for row, answers in compared.items():
        sets = [set(definition.labels.ids_at(task.labels_of(said.answer))) for said in answers]
        pairs = {pair for both in combinations(sets, 2) for pair in _swaps(*both)}
        for pair in sorted(pairs, key=lambda pair: (pair[0], pair[1] or 0)):
            by_pair[pair].append(row)
    commonest = sorted(by_pair.items(), key=lambda item: -len(item[1]))[:MOST_CONFUSIONS]
    with context.database.session() as session:
        content = partial(content_of, context, session, pool_id, definition)
        return [
            Confusion(
                label_ids=pair, rows=len(rows), examples=list(map(content, rows[:MOST_EXAMPLES]))
            )
            for pair, rows in commonest
        ]


def _swaps(first: set[int], second: set[int]) -> list[tuple[int, int | None]]:
    """The labels that one answer has in place of the other's, or in place of nothing."""
    if first <= second or second <= first:
        return [(label, None) for label in first ^ second]
    return [(min(pair), max(pair)) for pair in product(first - second, second - first)]


def _person(
    user: int,
    name: str,
    imported: bool,
    own: Sequence[Query],
    shared: list[dict[int, int]],
    error: AnnotatorError | None,
    checked: int,
) -> Person:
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
        imported=imported,
        answers=answers,
        skips=len(own) - answers,
        seconds_per_answer=sum(gaps) / len(gaps) if gaps else None,
        compared=len(agrees),
        agreement=sum(agrees) / len(agrees) if agrees else None,
        error=error,
        checked=checked,
    )
