"""Who holds and who has answered which rows, and the log of what people did."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, insert, select, update

from app.store import user_records
from app.store.database import Database, Session, Write
from app.store.pool_records import HIDDEN
from app.store.schema import Action, Pool, Query


class QueryRecord(NamedTuple):
    """A row put to one person, as a value. The table `Query` explains the fields."""

    id: int
    user_id: int
    row: int
    kind: str
    state: str = "open"
    revision: int = 0
    label_id: int | None = None
    note: str | None = None
    wants_second: bool = False
    expires_at: float = 0
    answered_at: float | None = None
    recheck: int = 0
    label_ids: str | None = None
    newest_label_id: int | None = None


ADD_ACTION = insert(Action)
_ADD = insert(Query)
_UPDATE = update(Query).where(Query.id == bindparam("query"))
_RECORD = select(*(getattr(Query, name) for name in QueryRecord._fields))
_RESPONDED = Query.state.in_(["answered", "skipped"])
_POOL_OF = select(Query.pool_id, Query.user_id).where(Query.id == bindparam("id"))


def of_pool(session: Session, pool_id: int) -> Iterator[QueryRecord]:
    found = _RECORD.where(Query.pool_id == pool_id).order_by(Query.id)
    return map(QueryRecord._make, session.connection().execute(found))


def saving(pool_id: int, new: Iterable[QueryRecord], changed: Iterable[QueryRecord]) -> list[Write]:
    added = [query._asdict() | {"pool_id": pool_id} for query in new]
    updated = [query._asdict() for query in changed]
    for values in updated:
        values["query"] = values.pop("id")
    return [write for write in ((_ADD, added), (_UPDATE, updated)) if write[1]]


def locate(database: Database, query_id: int) -> tuple[int, int] | None:
    """The pool and the holder of a query."""
    return database.look_up(_POOL_OF, id=query_id)


def of_row(session: Session, pool_id: int, row: int) -> list[Query]:
    # Sorted in Python: with ORDER BY, SQLite prefers an index that visits far more queries.
    found = session.scalars(select(Query).filter_by(pool_id=pool_id, row=row))
    return sorted(found, key=lambda query: query.id)


def pools_with_leases(session: Session, user_id: int) -> Sequence[int]:
    held = select(Query.pool_id).filter_by(user_id=user_id, state="open")
    held = held.join(Pool).where(Pool.status != HIDDEN)
    return session.scalars(held.distinct()).all()


def responses(session: Session, pool_id: int) -> Sequence[Query]:
    """Queries that stand answered or skipped."""
    found = select(Query).where(Query.pool_id == pool_id, _RESPONDED).order_by(Query.id)
    return session.scalars(found).all()


def history(
    session: Session, pool_id: int, user_id: int, before: int, limit: int
) -> Sequence[Query]:
    """The responses of one person to rows that were put to them, newest first."""
    found = select(Query).filter_by(pool_id=pool_id, user_id=user_id)
    found = found.where(_RESPONDED, Query.kind != "ruling", Query.id < (before or 2**31 - 1))
    return session.scalars(found.order_by(Query.id.desc()).limit(limit)).all()


def actions(database: Database, pool_id: int) -> Iterator[tuple[Action, str]]:
    """Every action so far with its author's name, oldest first."""
    after = 0
    while True:
        with database.session() as session:
            page = session.scalars(
                select(Action)
                .where(Action.pool_id == pool_id, Action.id > after)
                .order_by(Action.id)
                .limit(1_000)
            ).all()
            names = user_records.names(session)
        if not page:
            return
        yield from ((action, names.get(action.user_id, "")) for action in page)
        after = page[-1].id
