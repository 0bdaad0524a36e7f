"""Users, their invites and their tokens."""

from fastapi import Request
from pydantic import BaseModel

from app.api.permissions import ADMINS_ONLY, Admin, Id, Paged, Service
from app.api.routing import new_router
from app.services.labeling.leases import release_rows_of
from app.services.paging import Page
from app.services.people import user_management
from app.services.people.accounts import INVITE_PATH
from app.services.people.user_management import NewUser, UserChange, UserView

router = new_router(dependencies=ADMINS_ONLY)


class Invite(BaseModel):
    invite_url: str


class Token(BaseModel):
    id: int
    token: str


class CreatedUser(UserView, Invite):
    token: str


@router.post("/users", status_code=201)
def add_user(request: Request, context: Service, new: NewUser) -> CreatedUser:
    """The token and the one-time link are shown only here."""
    user, token, invite = user_management.add(context.database, new)
    return CreatedUser(**dict(user), token=token, invite_url=_link(request, invite))


@router.get("/users")
def list_users(context: Service, window: Paged) -> Page[UserView]:
    return user_management.listing(context.database, window)


@router.patch("/users/{user_id}")
def change_user(context: Service, admin: Admin, user_id: Id, change: UserChange) -> UserView:
    """Disable or enable a user, or set their role or pools."""
    changed = user_management.change(context.database, user_id, change, by=admin.id)
    release_rows_of(context, user_id)
    return changed


@router.post("/users/{user_id}/invites", status_code=201)
def invite_again(request: Request, context: Service, user_id: Id) -> Invite:
    """A new one-time link with which the user sets a password."""
    return Invite(invite_url=_link(request, user_management.invite(context.database, user_id)))


@router.post("/users/{user_id}/tokens", status_code=201)
def add_token(context: Service, user_id: Id) -> Token:
    token_id, token = user_management.add_token(context.database, user_id)
    return Token(id=token_id, token=token)


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(context: Service, token_id: Id) -> None:
    user_management.revoke_token(context.database, token_id)


def _link(request: Request, invite: str) -> str:
    return str(
        request.url.replace(path=request.scope["root_path"] + INVITE_PATH + invite, query="")
    )
