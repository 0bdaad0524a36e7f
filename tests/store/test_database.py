"""One writer, and one server."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from sqlalchemy import event, func, insert, select, text, update
from sqlalchemy.exc import IntegrityError

from app.errors import Conflict, Unavailable
from app.services.startup import backup
from app.store import postgres_lock
from app.store.database import Database
from app.store.migrate import migrate
from app.store.schema import Pool, User
from tests.support.client import ok, until
from tests.support.databases import empty_database
from tests.support.service import Service


def new_user(name):
    return insert(User), [{"name": name, "name_key": name, "role": "admin"}]


def count_users(database):
    with database.session() as session:
        return session.scalar(select(func.count(User.id)))


@pytest.fixture
def open_database(database_url, tmp_path):
    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(Database(database_url or tmp_path / "test.db")))


def test_every_write_takes_the_writer_s_lock_before_a_connection(open_database):
    database, holding = open_database(), []
    migrate(database)
    event.listen(database.engine, "checkout", lambda *_: holding.append(database._writer.locked()))

    database.commit([new_user("a")])
    with database.write() as session:
        session.execute(*new_user("b"))

    assert holding == [True, True]


def test_a_commit_stores_what_a_session_would_or_nothing(open_database):
    migrate(database := open_database())
    setup = {"name": "é'?", "share": 0.1, "labels": [None, True]}
    pool = insert(Pool), [{"status": "ready", "setup": setup}]
    before = time.time()

    with pytest.raises(IntegrityError):
        database.commit([pool, new_user("twice"), new_user("twice")])
    database.commit([pool, new_user("once")])

    with database.session() as session:
        stored, user = session.scalars(select(Pool)).one(), session.scalars(select(User)).one()
    assert (stored.setup, stored.prepared, stored.attempts, stored.error) == (setup, {}, 0, None)
    assert before <= stored.created_at <= time.time()
    assert (user.name, user.disabled) == ("once", False)


def test_a_lookup_sees_at_once_what_another_process_commits(open_database):
    migrate(database := open_database())
    enabled = select(User.name).where(User.role == "admin", ~User.disabled).order_by(User.id)
    database.commit([new_user("a"), new_user("b")])
    assert database.look_up(enabled) == ("a",)

    open_database().commit([(update(User), [{"disabled": True}])])

    assert database.look_up(enabled) is None


def test_more_writers_than_connections_all_get_through(open_database):
    database, writers = open_database(), 60
    start = threading.Barrier(writers)

    def write(number):
        start.wait()
        if number % 2:
            return database.commit([new_user(str(number))])
        with database.write() as session:
            return session.execute(*new_user(str(number)))

    with database.owned(), ThreadPoolExecutor(writers) as threads:
        migrate(database)
        list(threads.map(write, range(writers)))
    assert count_users(database) == writers


def test_only_one_server_owns_a_database(open_database):
    first, second = open_database(), open_database()
    with first.owned(), pytest.raises(Conflict, match="Another"), second.owned():
        pass
    with second.owned():
        migrate(second)


@pytest.mark.parametrize("name", ["My%20Data", "what?x", "a#b@c 100%"])
def test_a_data_folder_and_a_backup_may_have_any_name(tmp_path, name):
    with Service(tmp_path / name) as service:
        ok(service.admin.post("/users", name="kept"))
        (copy := tmp_path / f"{name} copy").mkdir()
        backup(service.settings, copy / "fewlabel.db")

    assert sorted(path.name for path in tmp_path.iterdir()) == [name, f"{name} copy"]
    with Service(copy) as restored:
        assert [user["name"] for user in ok(restored.admin.get("/users"))["items"]] == ["kept"]


if os.environ.get("TEST_POSTGRES_URL"):  # A lock on a SQLite file cannot be lost.

    @pytest.mark.database
    class TestWhenPostgresDropsTheConnections:
        @pytest.fixture
        def servers(self):
            with empty_database(migrated=True) as url:
                first, second = Database(url), Database(url)
                with closing(first), closing(second):
                    yield first, second

        def drop_connections(self, through):
            with through.connection() as connection:
                connection.execute(
                    text(
                        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
                        "WHERE datname = current_database() AND pid <> pg_backend_pid()"
                    )
                )

        def test_the_server_takes_its_lock_back_and_a_second_is_refused(self, servers):
            first, second = servers
            with first.owned():
                first.stay_owner(replaced=lambda: None)
                self.drop_connections(second)

                with pytest.raises(Conflict, match="Another"), second.owned():
                    pass
                first.commit([new_user("a")])

            assert count_users(first) == 1

        def test_a_server_that_was_replaced_meanwhile_writes_nothing_more(
            self, servers, monkeypatch
        ):
            monkeypatch.setattr(postgres_lock, "COMEBACK_SECONDS", 0)
            (first, second), replaced = servers, threading.Event()
            with first.owned():
                first.stay_owner(replaced.set)
                with first._writer:  # It is cut off, and cannot check on its lock.
                    self.drop_connections(second)
                    with second.owned():
                        second.stay_owner(replaced=lambda: None)

                until(replaced.is_set)
                with pytest.raises(Unavailable, match="taken over"):
                    first.commit([new_user("a")])

            assert count_users(second) == 0
