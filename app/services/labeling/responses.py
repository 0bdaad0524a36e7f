"""Lists of what people said: a person's own answers, and the rows that wait for an admin."""

from datetime import UTC, datetime

from pydantic import BaseModel

from app.definition.pool_definition import PoolDefinition
from app.learners.knowledge import RowState
from app.services.context import Context
from app.services.labeling.chosen_labels import Chosen
from app.services.labeling.opinions import is_ruled
from app.services.labeling.row_content import Content, content_of
from app.services.paging import Page, Window, by_key, by_position
from app.services.people.accounts import Caller
from app.store import query_records, user_records
from app.store.schema import Query


class Said(BaseModel):
    label_id: int | None  # None for a skip, and where a row has several labels
    label_ids: list[int] | None  # None for a skip
    note: str | None
    at: datetime


class PastAnswer(Content, Said):
    id: int  # of the query
    revision: int
    overruled: bool  # An admin has ruled on the row, so this answer does not count.


class Opinion(Said):
    user_id: int
    user: str


class OpenQuestion(Content):
    opinions: list[Opinion]


def history(context: Context, caller: Caller, pool_id: int, window: Window) -> Page[PastAnswer]:
    """The caller's own answers and skips, newest first."""
    pool = context.pools[pool_id]
    with context.database.session() as session:
        found = query_records.history(session, pool_id, caller.id, window.start, window.limit + 1)
    rows = [query.row for query in found]
    definition, ruled = pool.read(
        lambda state: (state.definition, {row for row in rows if is_ruled(state, row)})
    )
    with context.database.session() as session:
        items = [
            PastAnswer(
                **dict(content_of(context, session, pool_id, definition, query.row)),
                **dict(_said(query, definition)),
                id=query.id,
                revision=query.revision,
                overruled=query.row in ruled,
            )
            for query in found
        ]
    return by_key(window, items, [item.id for item in items])


def conflicts(context: Context, pool_id: int, window: Window) -> Page[OpenQuestion]:
    return _queue(context, pool_id, RowState.DISPUTED, window)


def skips(context: Context, pool_id: int, window: Window) -> Page[OpenQuestion]:
    return _queue(context, pool_id, RowState.SKIPPED, window)


def _queue(context: Context, pool_id: int, wanted: RowState, window: Window) -> Page[OpenQuestion]:
    definition, rows = context.pools[pool_id].read(
        lambda state: (state.definition, state.history.waiting_for_admin(wanted))
    )
    ordered = sorted(rows)
    part, cursor = by_position(window, len(ordered))
    with context.database.session() as session:
        queries = {row: query_records.of_row(session, pool_id, row) for row in ordered[part]}
        names = user_records.names(session)
        items = [
            OpenQuestion(
                **dict(content_of(context, session, pool_id, definition, row)),
                opinions=[
                    Opinion(
                        **dict(_said(q, definition)),
                        user_id=q.user_id,
                        user=names[q.user_id],
                    )
                    for q in queries[row]
                    if q.answered_at is not None
                ],
            )
            for row in ordered[part]
        ]
    return Page(items=items, next_cursor=cursor)


def _said(query: Query, definition: PoolDefinition) -> Said:
    chosen = Chosen.kept_in(query, definition.labels)
    label = chosen.only(definition) if chosen else None
    ids = definition.labels.ids_at(chosen.numbers) if chosen else None
    at = datetime.fromtimestamp(query.answered_at or 0, UTC)
    return Said(label_id=label.id if label else None, label_ids=ids, note=query.note, at=at)
