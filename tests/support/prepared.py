"""Prepare a pool once, and give each test its own copy of the database."""

import atexit
import sqlite3
from contextlib import closing

import pytest


def prepared_once(build):
    """A fixture from `build(admin)`, whose result must be plain data such as a pool's id.

    It must be the first thing that a test does to its service. On PostgreSQL it is built each time.
    """
    kept = {}

    @pytest.fixture(name=build.__name__)
    def fixture(service, no_worker_processes):
        if (file := service.context.database.file) is None:
            return build(service.admin)
        with closing(sqlite3.connect(file, timeout=60)) as database:
            if kept:
                kept["copy"].backup(database)
            else:
                kept.update(result=build(service.admin), copy=sqlite3.connect(":memory:"))
                database.backup(kept["copy"])
                atexit.register(kept["copy"].close)
        return kept["result"]

    return fixture
