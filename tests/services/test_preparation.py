import multiprocessing
import os
import signal
import time

import pytest
from sqlalchemy import func, select

from app.runtime import worker_processes
from app.services.pools import preparation
from app.store.schema import Base
from tests.support.client import ok, refused, until
from tests.support.samples import LABELS, as_csv, blobs

FILE, TRUTH = blobs()

pytestmark = pytest.mark.slow


def never_ends(*arguments):
    arguments[-1]("Working", 0.25)
    time.sleep(600)


def dies(*_):
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.fixture
def stalled(admin, monkeypatch):
    """A pool whose worker is at work and will not finish. Later workers will."""
    with monkeypatch.context() as patch:
        patch.setattr(preparation, "_prepare", never_ends)
        pool = ok(admin.upload(FILE, labels=LABELS))["id"]
        until(lambda: admin.pool(pool)["progress"]["stage"] == "Working")
    return pool


def test_a_pool_shows_its_progress_and_asks_annotators_to_wait(admin, stalled):
    assert admin.pool(stalled)["progress"]["fraction"] == 0.25
    assert ok(admin.post(f"/pools/{stalled}/queries"))["waiting"] == "computing"
    assert "prepared" in refused(admin.get(f"/pools/{stalled}/export.csv"), 409)


def test_preparation_resumes_after_a_restart(service, stalled):
    service.restart()
    assert service.admin.prepared(stalled)["status"] == "ready"


def test_a_worker_that_dies_is_replaced(admin, stalled):
    (worker,) = multiprocessing.active_children()
    os.kill(worker.pid, signal.SIGKILL)
    assert admin.prepared(stalled)["status"] == "ready"


def test_a_worker_that_always_dies_fails_the_pool_until_it_is_tried_again(admin, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(preparation, "_prepare", dies)
        pool = admin.prepared(ok(admin.upload(FILE, labels=LABELS))["id"])
    assert pool["status"] == "failed" and "memory" in pool["error"]
    assert admin.ask(pool["id"])["waiting"] == "admin"

    ok(admin.patch(f"/pools/{pool['id']}"))

    assert admin.prepared(pool["id"])["status"] == "ready"


def test_a_change_during_preparation_starts_it_over(admin, stalled):
    ok(admin.patch(f"/pools/{stalled}", representation="raw"))
    assert admin.prepared(stalled)["resolved"]["representation"] == "raw"


def test_deleting_a_pool_ends_its_worker_and_leaves_no_record(service, stalled):
    ok(service.admin.delete(f"/pools/{stalled}"))

    assert multiprocessing.active_children() == []
    with service.context.database.session() as session:
        tables = Base.metadata.tables.items()
        filled = [name for name, t in tables if session.scalar(select(func.count()).select_from(t))]
    assert set(filled) - {"servers"} == {"users"}
    service.admin.create(FILE, labels=LABELS)


def test_a_pool_is_prepared_where_workers_cannot_be_forked(admin, monkeypatch):
    """As on Windows."""
    monkeypatch.setattr(worker_processes, "PROCESSES", multiprocessing.get_context("spawn"))
    assert admin.pool(admin.create(FILE, labels=LABELS))["rows"] == len(TRUTH)


def test_without_the_text_model_auto_says_so_and_neural_fails(start_service, tmp_path):
    admin = start_service(text_model=str(tmp_path / "no-such-model")).admin
    file = as_csv(["text"], [[f"some words about topic {at % 3}, take {at}"] for at in range(30)])

    fallen_back = admin.pool(admin.create(file, labels=LABELS))
    failed = admin.prepared(ok(admin.upload(file, labels=LABELS, encoder="neural"))["id"])

    assert fallen_back["resolved"]["encoder"] == "tfidf"
    assert any("tf-idf" in warning for warning in fallen_back["warnings"])
    assert failed["status"] == "failed" and "no-such-model" in failed["error"]


def test_an_idle_pool_leaves_memory_and_comes_back_the_same(start_service):
    service = start_service(idle_seconds=0.2)
    admin = service.admin
    pool = admin.create(FILE, labels=LABELS, strategy="dh")
    admin.label(pool, TRUTH, 15)
    before = ok(admin.get(f"/pools/{pool}/learner")), admin.export(pool)

    until(lambda: not service.context.pools.loaded())

    assert (ok(admin.get(f"/pools/{pool}/learner")), admin.export(pool)) == before
