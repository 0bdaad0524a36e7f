"""Order, show and cancel audits."""

from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, ConfigDict

from app.errors import Conflict, NotFound
from app.learners.audit.audit import Certificate
from app.services.context import Context
from app.services.paging import Page, Window, by_position
from app.store import pool_records
from app.store.schema import AuditId


class AuditView(BaseModel):
    """A single audit also has the fields of its report."""

    model_config = ConfigDict(extra="allow")

    id: int
    pool_id: int
    number: int
    started_at: datetime
    kind: str
    status: str
    size: int | None
    answered: int
    errors: int
    certificate: Certificate | None


def order(context: Context, pool_id: int, size: int) -> AuditView:
    pool = context.pools[pool_id]
    with pool.editing:
        with pool.learner() as (state, loop):
            job, before = loop.order_audit(size), len(state.history.audits)
        pool.finish(loop, job)
        started = _views(context, pool_id)[before:]
    if not started or started[0].size is None:
        raise Conflict(
            "The pool changed while its labeling was being frozen. Order the audit again."
        )
    return started[0]


def listing(context: Context, pool_id: int, window: Window) -> Page[AuditView]:
    views = _views(context, pool_id)
    part, cursor = by_position(window, len(views))
    return Page(items=views[part], next_cursor=cursor)


def report(context: Context, audit_id: int) -> AuditView:
    record = _find(context, audit_id)
    with context.pools[record.pool_id].held() as state:
        found, names = (
            state.history.audits[record.number - 1].report(),
            state.definition.labels.names,
        )
    found["classes"] = [result | {"label": names[result["label"]]} for result in found["classes"]]
    return _view(record, found)


def cancel(context: Context, audit_id: int) -> None:
    record = _find(context, audit_id)
    with context.pools[record.pool_id].change() as change:
        change.apply(change.state.history.cancel_audit(record.number))


def _find(context: Context, audit_id: int) -> AuditId:
    with context.database.session() as session:
        if (record := session.get(AuditId, audit_id)) is None:
            raise NotFound(f"There is no audit {audit_id}. List the pool's audits for their ids.")
    return record


def _views(context: Context, pool_id: int) -> list[AuditView]:
    with context.pools[pool_id].held() as state, context.database.session() as session:
        records = pool_records.audit_ids(session, pool_id)
        return [_view(records[audit.number], audit.summary()) for audit in state.history.audits]


def _view(record: AuditId, found: dict[str, Any]) -> AuditView:
    started_at = datetime.fromtimestamp(record.started_at, UTC)
    return AuditView(id=record.id, pool_id=record.pool_id, started_at=started_at, **found)
