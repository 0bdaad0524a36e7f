"""Permissions, as types for a route's signature.

Whatever reads the database or calls a pool's owner is a plain function, which FastAPI runs in a
thread. Only what never waits may be `async`, since that runs on the event loop.
"""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from fastapi import Depends, Path, Query, Request
from fastapi.security import APIKeyCookie, HTTPAuthorizationCredentials, HTTPBearer

from app.errors import Forbidden
from app.services.context import Context
from app.services.paging import Window
from app.services.people import accounts
from app.services.people.accounts import Caller
from app.services.people.pool_access import check_access

API = "/api/v1"
COOKIE = "fewlabel_login"

Id = Annotated[int, Path(ge=0, lt=2**31)]
Paged = Annotated[Window, Query()]
_login, _bearer = APIKeyCookie(name=COOKIE, auto_error=False), HTTPBearer(auto_error=False)
Login = Annotated[str | None, Depends(_login)]
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Service = Annotated[Context, Depends(_context)]


def _caller(context: Service, bearer: _Bearer, login: Login) -> Caller:
    token = bearer.credentials if bearer else None
    return accounts.authenticate(context, token, login)


Anyone = Annotated[Caller, Depends(_caller)]


async def _admin(caller: Anyone) -> Caller:
    if not caller.is_admin:
        raise Forbidden("Only an admin can do this. Ask one.")
    return caller


def _member(context: Service, bearer: _Bearer, login: Login, pool_id: Id) -> Caller:
    caller = _caller(context, bearer, login)  # As a dependency it would take a thread of its own.
    check_access(context, caller, pool_id)
    return caller


Admin = Annotated[Caller, Depends(_admin)]
# An admin, or an annotator of the pool in the route's path.
Member = Annotated[Caller, Depends(_member)]
ADMINS_ONLY = [Depends(_admin)]


async def check_of(permission: object, request: Request) -> Callable[[int], Caller]:
    """What `Anyone` or `Member` does, to be called in a thread with the id in the route's path."""
    sent = await _context(request), await _bearer(request), await _login(request)
    return (lambda _: _caller(*sent)) if permission is Anyone else partial(_member, *sent)
