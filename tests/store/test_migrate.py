import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import event, inspect, text

from app.errors import Conflict, Invalid, Unavailable
from app.store.database import Database
from app.store.migrate import migrate
from app.store.schema import Base
from tests.support.client import Client, ok, records
from tests.support.service import Service

RELEASES = sorted(Path(__file__).with_name("releases").glob("*.db.gz"))


@pytest.fixture
def database(database_url, tmp_path):
    with closing(Database(database_url or f"sqlite:///{tmp_path}/test.db")) as database:
        yield database


def test_the_migrations_build_the_schema_of_the_models(database):
    migrate(database)
    migrate(database)

    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_migration_that_is_cut_off_leaves_nothing(database):
    def interrupt(_connection, _cursor, statement, *_):
        if "CREATE TABLE queries" in statement:
            raise KeyboardInterrupt

    event.listen(database.engine, "before_cursor_execute", interrupt)
    with pytest.raises(KeyboardInterrupt):
        migrate(database)

    assert inspect(database.engine).get_table_names() == []


def test_only_one_server_owns_a_database(database):
    with closing(Database(database.engine.url.render_as_string(hide_password=False))) as second:
        with database.owned(), pytest.raises(Conflict, match="Another"), second.owned():
            pass
        with second.owned():
            migrate(second)


def test_sqlite_commits_are_durable(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path}/test.db")) as database:
        migrate(database)
        with database.session() as session:
            modes = [session.scalar(text(f"PRAGMA {p}")) for p in ("journal_mode", "synchronous")]
    assert modes == ["wal", 2]  # FULL


def test_a_database_from_a_newer_version_is_refused_untouched(tmp_path):
    Service(tmp_path).close()
    file = tmp_path / "fewlabel.db"
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = file.read_bytes()

    with pytest.raises(Conflict, match="newer fewlabel"):
        Service(tmp_path)

    assert file.read_bytes() == before


def test_a_file_that_is_no_database_is_named_as_such(tmp_path):
    (tmp_path / "fewlabel.db").write_text("x,y\n" * 500)
    with pytest.raises(Unavailable, match="not a database"):
        Service(tmp_path)


@pytest.mark.parametrize("url", ["nonsense", "mysql://host/db", "sqlite://"])
def test_an_unusable_url_is_refused(url):
    with pytest.raises(Invalid, match="FEWLABEL_DATABASE_URL"):
        Database(url)


def test_a_database_of_each_release_opens_whole(tmp_path):
    assert RELEASES
    for packed in RELEASES:
        (folder := tmp_path / packed.name).mkdir()
        (folder / "fewlabel.db").write_bytes(gzip.decompress(packed.read_bytes()))
        expected = json.loads(packed.with_name(packed.name.replace(".db.gz", ".json")).read_text())
        with Service(folder) as service:
            admin = service.admin
            ok(admin.post("/login", **expected["login"]))
            for pool, was in expected["pools"].items():
                export = admin.export(pool)
                assert [kept(row, was["certificate"]) for row in export] == was["export"]
                assert admin.pool(pool)["certificate"] == was["certificate"]
                assert records(admin.get(f"/pools/{pool}/answers.csv").content) == was["log"]
                asked = Client(service, expected["token"]).ask(pool)
                assert asked["queries"] or asked["done"] == "certified"


def kept(row, certificate):
    """What a later release must reproduce. It may improve the machine's uncertified labels."""
    fixed = certificate or row["label_source"] not in ("propagated", "inferred")
    *cells, label, source, _ = row.values()
    return [*cells, label, source] if fixed else cells
