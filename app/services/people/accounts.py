"""Who is calling: tokens, logins, links and invites. Secrets are random, and stored as hashes."""

import hashlib
import hmac
import secrets
import time
import unicodedata
from dataclasses import dataclass

from pwdlib import PasswordHash

from app.errors import Conflict, Forbidden, Invalid, NotFound, Unauthorized
from app.runtime.turns import Turns
from app.services.context import Context
from app.store import user_records
from app.store.database import Database, Session
from app.store.schema import Credential, User

DAY = 24 * 3600
LIFETIMES = {"token": None, "login": 30 * DAY, "invite": 7 * DAY, "link": 600}
SHORTEST_PASSWORD = 8
INVITE_PATH = "/join/"  # An invite's link is this path and its secret.
LINK_PATH = "/enter/"  # So is a login link.
# The user that FEWLABEL_ADMIN_TOKEN acts as. It never has a password or another token.
TOKEN_USER = "admin-token"
# A login link and its login last only as long as the token that asked for the link. Their secrets
# end in a dot and that token's id, or this word for FEWLABEL_ADMIN_TOKEN.
_OF_ADMIN_TOKEN = "admin"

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
    if token is None:
        if (caller := _holder(context, "login", login or "")) is None:
            raise Unauthorized("This login is unknown, expired or revoked. Log in again.")
    elif _is_admin_token(context, token):
        caller = _token_user(context.database)
    elif found := user_records.bearer(context.database, "token", _digest(token)):
        caller = Caller(*found)
    else:
        raise Unauthorized("This token is unknown, expired or revoked. Ask an admin for a new one.")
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
        if found := user_records.credential(session, "login", _tied_digest(context, login)):
            session.delete(found)


def login_link(context: Context, caller: Caller, token: str | None) -> str:
    """The secret of a link that logs a token's holder in, once and soon."""
    if token is None:  # A login could otherwise renew itself for ever.
        raise Forbidden("Only a token can ask for a login link. Send one as `Authorization`.")
    with context.database.write() as session:
        user_records.forget_expired(session)
        found = user_records.credential(session, "token", _digest(token))
        if found is None and not _is_admin_token(context, token):
            raise Unauthorized("This token was just revoked. Ask an admin for a new one.")
        origin = str(found.id) if found else _OF_ADMIN_TOKEN
        return _issue_tied(context, session, caller.id, "link", origin)


def enter(context: Context, link: str, login: str | None) -> str | None:
    """Spend a link on the secret of a login. None if it is spent and the browser is logged in."""
    if caller := _holder(context, "link", link):
        with context.database.write() as session:
            if found := user_records.credential(session, "link", _tied_digest(context, link)):
                session.delete(found)
                return _issue_tied(context, session, caller.id, "login", link.partition(".")[2])
    if login is None or _holder(context, "login", login) is None:
        raise NotFound("This link was used already, or has expired. Ask for a new one.")
    return None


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
    user_records.revoke(session, user.id, "login", "invite", "link")


def issue(session: Session, user_id: int | None, kind: str) -> str:
    secret = secrets.token_urlsafe(32)
    _keep(session, user_id, kind, _digest(secret))
    return secret


def name_key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def _issue_tied(context: Context, session: Session, user_id: int, kind: str, origin: str) -> str:
    secret = f"{secrets.token_urlsafe(32)}.{origin}"
    _keep(session, user_id, kind, _tied_digest(context, secret))
    return secret


def _keep(session: Session, user_id: int | None, kind: str, digest: str) -> None:
    lifetime = LIFETIMES[kind]
    expires_at = None if lifetime is None else time.time() + lifetime
    session.add(Credential(user_id=user_id, kind=kind, digest=digest, expires_at=expires_at))


def _holder(context: Context, kind: str, secret: str) -> Caller | None:
    """Whose login or link this is, unless the token that it came from is gone."""
    found = user_records.bearer(context.database, kind, _tied_digest(context, secret))
    origin = secret.partition(".")[2]
    if (
        found
        and origin.isdecimal()
        and not user_records.has_credential(context.database, int(origin))
    ):
        return None
    return None if found is None else Caller(*found)


def _tied_digest(context: Context, secret: str) -> str:
    """What came from FEWLABEL_ADMIN_TOKEN is hashed with it, and so unknown once that changes."""
    admin_token = context.settings.admin_token
    if secret.partition(".")[2] != _OF_ADMIN_TOKEN:
        return _digest(secret)
    key = _digest(admin_token.get_secret_value() if admin_token else "")
    return hmac.new(key.encode(), _digest(secret).encode(), "sha256").hexdigest()


def _is_admin_token(context: Context, token: str) -> bool:
    known = context.settings.admin_token
    return known is not None and secrets.compare_digest(
        _digest(token), _digest(known.get_secret_value())
    )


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
