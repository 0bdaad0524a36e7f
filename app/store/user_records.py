"""People, their memberships and their credentials."""

import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import chain, count

from sqlalchemy import bindparam, delete, or_, select

from app.store.database import Database, Session
from app.store.schema import Credential, Member, Pool, User

# The role of someone whose work came in an archive. Such a record belongs to one pool, and is no
# account: it is disabled, nothing can change it, and no name leads to it.
AUTHOR = "author"

_VALID = (
    Credential.digest == bindparam("digest"),
    Credential.kind == bindparam("kind"),
    or_(Credential.expires_at.is_(None), Credential.expires_at > bindparam("now")),
)
_CREDENTIAL = select(Credential).where(*_VALID)
_BEARER = select(User.id, User.name, User.role).join(Credential).where(*_VALID, ~User.disabled)
_EXISTS = select(Credential.id).where(Credential.id == bindparam("id"))
_ID = select(User.id).where(User.name_key == bindparam("key"))
_MEMBER = select(Member.pool_id).where(
    Member.user_id == bindparam("user"), Member.pool_id == bindparam("pool")
)


def credential(session: Session, kind: str, digest: str) -> Credential | None:
    return session.scalar(_CREDENTIAL, {"kind": kind, "digest": digest, "now": time.time()})


def bearer(database: Database, kind: str, digest: str) -> tuple[int, str, str] | None:
    """The id, name and role of the enabled user whose credential this is."""
    return database.look_up(_BEARER, kind=kind, digest=digest, now=time.time())


def has_credential(database: Database, credential_id: int) -> bool:
    return database.look_up(_EXISTS, id=credential_id) is not None


def credentials_of(session: Session, user_id: int, kind: str) -> Sequence[Credential]:
    found = select(Credential).where(Credential.user_id == user_id, Credential.kind == kind)
    return session.scalars(found.order_by(Credential.id)).all()


def revoke(session: Session, user_id: int | None, *kinds: str) -> None:
    session.execute(
        delete(Credential).where(Credential.user_id == user_id, Credential.kind.in_(kinds))
    )


def forget_expired(session: Session) -> None:
    session.execute(delete(Credential).where(Credential.expires_at < time.time()))


def named(session: Session, name_key: str) -> User | None:
    return session.scalar(select(User).where(User.name_key == name_key))


def id_of(database: Database, name_key: str) -> int | None:
    found = database.look_up(_ID, key=name_key)
    return None if found is None else found[0]


def page(session: Session, after: int, limit: int, without: str) -> Sequence[User]:
    found = select(User).where(User.id > after, User.name_key != without, User.role != AUTHOR)
    return session.scalars(found.order_by(User.id).limit(limit)).all()


def names(session: Session) -> dict[int, str]:
    """Everyone's name as it is shown. An author's gets a mark while someone else has it too.

    Read this after the records that name people, since someone may join between two statements.
    """
    users = session.execute(select(User.id, User.name, User.name_key, User.role).order_by(User.id))
    shown, accounts = {}, set()
    authors: dict[int, dict[int, str]] = defaultdict(dict)
    for user in users:
        shown[user.id] = user.name
        if user.role == AUTHOR:
            pool_id, key = _pool_and_key(user.name_key)
            authors[pool_id][user.id] = key
        else:
            accounts.add(user.name_key)
    for keys in authors.values():
        for user_id, mark in _marks(keys, accounts).items():
            shown[user_id] += mark
    return shown


def add_author(session: Session, pool_id: int, number: int, name: str, name_key: str) -> User:
    # No name has a key with a capital, so nobody logs in as this and no name becomes taken.
    key = f"Author {pool_id} {number} {name_key}"
    session.add(author := User(name=name, name_key=key, role=AUTHOR, disabled=True))
    return author


def author_ids(session: Session) -> set[int]:
    return set(session.scalars(select(User.id).where(User.role == AUTHOR)))


def forget_authors(database: Database) -> None:
    """Remove the authors whose pool has been erased."""
    with database.session() as session:
        authors = session.execute(select(User.id, User.name_key).where(User.role == AUTHOR)).all()
        pools = set(session.scalars(select(Pool.id)))
    for user_id, key in authors:
        if _pool_and_key(key)[0] not in pools:
            with database.write() as session:
                session.execute(delete(User).where(User.id == user_id))


def _pool_and_key(stored_key: str) -> tuple[int, str]:
    _, pool_id, _, key = stored_key.split(" ", 3)
    return int(pool_id), key


def _marks(keys: dict[int, str], accounts: set[str]) -> dict[int, str]:
    """What sets each of a pool's authors apart from the accounts and from the other authors."""
    first = {key: user_id for user_id, key in reversed(keys.items())}
    taken, marks = set(first), {}
    for user_id, key in keys.items():
        if key in accounts or first[key] != user_id:
            tried = chain([" (imported)"], map(" (imported {})".format, count(2)))
            marks[user_id] = next(
                mark for mark in tried if key + mark not in taken and key + mark not in accounts
            )
            taken.add(key + marks[user_id])
    return marks


def has_admin_with_password(session: Session) -> bool:
    admins = select(User.id).where(User.role == "admin", User.password_hash.is_not(None))
    return session.scalar(admins.limit(1)) is not None


def is_member(database: Database, user_id: int, pool_id: int) -> bool:
    return database.look_up(_MEMBER, user=user_id, pool=pool_id) is not None


def shut_out(session: Session, pool_id: int, user_ids: Collection[int]) -> set[int]:
    """Those of these users who are disabled, or are annotators and no members of the pool."""
    members = select(Member.user_id).where(Member.pool_id == pool_id)
    barred = User.disabled | ((User.role != "admin") & User.id.not_in(members))
    return set(session.scalars(select(User.id).where(User.id.in_(user_ids), barred)))


def pools_of(session: Session, user_id: int) -> list[int]:
    return sorted(session.scalars(select(Member.pool_id).where(Member.user_id == user_id)))


def members_of(session: Session, pool_id: int) -> set[int]:
    return set(session.scalars(select(Member.user_id).where(Member.pool_id == pool_id)))


def set_pools(session: Session, user_id: int, pool_ids: Collection[int]) -> None:
    session.execute(delete(Member).where(Member.user_id == user_id))
    session.add_all(Member(user_id=user_id, pool_id=pool_id) for pool_id in set(pool_ids))
