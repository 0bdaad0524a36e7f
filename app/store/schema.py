"""The tables. Times are seconds since the epoch. A change here needs a new migration."""

import time
from typing import Any, ClassVar

from sqlalchemy import JSON, Double, ForeignKey, Index, MetaData, Text, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

# Ids stand in URLs and in browsers' unsent answers, so SQLite must never hand one out again.
FRESH_IDS = {"sqlite_autoincrement": True}


class Base(DeclarativeBase):
    type_annotation_map: ClassVar[dict[Any, Any]] = {dict[str, Any]: JSON, str: Text, float: Double}
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )


def _pool_id(*, primary_key: bool = False) -> Mapped[int]:
    return mapped_column(ForeignKey("pools.id", ondelete="CASCADE"), primary_key=primary_key)


class Server(Base):
    """On PostgreSQL, the server that owns the database, or owned it until it crashed."""

    __tablename__ = "servers"

    signature: Mapped[str] = mapped_column(primary_key=True)


class User(Base):
    __tablename__ = "users"
    __table_args__ = FRESH_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    name_key: Mapped[str] = mapped_column(unique=True)  # the name, without regard to case
    role: Mapped[str]  # admin | annotator, or author for someone whose work came in an archive
    password_hash: Mapped[str | None]
    disabled: Mapped[bool] = mapped_column(default=False)


class Credential(Base):
    """The hash of a random secret."""

    __tablename__ = "credentials"
    __table_args__ = FRESH_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    # None for the invite that creates the first admin.
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"), index=True)
    kind: Mapped[str]  # token | login | invite | link
    digest: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[float] = mapped_column(default=time.time)
    expires_at: Mapped[float | None]


class Pool(Base):
    __tablename__ = "pools"
    __table_args__ = FRESH_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    # preparing | ready | failed, or hidden while its rows are first stored and finally erased
    status: Mapped[str]
    error: Mapped[str | None]
    attempts: Mapped[int] = mapped_column(default=0)  # at preparing it
    setup: Mapped[dict[str, Any]]  # options, labels and columns
    prepared: Mapped[dict[str, Any]] = mapped_column(default=dict)  # of its last preparation
    created_at: Mapped[float] = mapped_column(default=time.time)


class Summary(Base):
    """A cache of what the log implies, so that listing pools replays none of them."""

    __tablename__ = "summaries"

    pool_id: Mapped[int] = _pool_id(primary_key=True)
    data: Mapped[dict[str, Any]]


class Member(Base):
    __tablename__ = "members"

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), primary_key=True)
    pool_id: Mapped[int] = _pool_id(primary_key=True)


class RowBlock(Base):
    """Consecutive rows, as `app.tables` packed them."""

    __tablename__ = "blocks"

    pool_id: Mapped[int] = _pool_id(primary_key=True)
    row: Mapped[int] = mapped_column(primary_key=True)  # the first of them
    size: Mapped[int]
    kind: Mapped[str]
    data: Mapped[bytes]


class RowPicture(Base):
    __tablename__ = "pictures"

    pool_id: Mapped[int] = _pool_id(primary_key=True)
    row: Mapped[int] = mapped_column(primary_key=True)
    media_type: Mapped[str]
    data: Mapped[bytes]


class ArrayChunk(Base):
    """A piece of a `.npy` file."""

    __tablename__ = "arrays"

    pool_id: Mapped[int] = _pool_id(primary_key=True)
    folder: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    chunk: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class LogEntry(Base):
    """One event of a pool's learner. Append-only."""

    __tablename__ = "events"

    pool_id: Mapped[int] = _pool_id(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str]  # its stored name
    version: Mapped[int] = mapped_column(server_default="1")  # of that kind's fields
    data: Mapped[dict[str, Any]]
    arrays: Mapped[bytes | None]  # the fields that are arrays, as `.npz`
    at: Mapped[float] = mapped_column(default=time.time)


class Query(Base):
    """A row put to one person, and what they currently say of it."""

    __tablename__ = "queries"
    __table_args__ = (
        Index(None, "pool_id", "state"),
        Index(None, "pool_id", "row"),
        Index(None, "pool_id", "user_id"),
        Index(None, "pool_id", "wants_second"),
        FRESH_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    pool_id: Mapped[int] = _pool_id()
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    row: Mapped[int]
    kind: Mapped[str]  # first | second (for the overlap) | recheck | ruling (an admin's own choice)
    state: Mapped[str]  # open | answered | skipped | expired | released | withdrawn
    revision: Mapped[int]
    label_id: Mapped[int | None]
    note: Mapped[str | None]
    wants_second: Mapped[bool]
    expires_at: Mapped[float]
    answered_at: Mapped[float | None]  # or skipped; a correction keeps it
    recheck: Mapped[int] = mapped_column(server_default="0")  # which of its row's rechecks, or 0
    # Where a row has several labels, these two take the place of `label_id`: the chosen ids, with
    # spaces between them, and the highest id that there was. The answer says nothing of later ones.
    label_ids: Mapped[str | None]
    newest_label_id: Mapped[int | None]


class Action(Base):
    """One thing that a person did to a row. Append-only."""

    __tablename__ = "actions"
    __table_args__ = (Index(None, "pool_id", "id"), FRESH_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    pool_id: Mapped[int] = _pool_id()
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    action: Mapped[str]  # answer | skip | undo | rule | withdraw | bulk
    row: Mapped[int | None]  # None for bulk
    label: Mapped[str | None]  # its name at the time
    note: Mapped[str | None]
    at: Mapped[float] = mapped_column(default=time.time)


class AuditId(Base):
    """The id under which the API knows a pool's audit. The audit itself is in the log."""

    __tablename__ = "audits"
    __table_args__ = (UniqueConstraint("pool_id", "number"), FRESH_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    pool_id: Mapped[int] = _pool_id()
    number: Mapped[int]
    started_at: Mapped[float] = mapped_column(default=time.time)


class LlmReply(Base):
    """A row that was sent to the LLM, and what came of it. The reply's own text is not kept."""

    __tablename__ = "llm_replies"

    pool_id: Mapped[int] = _pool_id(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)  # in the order of sending, from 0
    row: Mapped[int]
    undone_appends: Mapped[int]  # the pool's count of them when the row had this number
    digest: Mapped[str]  # of the row's cells
    outcome: Mapped[str]  # out | waiting | labeled | garbled | rejected | lost
    label_id: Mapped[int | None]
    prompt_tokens: Mapped[int]
    completion_tokens: Mapped[int]
