"""Pools' own records."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import bindparam, delete, insert, select, update

from app.errors import NotFound
from app.store.database import Database, Session
from app.store.large_writes import erase_all
from app.store.row_blocks import erase_from
from app.store.schema import (
    Action,
    ArrayChunk,
    AuditId,
    LlmReply,
    LogEntry,
    Member,
    Pool,
    Query,
    Summary,
)

STATUSES = ("preparing", "ready", "failed")
HIDDEN = "hidden"

ADD_AUDIT = insert(AuditId)
UPDATE_POOL = update(Pool).where(Pool.id == bindparam("pool"))
SET_SUMMARY = update(Summary).where(Summary.pool_id == bindparam("pool"))


def no_such_pool(pool_id: int) -> NotFound:
    return NotFound(f"There is no pool {pool_id}, or it is not one of yours. List your pools.")


def get(session: Session, pool_id: int) -> Pool:
    pool = session.get(Pool, pool_id)
    if pool is None or pool.status == HIDDEN:
        raise no_such_pool(pool_id)
    return pool


def page(session: Session, member: int | None, after: int, limit: int) -> Sequence[Pool]:
    """Pools in order of id: all of them, or those of one member."""
    found = select(Pool).where(Pool.status != HIDDEN, Pool.id > after)
    if member is not None:
        found = found.join(Member).where(Member.user_id == member)
    return session.scalars(found.order_by(Pool.id).limit(limit)).all()


def ids_with(session: Session, *statuses: str) -> Sequence[int]:
    return session.scalars(select(Pool.id).where(Pool.status.in_(statuses)).order_by(Pool.id)).all()


def preparation_records(session: Session) -> dict[int, dict[str, Any]]:
    """Those of the pools that are ready, by id."""
    found = session.execute(select(Pool.id, Pool.prepared).where(Pool.status == "ready"))
    return {pool.id: pool.prepared for pool in found}


def erase(database: Database, pool_id: int) -> None:
    """Remove a hidden pool, a little at a time."""
    erase_from(database, pool_id, 0)
    for model in (ArrayChunk, LogEntry, Query, Action, LlmReply):
        erase_all(database, model, model.pool_id == pool_id)
    with database.write() as session:
        session.execute(delete(Pool).where(Pool.id == pool_id))


def audit_ids(session: Session, pool_id: int) -> dict[int, AuditId]:
    """By the audit's number within its pool."""
    found = session.scalars(select(AuditId).where(AuditId.pool_id == pool_id))
    return {audit.number: audit for audit in found}
