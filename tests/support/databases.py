"""An empty database for a test: SQLite, or PostgreSQL if TEST_POSTGRES_URL names a server."""

import os
import uuid
from contextlib import contextmanager

from sqlalchemy import create_engine, make_url


@contextmanager
def empty_database():
    """Its URL, or None for the default SQLite file."""
    if not (server := os.environ.get("TEST_POSTGRES_URL")):
        yield None
        return
    url, name = make_url(server), f"test_{uuid.uuid4().hex}"
    engine = create_engine(url.set(drivername="postgresql+psycopg"), isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        try:
            yield url.set(database=name).render_as_string(hide_password=False)
        finally:
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    engine.dispose()
