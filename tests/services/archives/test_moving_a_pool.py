"""A pool leaves one server and goes on in another. The second is on PostgreSQL if the tests are."""

import json
from dataclasses import dataclass

import pytest
from sqlalchemy import select
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from app.errors import Unavailable
from app.learners.events import Event, Noted
from app.learners.history import History
from app.services.archives import archive_export, archive_format
from app.services.archives.archive_format import FORMAT, Record, of_table
from app.services.archives.archive_zip import packed
from app.store import archive_records, stored_events
from app.store.schema import ArrayChunk, Base, Credential, User
from tests.services.archives.formats.make import texts
from tests.store.test_migrate import kept
from tests.support.archives import (
    FORMATS,
    answer_log,
    archive_of,
    files_of,
    imported,
    saved,
    sealed,
    send,
    stored,
    zip_of,
)
from tests.support.chat_server import ChatServer, notes
from tests.support.client import ADMIN_TOKEN, ok, refused, until
from tests.support.evidence import evidence_of, verified, verify
from tests.support.samples import LABELS, blobs
from tests.support.text_models import tiny_model

SAVED = sorted(FORMATS.glob("*.zip"))


def export_of(admin, pool):
    ok(response := admin.get(f"/pools/{pool}/export.csv", details=True))
    return response.content


def as_imported(log):
    """Every server has a user for its admin token, so the other server's gets a mark."""
    marked = {"admin-token": "admin-token (imported)"}
    return [line | {"user": marked.get(line["user"], line["user"])} for line in log]


def team_of(admin, pool):
    people = ok(admin.get(f"/pools/{pool}/team"))["people"]
    return [(person["name"], person["answers"], person["imported"]) for person in people]


@pytest.mark.parametrize("file", SAVED, ids=lambda file: file.stem)
def test_a_saved_archive_of_each_format_imports_whole(admin, file, tmp_path):
    was = json.loads(file.with_suffix(".json").read_text())

    pool = imported(admin, file.read_bytes())

    assert [kept(row, was["certificate"]) for row in admin.export(pool)] == was["export"]
    assert answer_log(admin, pool) == as_imported(was["log"])
    certificate = admin.pool(pool)["certificate"] or {}
    assert bool(certificate) == bool(was["certificate"])
    assert certificate.items() >= (was["certificate"] or {}).items()
    if certificate:
        assert "Verified" in verified(admin, pool, tmp_path)
    else:
        assert len(admin.label(pool, ["red"] * len(was["export"]), 1)) == 1


def test_today_s_format_has_saved_archives():
    assert list(FORMATS.glob(f"{FORMAT}-*.zip"))


@pytest.mark.slow
def test_a_pool_in_mid_audit_gives_the_same_export_and_goes_on_to_a_certificate(
    origin, service, tmp_path
):
    pool = texts(origin, origin.annotator("Ann"), origin.annotator("Bob"))
    (admin := service.admin).annotator("someone who takes the first id")

    moved = imported(admin, archive_of(origin, pool))

    assert export_of(admin, moved) == export_of(origin, pool)
    assert answer_log(admin, moved) == as_imported(answer_log(origin, pool))
    for field in ("labels", "options", "resolved", "columns", "labeled", "answers", "last_append"):
        assert admin.pool(moved)[field] == origin.pool(pool)[field]
    new_rows = notes(3, 50)[0]
    assert (
        admin.upload(new_rows, path=f"/pools/{moved}/predictions").raise_for_status().content
        == origin.upload(new_rows, path=f"/pools/{pool}/predictions").content
    )

    # Ann held three of the audit's rows. Nobody waits for her leases to run out.
    service.restart()
    cat, truth = admin.annotator("Cat", moved), notes(42)[2]
    truth = ["red" if label == "green" else label for label in truth]  # They were merged.
    while not admin.pool(moved)["certificate"]:
        assert cat.label(moved, truth, 1)
    assert "Verified" in verified(admin, moved, tmp_path)
    assert origin.pool(pool)["certificate"] is None


def test_a_pool_comes_back_as_it_left_and_its_old_evidence_holds(origin, admin, tmp_path):
    first = imported(origin, saved("certified"))
    evidence = evidence_of(origin, first)
    admin.annotator("someone who takes the first id")

    second = imported(admin, archive_of(origin, first))
    third = imported(origin, archive_of(admin, second))

    assert admin.pool(second) | {"id": first} == origin.pool(first)
    assert origin.pool(third) | {"id": first} == origin.pool(first)
    assert answer_log(origin, third) == answer_log(origin, first)
    export = origin.get(f"/pools/{third}/export.csv").content
    assert "Verified" in verify(tmp_path, evidence, export)


def test_the_pictures_arrive(origin, admin):
    first = imported(origin, saved("images"))
    second = imported(admin, archive_of(origin, first))

    def shown(by, pool):
        return [by.get(f"/pools/{pool}/rows/{row}/image").raise_for_status() for row in range(6)]

    before, after = ([r.content for r in shown(*at)] for at in ((origin, first), (admin, second)))
    assert after == before
    assert len(set(after)) == 6


def test_an_archive_holds_no_secret_and_none_of_another_pool_s_people(service, admin):
    pool = imported(admin, saved("llm"))
    dee = admin.annotator("Dee", pool)
    admin.annotator("Uninvolved", pool).take(pool)
    invite = dee.user["invite_url"].rpartition("/")[2]
    ok(service.anonymous.post("/join", invite=invite, password="correct horse"))
    dee.label(pool, notes()[2], 1)
    with service.context.database.session() as session:
        hashes = [*session.scalars(select(Credential.digest))]
        hashes.append(session.get_one(User, dee.user["id"]).password_hash)

    everything = b"".join(files_of(archive_of(admin, pool)).values())

    assert b'"Dee"' in everything
    secrets = [ADMIN_TOKEN, dee.token, invite, "correct horse", "Uninvolved", *hashes]
    assert [secret for secret in secrets if secret.encode() in everything] == []


def test_authors_keep_their_names_and_nobody_gains_access(service, admin):
    ann = admin.annotator("ann")
    pool = imported(admin, saved("certified"))
    log = json.loads((FORMATS / "1-certified.json").read_text())["log"]
    anns, bobs = (sum(line["user"] == name for line in log) for name in ("Ann", "Bob"))

    assert team_of(admin, pool) == [("Ann (imported)", anns, True), ("Bob", bobs, True)]
    refused(ann.get(f"/pools/{pool}"), 404)
    assert [user["name"] for user in ok(admin.get("/users"))["items"]] == ["ann"]
    author = ok(admin.get(f"/pools/{pool}/team"))["people"][1]["id"]
    refused(admin.post(f"/users/{author}/tokens"), 404)
    refused(admin.post(f"/users/{author}/invites"), 404)
    refused(admin.patch(f"/users/{author}", disabled=False), 404)

    bob = admin.annotator("Bob", pool)  # The name is still free, and brings no past with it.
    assert ok(bob.get(f"/pools/{pool}/history"))["items"] == []
    assert team_of(admin, pool)[1:] == [("Bob (imported)", bobs, True), ("Bob", 0, False)]

    ok(admin.delete(f"/pools/{pool}"))
    with service.context.database.session() as session:
        assert "Ann" not in set(session.scalars(select(User.name)))


def test_no_row_goes_to_the_new_server_s_llm_unasked_or_twice(start_service):
    with ChatServer() as chat:
        admin = start_service(llm_url=chat.listen().url).admin
        pool = imported(admin, saved("llm"))
        assert "llm_rows from 4 to 0" in "".join(admin.pool(pool)["warnings"])
        until(lambda: not admin.pool(pool)["llm"]["running"])
        assert chat.requests == []

        ok(admin.patch(f"/pools/{pool}", llm_rows=6))
        until(lambda: admin.pool(pool)["llm"]["labeled"] == 6)
        assert len(chat.requests) == 2


def test_a_pool_that_is_being_prepared_is_prepared_on_the_new_server(origin, admin, monkeypatch):
    file, truth = blobs(30)
    with monkeypatch.context() as patch:
        patch.setattr("app.services.pools.pool_catalog.start_preparation", lambda *_: None)
        pool = ok(origin.upload(file, labels=LABELS, strategy="random"))["id"]
    assert origin.pool(pool)["status"] == "preparing"

    moved = imported(admin, archive_of(origin, pool))

    assert admin.prepared(moved)["status"] == "ready"
    assert len(admin.label(moved, truth, 1)) == 1


@pytest.mark.slow
def test_extra_views_arrive_and_a_model_s_folder_must_be_the_server_s_own(
    start_service, origin, tmp_path
):
    model = tiny_model(tmp_path / "model", LABELS)
    admin = start_service(text_model=model, second_text_model=model, extra_views="auto").admin
    pool = admin.create(notes()[0], labels=LABELS, ignore_columns="private")
    views = until(lambda: admin.pool(pool)["extra_views"]["names"])
    admin.label(pool, notes()[2], 4)
    archive = archive_of(admin, pool)

    assert "Set FEWLABEL_TEXT_MODEL" in refused(send(origin, archive), 422)
    copy = imported(admin, archive)
    assert admin.pool(copy)["extra_views"]["names"] == views
    assert export_of(admin, copy) == export_of(admin, pool)


def test_an_archive_is_of_one_moment_and_holds_up_no_answer(admin, monkeypatch):
    pool, files = imported(admin, saved("llm")), archive_export._files
    before = answer_log(admin, pool)

    def with_answers_in_between(*given):
        for name, pieces in files(*given):
            if name == "queries.jsonl":  # The log has been written.
                admin.label(pool, notes()[2], 2)
            yield name, pieces

    monkeypatch.setattr(archive_export, "_files", with_answers_in_between)
    copy = imported(admin, archive_of(admin, pool))

    assert answer_log(admin, copy) == before
    assert len(answer_log(admin, pool)) == len(before) + 2


def test_an_archive_that_was_unpacked_and_zipped_again_imports(admin):
    files = {f"my pool/{name}": content for name, content in files_of(saved("llm")).items()}
    litter = {"__MACOSX/my pool/._manifest.json": b"\0", "my pool/.DS_Store": b"\0"}
    assert admin.pool(imported(admin, zip_of(litter | files)))["rows"] == 30


def test_an_import_that_fails_halfway_leaves_nothing(service, monkeypatch):
    ok(service.admin.get("/pools"))  # The first call makes the admin token's user.
    before, add_all = stored(service), archive_records.add_all

    def until_the_disk_is_full(database, model, *rest):
        if model is ArrayChunk:
            assert stored(service)["queries"]
            assert ok(service.admin.get("/pools"))["items"] == []
            raise Unavailable("The disk is full.")
        add_all(database, model, *rest)

    monkeypatch.setattr(archive_records, "add_all", until_the_disk_is_full)
    assert refused(send(service.admin, saved("texts")), 503) == "The disk is full."
    assert stored(service) == before


def test_every_column_of_a_pool_is_archived_or_left_out_on_purpose():
    """If this fails, give the new table or column a place in `archive_format.py`."""
    records = {
        "blocks": (archive_format.ArchivedBlock, "data"),
        "pictures": (archive_format.ArchivedPicture, "data"),
        "events": (archive_format.ArchivedEvent, "position", "arrays"),
        "queries": (archive_format.ArchivedQuery, "id", "expires_at"),
        "actions": (archive_format.ArchivedAction, "id"),
        "audits": (archive_format.ArchivedAudit, "id"),
        "llm_replies": (archive_format.ArchivedReply,),
        "pools": (archive_format.ArchivedPool, "id", "attempts", "setup", "prepared"),
    }
    others = {"arrays", "summaries", "members", "users", "credentials", "servers"}
    assert Base.metadata.tables.keys() == records.keys() | others
    for table, (record, *elsewhere) in records.items():
        columns = set(Base.metadata.tables[table].columns.keys())
        assert columns - {"pool_id", *elsewhere} <= record.model_fields.keys(), table


def test_a_table_s_new_nullable_column_joins_its_record():
    class Schema(DeclarativeBase):
        pass

    class Later(Schema):
        __tablename__ = "later"
        row: Mapped[int] = mapped_column(primary_key=True)
        seconds: Mapped[float | None]

    @of_table(Later)
    class Line(Record):
        row: int

    assert packed(Line, Later(row=1)) == b'{"row": 1}\n'
    assert Line.model_validate_json(packed(Line, Later(row=1, seconds=2.5))).seconds == 2.5


def test_a_new_kind_of_event_is_carried_with_its_person(service, monkeypatch):
    @dataclass(frozen=True)
    class Grouped(Event):
        person: int
        labels: list[list[int]]

    def log_of(pool):
        with service.context.database.session() as session:
            return stored_events.read_log(session, pool)

    monkeypatch.setitem(stored_events.STORED_NAMES, Grouped, "grouped")
    monkeypatch.setitem(stored_events._CLASSES, "grouped", Grouped)
    apply = History.apply
    monkeypatch.setattr(
        History,
        "apply",
        lambda to, event: apply(to, Noted({}) if type(event) is Grouped else event),
    )
    files = files_of(saved("certified"))
    authors = map(json.loads, files["authors.jsonl"].splitlines())
    bob = next(author["id"] for author in authors if author["name"] == "Bob")
    data = {"person": bob, "labels": [[0, 2], [], [1]]}
    line = json.dumps({"kind": "grouped", "version": 1, "data": data, "at": 1}) + "\n"
    for number in range(4):
        service.admin.annotator(f"someone who takes id {number}")

    pool = imported(
        service.admin, sealed(files | {"log.records": files["log.records"] + line.encode()})
    )

    people = ok(service.admin.get(f"/pools/{pool}/team"))["people"]
    here = next(person["id"] for person in people if person["name"] == "Bob")
    assert here != bob
    assert Grouped(here, [[0, 2], [], [1]]) in [e for e in log_of(pool) if type(e) is Grouped]
