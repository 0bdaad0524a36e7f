"""Who may open each page, and what its template is given."""

import re
from collections.abc import Callable

from fastapi import Request, Response

from app.api.account_routes import set_login_cookie
from app.api.permissions import Admin, Anyone, Id, Login, Member, Service
from app.api.routing import new_router
from app.geometry.encoders import encoder_options
from app.geometry.inputs import REPRESENTATIONS
from app.learners.propagators import FAMILIES
from app.learners.strategies import FOR_SETS, STRATEGIES
from app.services.people import accounts
from app.services.pools import pool_catalog
from app.services.results import audits
from app.web.rendering import redirect, render

router = new_router()

METHODS = {
    "encoder": encoder_options(),
    "representation": REPRESENTATIONS,
    "strategy": STRATEGIES,
    "propagator": FAMILIES,
    # Those that can serve a pool whose rows have several labels.
    "for_sets": {
        "representation": [name for name in REPRESENTATIONS if name != "guided"],
        "strategy": list(FOR_SETS),
        "propagator": ["stack"],
    },
}
# A login leads on only to a path of this site. Browsers take `//host` and `/\host` for another
# site, and ignore white space in an address, so those are refused.
_OWN_PATH = re.compile(r"/(?!/)[^\s\\]*")


@router.get("/login")
def login(request: Request, next: str = "/") -> Response:
    return render(request, "login", next=next if _OWN_PATH.fullmatch(next) else "/")


@router.get(accounts.INVITE_PATH + "{secret}")
def join(request: Request, context: Service, secret: str) -> Response:
    return render(request, "join", secret=secret, name=accounts.invited_name(context, secret))


@router.get(accounts.LINK_PATH + "{link}")
def enter(request: Request, context: Service, login: Login, link: str, next: str = "/") -> Response:
    response = redirect(request, next if _OWN_PATH.fullmatch(next) else "/")
    if secret := accounts.enter(context, link, login):
        set_login_cookie(request, response, secret)
    return response


@router.get("/")
def pool_list(request: Request, me: Anyone) -> Response:
    return render(request, "pools", me=me)


@router.get("/upload")
def upload(request: Request, context: Service, me: Admin) -> Response:
    return render(request, "upload", me=me, methods=_methods(context))


@router.get("/users")
def users(request: Request, me: Admin) -> Response:
    return render(request, "users", me=me)


@router.get("/pools/{pool_id}")
def dashboard(request: Request, context: Service, me: Member, pool_id: Id) -> Response:
    if not me.is_admin:
        return redirect(request, f"/pools/{pool_id}/label")
    return render(request, "dashboard", me=me, pool=pool_catalog.show(context, me, pool_id))


@router.get("/pools/{pool_id}/label")
def label(request: Request, context: Service, me: Member, pool_id: Id) -> Response:
    pool = pool_catalog.show(context, me, pool_id)
    return render(request, "label", me=me, pool=pool, lease=context.settings.lease_seconds)


@router.get("/pools/{pool_id}/history")
def history(request: Request, context: Service, me: Member, pool_id: Id) -> Response:
    return render(request, "history", me=me, pool=pool_catalog.show(context, me, pool_id))


@router.get("/audits/{audit_id}")
def report(request: Request, context: Service, me: Admin, audit_id: Id) -> Response:
    audit = audits.report(context, audit_id)
    pool = pool_catalog.show(context, me, audit.pool_id)
    return render(request, "report", me=me, pool=pool, audit=audit)


def _methods(context: Service) -> dict[str, object]:
    offered = context.settings.offered
    for_text = offered.text_model, offered.second_text_model, offered.multilingual_model
    return {**METHODS, "text_model": for_text, "image_model": [offered.image_model]}


def _admin_page(page: str) -> Callable[..., Response]:
    def show(request: Request, context: Service, me: Admin, pool_id: Id) -> Response:
        pool = pool_catalog.show(context, me, pool_id)
        # Only these pages need the pool in memory. The others open even if it cannot be loaded.
        asks = page in ("download", "predictions")
        has_labels = asks and pool_catalog.has_labels(context, pool_id)
        evidence = audits.with_evidence(context, pool_id) if page == "download" else None
        values = {"methods": _methods(context), "has_labels": has_labels, "evidence": evidence}
        has_llm = context.llm.endpoint is not None
        return render(request, page, me=me, pool=pool, has_llm=has_llm, **values)

    return show


for _page in ("rows", "conflicts", "skips", "team", "predictions", "download", "settings", "llm"):
    router.add_api_route(f"/pools/{{pool_id}}/{_page}", _admin_page(_page), name=_page)
