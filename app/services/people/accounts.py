"""Who is calling: tokens, logins and invites. Secrets are random and stored only as hashes."""

import hashlib
import secrets
import time
import unicodedata
from dataclasses import dataclass

from pwdlib import PasswordHash

from app.errors import Conflict, Invalid, NotFound, Unauthorized
from app.runtime.turns import Turns
from app.services.context import Context
from app.store import user_records
from app.store.database import Database, Session
from app.store.schema import Credential, User

DAY = 24 * 3600
LIFETIMES = {"token": None, "login": 30 * DAY, "invite": 7 * DAY}
SHORTEST_PASSWORD = 8
INVITE_PATH = "/join/"  # An invite's link is this path and its secret.
# The user that FEWLABEL_ADMIN_TOKEN acts as. It never has a password or another credential.
TOKEN_USER = "admin-token"

_passwords = PasswordHash.recommended()
_hashing = Turns(2)  # Each hash takes 64 MiB, so only two run at once.


@dataclass(frozen=True)
class Caller:
    id: int
    name: str
    role: str

    @property
    def is_admin(self) -> bool:
        return self.role == "admin"


def authenticate(context: Context, token: str | None, login: str | None) -> Caller:
    """The caller behind a bearer token, or else behind a login cookie."""
    if token is None and login is None:
        raise Unauthorized("Log in, or send a token as `Authorization: Bearer TOKEN`.")
    admin_token = context.settings.admin_token
    kind, digest = ("login", _digest(login or "")) if token is None else ("token", _digest(token))
    if (
        token is not None
        and admin_token is not None
        and secrets.compare_digest(digest, _digest(admin_token.get_secret_value()))
    ):
        caller = _token_user(context.database)
    else:
        if (found := user_records.bearer(context.database, kind, digest)) is None:
            cure = "Log in again" if token is None else "Ask an admin for a new one"
            raise Unauthorized(f"This {kind} is unknown, expired or revoked. {cure}.")
        caller = Caller(*found)
    context.rates.count_request(caller.id)
    return caller


def log_in(context: Context, name: str, password: str, address: str) -> tuple[Caller, str]:
    """The user, and the secret for their cookie."""
    context.rates.count_login(key := name_key(name), address)
    with context.database.session() as session:
        user = user_records.named(session, key)
    if user is None or user.password_hash is None:
        _hashing.run(_passwords.hash, password)  # Take as long as for a name that exists.
        user = None
    elif not _hashing.run(_passwords.verify, password, user.password_hash):
        user = None
    if user is None or user.disabled:
        raise Unauthorized("The name or the password is wrong. An admin can send you a new link.")
    context.rates.forgive_login(key, address)
    with context.database.write() as session:
        user_records.forget_expired(session)
        return Caller(user.id, user.name, user.role), issue(session, user.id, "login")


def log_out(context: Context, login: str) -> None:
    with context.database.write() as session:
        if found := user_records.credential(session, "login", _digest(login)):
            session.delete(found)


def first_admin_invite(database: Database) -> str | None:
    """A new secret for the link that creates the first admin, unless an admin can log in."""
    with database.write() as session:
        user_records.revoke(session, None, "invite")
        return (
            None
            if user_records.has_admin_with_password(session)
            else issue(session, None, "invite")
        )


def invited_name(context: Context, invite: str) -> str | None:
    """Whom an invite is for. None if it creates the first admin, who chooses a name."""
    with context.database.session() as session:
        user = _invited(session, invite)
    return user.name if user else None


def join(context: Context, invite: str, name: str | None, password: str) -> tuple[Caller, str]:
    """Set a password through an invite, which then stops working, and log in."""
    invited_name(context, invite)  # A wrong invite is refused before the costly hashing.
    hashed = hash_password(password)
    with context.database.write() as session:
        if (user := _invited(session, invite)) is None:
            if name is None:
                raise Invalid("The first admin needs a name. Choose one.")
            user_records.revoke(session, None, "invite")
            user = new_user(session, name, "admin")
        set_password(session, user, hashed)
        return Caller(user.id, user.name, user.role), issue(session, user.id, "login")


def new_user(session: Session, name: str, role: str) -> User:
    if name_key(name) == TOKEN_USER or user_records.named(session, name_key(name)):
        raise Conflict(f"The name {name!r} is taken. Choose another.")
    session.add(user := User(name=name, name_key=name_key(name), role=role))
    session.flush()
    return user


def hash_password(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise Invalid(f"The password is too short. Use at least {SHORTEST_PASSWORD} characters.")
    return _hashing.run(_passwords.hash, password)


def set_password(session: Session, user: User, hashed: str) -> None:
    user.password_hash = hashed
    user_records.revoke(session, user.id, "login", "invite")


def issue(session: Session, user_id: int | None, kind: str) -> str:
    secret, lifetime = secrets.token_urlsafe(32), LIFETIMES[kind]
    expires_at = None if lifetime is None else time.time() + lifetime
    session.add(
        Credential(user_id=user_id, kind=kind, digest=_digest(secret), expires_at=expires_at)
    )
    return secret


def name_key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def _invited(session: Session, invite: str) -> User | None:
    if found := user_records.credential(session, "invite", _digest(invite)):
        if found.user_id is None:
            if not user_records.has_admin_with_password(session):
                return None
        elif not (user := session.get_one(User, found.user_id)).disabled:
            return user
    raise NotFound("This link was used already, or has expired. Ask an admin for a new one.")


def _token_user(database: Database) -> Caller:
    if (user_id := user_records.id_of(database, TOKEN_USER)) is None:
        with database.write() as session:
            user = user_records.named(session, TOKEN_USER)
            session.add(user := user or User(name=TOKEN_USER, name_key=TOKEN_USER, role="admin"))
        user_id = user.id
    return Caller(user_id, TOKEN_USER, "admin")


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
