"""Order, show and cancel audits."""

from datetime import UTC, datetime
from functools import partial
from typing import Any

from pydantic import BaseModel, ConfigDict

from app.errors import Conflict, NotFound
from app.learners.audit.audit import Audit
from app.learners.events import AuditStarted
from app.learners.registry import load
from app.runtime.claim_views import CertificateView
from app.runtime.pool_state import PoolState
from app.services.context import Context
from app.services.paging import Page, Window, by_position
from app.services.results import pool_shares, search_progress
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
    errors: int | None  # None while it runs, so that nobody learns whether an answer agreed
    certificate: CertificateView | None


def order(context: Context, pool_id: int, size: int) -> AuditView:
    pool = context.pools[pool_id]
    learner, job = pool.read_with_loop(lambda state, loop: (state.learner, loop.order_audit(size)))
    started = [event for event in pool.run_job(learner, job) if isinstance(event, AuditStarted)]
    if not started:
        raise Conflict(
            "The pool changed while its labeling was being frozen. Order the audit again."
        )
    seeds = pool.read(lambda state: [audit.start.seed for audit in state.history.audits])
    return _views(context, pool_id)[seeds.index(started[0].seed)]


def listing(context: Context, pool_id: int, window: Window) -> Page[AuditView]:
    views = _views(context, pool_id)
    part, cursor = by_position(window, len(views))
    return Page(items=views[part], next_cursor=cursor)


def report(context: Context, audit_id: int) -> AuditView:
    record = find_audit(context, audit_id)
    load("scipy.special:betaincinv")  # The report needs it, and a command must not wait for it.
    return _view(record, context.pools[record.pool_id].read(partial(_report, record.number)))


def is_certified(context: Context, pool_id: int) -> bool:
    """Whether a certificate stands, so that the export holds the labeling that it covers."""
    return context.pools[pool_id].read(lambda state: state.history.certifying_audit is not None)


def with_evidence(context: Context, pool_id: int) -> int | None:
    """The id of the audit behind the pool's certificate, if its evidence can be had now."""

    def number(state: PoolState) -> int | None:
        audit = state.history.certifying_audit
        return audit.number if audit and not state.history.running_audit else None

    found = context.pools[pool_id].read(number)
    return found and _views(context, pool_id)[found - 1].id


def cancel(context: Context, audit_id: int) -> None:
    record = find_audit(context, audit_id)
    pool = context.pools[record.pool_id]
    pool.call(lambda change: change.apply(change.state.history.cancel_audit(record.number)))


def _report(number: int, state: PoolState) -> dict[str, Any]:
    """Each class has the rows that were open to the draw, and those in the certified export."""
    audit = state.history.audits[number - 1]
    names = state.definition.labels.as_meant(audit.meanings).names
    found, exported = _with_names(audit.report(), audit, state), None
    if audit is state.history.certifying_audit:
        exported = state.history.ledger.task.totals(audit.frozen.labeling().labels).tolist()
    found["classes"] = [result for result in found["classes"] if names[result["label"]]]
    for result in found["classes"]:
        label = result["label"]
        result |= {"label": names[label], "exported": exported and exported[label]}
    if found["shares"] is not None:
        found["shares"] = pool_shares.named(found["shares"], state.definition.labels, True)
    return found | {"search": _search(audit, state)}


def _search(audit: Audit, state: PoolState) -> dict[str, Any] | None:
    """The counts by which a review is reported, for the labeling that a certificate covers."""
    certificate, labels = audit.certificate(), state.definition.labels
    if certificate is None or certificate.stale:
        return None
    sought = state.definition.sought if certificate.find is None else certificate.find
    if sought is None:
        return None
    counts = search_progress.counts(audit.frozen.labeling(), sought)
    return {"label": labels.names[sought], **counts.model_dump()}


def _with_names(found: dict[str, Any], audit: Audit, state: PoolState) -> dict[str, Any]:
    labels = state.definition.labels
    return found | {"certificate": state.claims.certificate(audit.certificate(), labels)}


def find_audit(context: Context, audit_id: int) -> AuditId:
    """It also has the audit's hash worked out, which takes too long for a command."""
    with context.database.session() as session:
        if (record := session.get(AuditId, audit_id)) is None:
            raise NotFound(f"There is no audit {audit_id}. List the pool's audits for their ids.")
    pool = context.pools[record.pool_id]
    _ = pool.read(lambda state: state.history.audits[record.number - 1].frozen).digest
    return record


def _views(context: Context, pool_id: int) -> list[AuditView]:
    summaries = context.pools[pool_id].read(
        lambda state: [_with_names(each.summary(), each, state) for each in state.history.audits]
    )
    with context.database.session() as session:
        records = pool_records.audit_ids(session, pool_id)
    if len(records) < len(summaries):
        raise pool_records.no_such_pool(pool_id)
    return [_view(records[summary["number"]], summary) for summary in summaries]


def _view(record: AuditId, found: dict[str, Any]) -> AuditView:
    started_at = datetime.fromtimestamp(record.started_at, UTC)
    return AuditView(id=record.id, pool_id=record.pool_id, started_at=started_at, **found)
