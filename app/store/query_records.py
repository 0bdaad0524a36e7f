"""Who holds and who has answered which rows.

The statements that run for every answer are built once.
"""

from collections.abc import Iterator, Sequence

from sqlalchemy import Row, and_, bindparam, case, exists, func, insert, or_, select
from sqlalchemy.orm import aliased

from app.store.database import Database, Session
from app.store.schema import Action, Query, User

_IN_POOL = Query.pool_id == bindparam("pool")
_RESPONDED = Query.state.in_(["answered", "skipped"])
_POOL_OF = select(Query.pool_id, Query.user_id, Query.row).where(Query.id == bindparam("id"))
_OF_ROW = select(Query).where(_IN_POOL, Query.row == bindparam("row"))
# Sorted in Python: with ORDER BY, SQLite prefers an index that visits all of a person's queries.
_LEASES = select(Query.id, Query.user_id, Query.row, Query.expires_at).where(
    _IN_POOL, Query.state == "open"
)
ADD_ACTION = insert(Action)
_other = aliased(Query)
_WANTING_SECOND = (
    select(Query.row)
    .where(
        _IN_POOL,
        Query.wants_second == True,  # noqa: E712 (a bare column would not use the index)
        Query.user_id != bindparam("user"),
        ~exists().where(
            _other.pool_id == Query.pool_id,
            _other.row == Query.row,
            or_(
                and_(_other.user_id == bindparam("user"), _other.answered_at.is_not(None)),
                and_(_other.state == "open", _other.expires_at > bindparam("now")),
            ),
        ),
    )
    .limit(bindparam("limit"))
)


def locate(database: Database, query_id: int) -> Row[int, int, int] | None:
    """The pool, holder and row of a query."""
    with database.connection() as connection:
        return connection.execute(_POOL_OF, {"id": query_id}).first()


def of_row(session: Session, pool_id: int, row: int) -> list[Query]:
    found = session.scalars(_OF_ROW, {"pool": pool_id, "row": row})
    return sorted(found, key=lambda query: query.id)


def leases(session: Session, pool_id: int) -> list[Row[int, int, int, float]]:
    """The id, holder, row and expiry of each open query, oldest first."""
    return sorted(session.connection().execute(_LEASES, {"pool": pool_id}), key=lambda q: q.id)


def wanting_second(
    session: Session, pool_id: int, user_id: int, now: float, limit: int
) -> Sequence[int]:
    """Rows that await a second opinion, which this person has not seen and nobody holds."""
    values = {"pool": pool_id, "user": user_id, "now": now, "limit": limit}
    return session.scalars(_WANTING_SECOND, values).all()


def barred(session: Session, pool_id: int, user_id: int, max_skips: int) -> set[int]:
    """Rows that this person has skipped, or that enough people have."""
    weight = case((Query.user_id == user_id, max_skips), else_=1)
    return set(
        session.scalars(
            select(Query.row)
            .where(Query.pool_id == pool_id, Query.state == "skipped")
            .group_by(Query.row)
            .having(func.sum(weight) >= max_skips)
        )
    )


def responses(session: Session, pool_id: int, user_id: int | None = None) -> Sequence[Query]:
    """Queries that stand answered or skipped: everyone's, or one person's."""
    found = select(Query).where(Query.pool_id == pool_id, _RESPONDED).order_by(Query.id)
    return session.scalars(found if user_id is None else found.filter_by(user_id=user_id)).all()


def history(
    session: Session, pool_id: int, user_id: int, before: int, limit: int
) -> Sequence[Query]:
    """The responses of one person to rows that were put to them, newest first."""
    found = select(Query).filter_by(pool_id=pool_id, user_id=user_id)
    found = found.where(_RESPONDED, Query.kind != "ruling", Query.id < (before or 2**31 - 1))
    return session.scalars(found.order_by(Query.id.desc()).limit(limit)).all()


def skipped_rows(session: Session, pool_id: int) -> set[int]:
    skips = select(Query.row).where(Query.pool_id == pool_id, Query.state == "skipped")
    return set(session.scalars(skips))


def actions(database: Database, pool_id: int) -> Iterator[Row[Action, str]]:
    """Every action so far with its author's name, oldest first."""
    after = 0
    while True:
        with database.session() as session:
            page = session.execute(
                select(Action, User.name)
                .join(User)
                .where(Action.pool_id == pool_id, Action.id > after)
                .order_by(Action.id)
                .limit(1_000)
            ).all()
        if not page:
            return
        yield from page
        after = page[-1].Action.id
