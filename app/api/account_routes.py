"""Log in and out."""

from typing import Annotated

from fastapi import Request, Response
from fastapi.security.utils import get_authorization_scheme_param
from pydantic import BaseModel, StringConstraints

from app.api.permissions import COOKIE, Anyone, Login, Service
from app.api.routing import new_router
from app.definition.fields import Name, Strict
from app.services.people import accounts
from app.services.people.accounts import LIFETIMES, LINK_PATH, Caller

router = new_router()

Secret = Annotated[str, StringConstraints(max_length=1_000)]


class Credentials(Strict):
    name: Name
    password: Secret


class Joining(Strict):
    invite: Secret
    password: Secret
    name: Name | None = None  # for the first admin only


class LoginLink(BaseModel):
    path: str  # under the server's address


@router.post("/login")
def log_in(request: Request, response: Response, context: Service, body: Credentials) -> Caller:
    """Set the login cookie."""
    address = request.client.host if request.client else ""
    return _with_cookie(
        request, response, *accounts.log_in(context, body.name, body.password, address)
    )


@router.post("/join")
def join(request: Request, response: Response, context: Service, body: Joining) -> Caller:
    """Spend an invite on setting a password, and set the login cookie."""
    return _with_cookie(
        request, response, *accounts.join(context, body.invite, body.name, body.password)
    )


@router.post("/login-links", status_code=201)
def new_login_link(request: Request, context: Service, caller: Anyone) -> LoginLink:
    """A link that logs the token's holder in. It works once, within ten minutes."""
    scheme, token = get_authorization_scheme_param(request.headers.get("authorization"))
    bearer = token if scheme.lower() == "bearer" and token else None
    return LoginLink(path=LINK_PATH + accounts.login_link(context, caller, bearer))


@router.post("/logout", status_code=204)
def log_out(response: Response, context: Service, login: Login) -> None:
    """End the login, for every copy of its cookie."""
    if login is not None:
        accounts.log_out(context, login)
    response.delete_cookie(COOKIE, path=context.settings.root_path or "/")


@router.get("/me")
def who_am_i(caller: Anyone) -> Caller:
    return caller


def _with_cookie(request: Request, response: Response, caller: Caller, secret: str) -> Caller:
    set_login_cookie(request, response, secret)
    return caller


def set_login_cookie(request: Request, response: Response, secret: str) -> None:
    response.set_cookie(
        COOKIE,
        secret,
        max_age=LIFETIMES["login"],
        path=request.scope["root_path"] or "/",
        secure=request.url.scheme == "https",
        httponly=True,
        samesite="lax",
    )
