"""While a pool is prepared anew: the export of its old rows, a full disk, and undoing an append."""

import errno
import threading

import pytest
from sqlalchemy import event, select

from app.errors import Invalid
from app.services.pools import preparation
from app.store.schema import ArrayChunk
from tests.support.client import ok, refused, until
from tests.support.prepared import prepared_once
from tests.support.samples import LABELS, blobs
from tests.support.service import Service

FILE, TRUTH = blobs(60)
MORE = blobs(600, seed=1)[0]

pytestmark = pytest.mark.usefixtures("no_worker_processes")


def labeled_pool(admin):
    pool = admin.create(FILE, labels=LABELS, strategy="dh", seed=0)
    admin.label(pool, TRUTH, 12)
    return pool


@prepared_once
def pool(admin):
    return labeled_pool(admin)


def append(admin, pool):
    return ok(admin.upload(MORE, path=f"/pools/{pool}/rows"))


def before_preparing(monkeypatch, action):
    prepare = preparation._prepare
    monkeypatch.setattr(preparation, "_prepare", lambda *given: (action(), prepare(*given))[1])


def fail():
    raise Invalid("This cannot be prepared.")


def test_the_old_rows_can_be_exported_with_people_s_latest_labels(admin, pool, monkeypatch):
    before, go_on = admin.export(pool), threading.Event()
    before_preparing(monkeypatch, go_on.wait)
    try:
        assert append(admin, pool)["exportable_rows"] == 60
        assert admin.export(pool) == before
        assert admin.get(f"/pools/{pool}/export.csv").headers["Fewlabel-Pending-Rows"] == "600"

        ok(admin.post(f"/pools/{pool}/labels/1/merge", into=3))
        ok(admin.put(f"/pools/{pool}/rows/0/label", label="green"))
        merged = [row["final_label"].replace("red", "blue") for row in before]
        assert [row["final_label"] for row in admin.export(pool)] == ["green", *merged[1:]]
    finally:
        go_on.set()
    assert admin.prepared(pool)["exportable_rows"] == len(admin.export(pool)) == 660


@pytest.mark.parametrize("certified", [False, True])
def test_labels_that_were_taken_back_do_not_stay_in_it(admin, pool, monkeypatch, certified):
    if certified:
        ok(admin.post(f"/pools/{pool}/audits", size=20))
        admin.label(pool, TRUTH, 20)
    before, rows = admin.export(pool), list(range(60))
    before_preparing(monkeypatch, fail)
    ok(admin.post(f"/pools/{pool}/bulk-labels", rows=rows, label="red"))
    ok(admin.patch(f"/pools/{pool}", representation="raw"))
    ok(admin.post(f"/pools/{pool}/bulk-labels", rows=rows, clear=True))

    assert admin.prepared(pool)["status"] == "failed"
    assert [row["final_label"] for row in admin.export(pool)] == [r["final_label"] for r in before]


def test_an_audit_that_ends_meanwhile_decides_the_export(admin, pool, monkeypatch):
    ok(admin.post(f"/pools/{pool}/audits", size=10))
    admin.label(pool, ["red"] * 60, 9)  # The latest fit follows these, and the frozen one does not.
    (last,) = admin.take(pool)
    with monkeypatch.context() as patch:
        before_preparing(patch, fail)
        ok(admin.patch(f"/pools/{pool}", representation="raw"))
        ok(admin.answer(last, "red"))
        assert admin.prepared(pool)["certificate"]["stale"] is False
        meanwhile = admin.export(pool)

    ok(admin.patch(f"/pools/{pool}"))
    assert admin.prepared(pool)["status"] == "ready" and admin.export(pool) == meanwhile


def test_a_failed_preparation_keeps_the_export_and_can_be_retried(service, pool, monkeypatch):
    admin = service.admin
    before = admin.export(pool)
    with monkeypatch.context() as patch:
        before_preparing(patch, fail)
        append(admin, pool)
        assert admin.prepared(pool)["status"] == "failed"
    service.restart()
    assert admin.export(pool) == before

    ok(admin.patch(f"/pools/{pool}"))

    assert admin.prepared(pool)["status"] == "ready" and len(admin.export(pool)) == 660

    def folders():
        with service.context.database.session() as session:
            return set(session.scalars(select(ArrayChunk.folder)))

    until(lambda: folders() == {"geometry-2", "featurizer-2"})


@pytest.mark.parametrize("restart", [False, True])
def test_a_database_that_fills_during_an_append_goes_on_when_there_is_room(
    tmp_path, monkeypatch, restart
):
    with Service(tmp_path) as service:
        admin, pages = service.admin, [10**6]
        before = admin.export(pool := labeled_pool(admin))

        def cap(connection, *_):  # SQLite takes a cap below the file's size to mean its size.
            connection.execute(f"PRAGMA max_page_count = {pages[0]}")

        event.listen(service.context.database.engine, "checkout", cap)
        with monkeypatch.context() as patch:
            before_preparing(patch, lambda: pages.insert(0, 1))
            append(admin, pool)
            until(lambda: "disk is full" in admin.pool(pool)["progress"]["stage"])
        assert admin.pool(pool)["status"] == "preparing" and admin.export(pool) == before

        service.restart() if restart else pages.insert(0, 10**6)

        assert admin.prepared(pool)["status"] == "ready" and len(admin.export(pool)) == 660


def test_a_scratch_folder_without_room_is_waited_out(admin, pool, monkeypatch):
    def no_room():
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        before_preparing(patch, no_room)
        append(admin, pool)
        until(lambda: "disk is full" in admin.pool(pool)["progress"]["stage"])
    assert admin.prepared(pool)["status"] == "ready"


@pytest.mark.parametrize("prepared_first", [False, True])
def test_undoing_an_append_gives_back_the_pool_as_it_was(service, admin, pool, prepared_first):
    before = admin.export(pool)
    assert append(admin, pool)["last_append"] == {"start": 60, "rows": 600}
    held = admin.take(admin.prepared(pool)["id"], 5) if prepared_first else []

    undone = ok(admin.delete(f"/pools/{pool}/rows", start=60))

    assert (undone["rows"], undone["last_append"]) == (60, None)
    service.restart()
    admin.prepared(pool)
    cells = [[(r["x"], r["label_source"]) for r in rows] for rows in (before, admin.export(pool))]
    assert cells[0] == cells[1]
    assert all(query["row"] < 60 for query in admin.take(pool, 10))
    refused(admin.delete(f"/pools/{pool}/rows", start=60), 409)
    append(admin, pool)  # Its rows get the same numbers, so an old query must not label them.
    late = [admin.answer(query, "red").status_code for query in held if query["row"] >= 60]
    assert set(late) == ({409} if prepared_first else set())


@pytest.mark.parametrize("work", ["an answer", "a bulk label"])
def test_an_append_stays_once_people_have_worked_on_it(admin, pool, work):
    append(admin, pool)
    if work == "an answer":
        ok(admin.put(f"/pools/{pool}/rows/100/label", label="red"))
    else:
        ok(admin.post(f"/pools/{pool}/bulk-labels", rows=[100], label="red"))
    assert "would be lost" in refused(admin.delete(f"/pools/{pool}/rows", start=60), 409)
    assert admin.pool(pool)["rows"] == 660
