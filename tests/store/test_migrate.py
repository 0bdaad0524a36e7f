import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from sqlalchemy import MetaData, Table, event, inspect, text

from app.errors import Conflict, Invalid, Unavailable
from app.learners.history import History
from app.learners.knowledge import verdict_of
from app.store.array_files import read_folder
from app.store.database import Database
from app.store.migrate import SCRIPTS, migrate
from app.store.schema import Base
from app.store.stored_events import read_log
from tests.support.client import Client, ok, records, until
from tests.support.databases import empty_database
from tests.support.evidence import verified
from tests.support.service import Service
from tests.support.text_models import tiny_model

RELEASES = sorted(Path(__file__).with_name("releases").glob("*.db.gz"))


@pytest.fixture
def database(tmp_path):
    with empty_database() as url, closing(Database(url or tmp_path / "test.db")) as database:
        yield database


def unpacked(release, folder):
    folder.mkdir(exist_ok=True)
    (file := folder / "fewlabel.db").write_bytes(gzip.decompress(release.read_bytes()))
    return file


@pytest.mark.database
def test_the_migrations_build_the_schema_of_the_models(database):
    migrate(database)
    migrate(database)

    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


@pytest.mark.database
def test_a_migration_that_is_cut_off_leaves_nothing(database):
    def interrupt(_connection, _cursor, statement, *_):
        if "CREATE TABLE queries" in statement:
            raise KeyboardInterrupt

    event.listen(database.engine, "before_cursor_execute", interrupt)
    with pytest.raises(KeyboardInterrupt):
        migrate(database)

    assert inspect(database.engine).get_table_names() == []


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
        unpacked(packed, folder := tmp_path / packed.name)
        expected = json.loads(packed.with_name(packed.name.replace(".db.gz", ".json")).read_text())
        with Service(folder) as service:
            admin = service.admin
            ok(admin.post("/login", **expected["login"]))
            for pool, was in expected["pools"].items():
                export = admin.export(pool)
                assert [kept(row, was["certificate"]) for row in export] == was["export"]
                certificate = admin.pool(pool)["certificate"] or {}
                assert bool(certificate) == bool(was["certificate"])
                assert certificate.items() >= (was["certificate"] or {}).items()
                if certificate:
                    assert "Verified" in verified(admin, pool, tmp_path)
                assert records(admin.get(f"/pools/{pool}/answers.csv").content) == was["log"]
                asked = Client(service, expected["token"]).ask(pool)
                assert asked["queries"] or asked["done"] == "certified"


@pytest.mark.database
def test_the_first_release_s_events_are_renamed_and_its_opinions_logged(database, tmp_path):
    with closing(Database(unpacked(RELEASES[0], tmp_path))) as old, old.connection() as source:
        (tables := MetaData()).reflect(source)
        with database.engine.begin() as target:
            config = Config(attributes={"connection": target})
            config.set_main_option("script_location", str(SCRIPTS))
            command.upgrade(config, "0001")
            for table in tables.sorted_tables:
                records = source.execute(table.select()).mappings().all()
                if records and table.name != "alembic_version":
                    copy = Table(table.name, MetaData(), autoload_with=target)
                    target.execute(copy.insert(), [dict(record) for record in records])
        before = source.execute(text("SELECT pool_id, kind FROM events ORDER BY position")).all()
        responses = source.execute(
            text("SELECT pool_id, row, user_id FROM queries WHERE answered_at IS NOT NULL")
        ).all()

    migrate(database)

    for pool in (1, 2, 3):
        with database.session() as session:
            log = read_log(session, pool)
        kinds = [kind for owner, kind in before if owner == pool]
        assert [type(event).__name__ for event in log[: len(kinds)]] == kinds
        ledger = History(log).ledger
        opinions = [
            (pool, row, said.person) for row, all_ in ledger.opinions.items() for said in all_
        ]
        assert sorted(opinions) == sorted(tuple(found) for found in responses if found[0] == pool)
        verdicts = {row: verdict_of(said, ledger.task) for row, said in ledger.opinions.items()}
        assert {row: v.answer for row, v in verdicts.items() if v.answer >= 0} == ledger.answers
        assert {row for row, verdict in verdicts.items() if verdict.disputed} == ledger.disputed


def test_a_pool_that_the_first_release_failed_for_a_full_disk_recovers(
    tmp_path, no_worker_processes
):
    with closing(sqlite3.connect(unpacked(RELEASES[0], tmp_path))) as connection, connection:
        for pool, error in ((2, "The database's disk is full."), (3, "No such model.")):
            connection.execute(
                "UPDATE pools SET status = 'failed', error = ? WHERE id = ?", (error, pool)
            )
    with Service(tmp_path) as service:
        assert [service.admin.prepared(pool)["status"] for pool in (2, 3)] == ["ready", "failed"]


def test_a_pool_of_the_first_release_can_be_changed_and_prepared_anew(
    tmp_path, no_worker_processes
):
    unpacked(RELEASES[0], tmp_path)
    with Service(tmp_path) as service:
        admin = service.admin
        before = admin.export(3)
        ok(admin.upload(b"x,y,known\n0,0,red\n", path="/pools/3/rows"))
        assert admin.prepared(3)["status"] == "ready"
        assert [
            kept(row, None) for row in admin.export(3)[:-1] if row["label_source"] == "human"
        ] == [kept(row, None) for row in before if row["label_source"] == "human"]
        assert len(admin.label(3, ["red"] * 61, 1)) == 1


def test_a_text_pool_of_the_first_release_keeps_its_features_until_asked(
    tmp_path, no_worker_processes
):
    unpacked(RELEASES[0], tmp_path)
    model = tiny_model(tmp_path / "model", ["red", "green", "blue"])
    with Service(
        tmp_path, text_model=model, second_text_model=model, extra_views="auto"
    ) as service:
        admin = service.admin
        ok(admin.upload(b"text\nred things again\n", path="/pools/2/rows"))
        pool = admin.prepared(2)
        assert (pool["options"]["extra_views"], pool["extra_views"]["progress"]) == ("none", None)
        folder = service.context.pools[2].read(lambda state: state.prepared.featurizer_folder)
        featurizer = read_folder(service.context.database, 2, folder)
        assert featurizer["text.encoder"].item() == "tfidf"

        ok(admin.patch("/pools/2", encoder="neural", extra_views="auto"))
        assert admin.prepared(2)["resolved"]["text_model"] == model
        assert "characters" in until(lambda: admin.pool(2)["extra_views"]["names"])


def kept(row, certificate):
    """What a later release must reproduce. It may improve the machine's uncertified labels."""
    fixed = certificate or row["label_source"] not in ("propagated", "inferred")
    *cells, label, source, _ = row.values()
    return [*cells, label, source] if fixed else cells
