"""Audits."""

from typing import Annotated

from pydantic import Field

from app.api.permissions import ADMINS_ONLY, Id, Paged, Service
from app.api.routing import new_router
from app.definition.fields import Strict
from app.services.paging import Page
from app.services.results import audits
from app.services.results.audits import AuditView

router = new_router(dependencies=ADMINS_ONLY)


class NewAudit(Strict):
    size: Annotated[int, Field(ge=1, lt=2**31)]


@router.post("/pools/{pool_id}/audits", status_code=201)
def order_audit(context: Service, pool_id: Id, new: NewAudit) -> AuditView:
    """Freeze the labeling, and start an audit of that size."""
    return audits.order(context, pool_id, new.size)


@router.get("/pools/{pool_id}/audits")
def list_audits(context: Service, pool_id: Id, window: Paged) -> Page[AuditView]:
    return audits.listing(context, pool_id, window)


@router.get("/audits/{audit_id}")
def read_audit(context: Service, audit_id: Id) -> AuditView:
    """An audit with its report: the seed, the labeling's hash, and the results by class."""
    return audits.report(context, audit_id)


@router.delete("/audits/{audit_id}", status_code=204)
def cancel_audit(context: Service, audit_id: Id) -> None:
    audits.cancel(context, audit_id)
