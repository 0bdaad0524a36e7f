"""An admin's management of users."""

from datetime import UTC, datetime
from typing import Literal, TypeAlias

from pydantic import BaseModel, Field

from app.definition.fields import Name, Strict, Whole
from app.errors import Conflict, Invalid, NotFound
from app.services.paging import Page, Window, by_key
from app.services.people import accounts
from app.store import pool_records, user_records
from app.store.database import Database, Session
from app.store.schema import Credential, User

Role: TypeAlias = Literal["admin", "annotator"]


class NewUser(Strict):
    name: Name
    role: Role = "annotator"
    pools: list[Whole] = Field(default_factory=list)


class UserChange(Strict):
    role: Role | None = None
    pools: list[Whole] | None = None
    disabled: bool | None = None


class TokenView(BaseModel):
    id: int
    created_at: datetime


class UserView(BaseModel):
    id: int
    name: str
    role: str
    disabled: bool
    joined: bool  # has set a password
    pools: list[int]
    tokens: list[TokenView]


def add(database: Database, new: NewUser, password: str | None = None) -> tuple[UserView, str, str]:
    """The user, their token and the secret of their invite."""
    hashed = None if password is None else accounts.hash_password(password)
    with database.write() as session:
        user = accounts.new_user(session, new.name, new.role)
        user.password_hash = hashed
        _set_pools(session, user, new.pools)
        token, invite = (accounts.issue(session, user.id, kind) for kind in ("token", "invite"))
        return _view(session, user), token, invite


def listing(database: Database, window: Window) -> Page[UserView]:
    with database.session() as session:
        found = user_records.page(
            session, window.start, window.limit + 1, without=accounts.TOKEN_USER
        )
        views = [_view(session, user) for user in found]
    return by_key(window, views, [view.id for view in views])


def id_of(database: Database, name: str) -> int:
    with database.session() as session:
        if (user := user_records.named(session, accounts.name_key(name))) is None:
            raise NotFound(f"There is no user {name!r}. List the users for their names.")
    return user.id


def change(database: Database, user_id: int, wanted: UserChange, by: int | None = None) -> UserView:
    if user_id == by and (wanted.disabled or wanted.role == "annotator"):
        raise Conflict("You would lock yourself out. Have another admin make this change.")
    with database.write() as session:
        user = _get(session, user_id)
        user.role = wanted.role or user.role
        if wanted.disabled is not None:
            user.disabled = wanted.disabled
        if wanted.disabled:
            user_records.revoke(session, user.id, "login", "invite")
        if wanted.pools is not None:
            _set_pools(session, user, wanted.pools)
        return _view(session, user)


def reset_password(database: Database, user_id: int, password: str) -> None:
    hashed = accounts.hash_password(password)
    with database.write() as session:
        accounts.set_password(session, _get(session, user_id), hashed)


def invite(database: Database, user_id: int) -> str:
    """A new secret with which the user sets a password. Earlier invites stop working."""
    with database.write() as session:
        user_records.revoke(session, _get(session, user_id).id, "invite")
        return accounts.issue(session, user_id, "invite")


def add_token(database: Database, user_id: int) -> tuple[int, str]:
    with database.write() as session:
        token = accounts.issue(session, _get(session, user_id).id, "token")
        session.flush()
        return user_records.credentials_of(session, user_id, "token")[-1].id, token


def revoke_token(database: Database, token_id: int) -> None:
    with database.write() as session:
        token = session.get(Credential, token_id)
        if token is None or token.kind != "token":
            raise NotFound(f"There is no token {token_id}. List the users for their tokens.")
        session.delete(token)


def _get(session: Session, user_id: int) -> User:
    user = session.get(User, user_id)
    if user is None or user.name_key == accounts.TOKEN_USER or user.role == user_records.AUTHOR:
        raise NotFound(f"There is no user {user_id}. List the users for their ids.")
    return user


def _set_pools(session: Session, user: User, pool_ids: list[int]) -> None:
    existing = pool_records.ids_with(session, *pool_records.STATUSES)
    if unknown := set(pool_ids).difference(existing):
        raise Invalid(f"There is no pool {min(unknown)}. List the pools for their ids.")
    user_records.set_pools(session, user.id, pool_ids)


def _view(session: Session, user: User) -> UserView:
    if session.new:
        session.flush()
    return UserView(
        id=user.id,
        name=user.name,
        role=user.role,
        disabled=user.disabled,
        joined=user.password_hash is not None,
        pools=user_records.pools_of(session, user.id),
        tokens=[
            TokenView(id=token.id, created_at=datetime.fromtimestamp(token.created_at, UTC))
            for token in user_records.credentials_of(session, user.id, "token")
        ],
    )
