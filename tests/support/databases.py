"""Databases for tests: SQLite, or PostgreSQL if TEST_POSTGRES_URL names a server.

Most tests start from a copy of a template that is migrated once in each process.
"""

import atexit
import os
import tempfile
import uuid
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path

from sqlalchemy import create_engine, make_url

from app.store.database import Database
from app.store.migrate import migrate


@contextmanager
def empty_database(migrated=False):
    """Its URL, or None for the default SQLite file."""
    if not (server := os.environ.get("TEST_POSTGRES_URL")):
        yield None
        return
    url, name = make_url(server), f"test_{uuid.uuid4().hex}"
    template = _postgres_template() if migrated else "template1"
    engine = create_engine(url.set(drivername="postgresql+psycopg"), isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name} TEMPLATE {template}")
        try:
            yield url.set(database=name).render_as_string(hide_password=False)
        finally:
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    engine.dispose()


@cache
def sqlite_template():
    """The bytes of an empty SQLite database with the current schema."""
    with tempfile.TemporaryDirectory() as folder:
        with closing(Database(file := Path(folder) / "template.db")) as database:
            migrate(database)
        return file.read_bytes()


@cache
def _postgres_template():
    atexit.register((stack := ExitStack()).close)
    url = stack.enter_context(empty_database())
    with closing(Database(url)) as database:
        migrate(database)
    return make_url(url).database
