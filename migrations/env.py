"""Alembic's entry point. The server passes its connection; the `alembic` command reads settings."""

from contextlib import closing

from alembic import context
from sqlalchemy import Connection

from app.settings import Settings
from app.store.database import Database
from app.store.schema import Base


def run(connection: Connection) -> None:
    context.configure(connection=connection, target_metadata=Base.metadata, render_as_batch=True)
    with context.begin_transaction():
        context.run_migrations()


if given := context.config.attributes.get("connection"):
    run(given)
else:
    with closing(Database(Settings().database)) as database, database.engine.begin() as opened:
        run(opened)
