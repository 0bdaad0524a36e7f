"""What a real server survives."""

import socket
import threading

import httpx2
import numpy as np
import pytest
from sqlalchemy import event

from benchmarks.crash_phases import PHASES
from benchmarks.crashes import crash_repeatedly
from tests.support.client import ADMIN_TOKEN, ok, records, refused, until
from tests.support.samples import LABELS, as_csv, as_npy, blobs
from tests.support.server import Server
from tests.support.service import Service

FILE, TRUTH = blobs(300)

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture(scope="module")
def large(server):
    return large_pool(server)


def large_pool(server):
    """A pool whose export is larger than any socket buffer."""
    cells = [line.split(",") for line in FILE.decode().splitlines()[1:]]
    file = as_csv(["x", "y", "padding"], [[*row, "lorem ipsum " * 9_000] for row in cells])
    return server.admin.create(file, labels=LABELS, ignore_columns="padding", strategy="dh")


def test_after_kill_9_the_answers_the_pruning_and_the_export_are_what_they_were(server):
    admin = server.admin
    pools = [admin.create(FILE, labels=LABELS, strategy=name) for name in ("dh", "dhm", "auto")]
    for pool in pools:
        admin.label(pool, TRUTH, 12)
    held = admin.take(pools[0])

    def state():
        return [(admin.export(pool), ok(admin.get(f"/pools/{pool}/learner"))) for pool in pools]

    until(lambda: state() == state())
    before = state()
    server.kill()
    server.start()

    assert state() == before
    assert admin.take(pools[0])[0]["id"] == held[0]["id"]


@pytest.mark.thorough
def test_kills_at_random_moments_lose_no_answer_and_leave_no_pool_stuck(tmp_path):
    counts = crash_repeatedly(tmp_path, kills=len(PHASES), seed=0)
    assert counts["answers"] > 0 and all(counts[f"kills for {phase}"] == 1 for phase in PHASES)


def test_a_second_server_refuses_the_same_database(server):
    second = server.run("serve", "--port", "0")
    assert second.returncode == 1 and "Another fewlabel server" in second.stderr


def test_a_client_that_vanishes_in_mid_upload_leaves_nothing(server):
    before = ok(server.admin.get("/pools"))
    scratch = server.folder / "data" / "fewlabel-scratch"
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(
            f"POST /api/v1/pools HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999\r\n"
            f"Authorization: Bearer {ADMIN_TOKEN}\r\n"
            "Content-Type: multipart/form-data; boundary=b\r\n\r\n--b\r\n"
            'Content-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n'.encode()
            + FILE * 400
        )
        until(lambda: list(scratch.iterdir()))

    until(lambda: not list(scratch.iterdir()))
    assert len(ok(server.admin.get("/pools"))["items"]) == len(before["items"])
    assert "Traceback" not in server.output.read_text()


def download(server, pool):
    headers = {"Authorization": f"Bearer {ADMIN_TOKEN}"}
    return server.http.stream("GET", f"/api/v1/pools/{pool}/export.csv", headers=headers)


def test_a_client_that_vanishes_in_mid_export_holds_nothing_up(server, large):
    with download(server, large) as response:
        next(response.iter_bytes())

    assert len(server.admin.label(large, TRUTH, 3)) == 3
    assert "Traceback" not in server.output.read_text()


def test_an_export_is_one_snapshot_while_labeling_goes_on(server, large):
    before = server.admin.get(f"/pools/{large}/export.csv").content

    with download(server, large) as response:
        chunks = response.iter_bytes()
        start = next(chunks)
        server.admin.label(large, TRUTH, 20)
        ok(server.admin.patch(f"/pools/{large}/labels/1", name="crimson"))
        assert start + b"".join(chunks) == before


def test_deleting_a_pool_in_mid_export_cuts_the_download_off_without_a_traceback(server):
    with download(server, large := large_pool(server)) as response:
        chunks = response.iter_bytes()
        next(chunks)
        ok(server.admin.delete(f"/pools/{large}"))
        with pytest.raises(httpx2.RemoteProtocolError):
            list(chunks)

    log = server.output.read_text()
    assert "A download was cut off" in log and "Traceback" not in log


def test_a_backup_under_load_restores_to_the_same_export(server, tmp_path):
    admin = server.admin
    quiet, busy = (admin.create(FILE, labels=LABELS, strategy="dh") for _ in range(2))
    admin.label(quiet, TRUTH, 20)
    answered, stop = admin.label(busy, TRUTH, 5), threading.Event()
    safe = list(answered)

    def load():
        while not stop.is_set():
            answered.extend(admin.label(busy, TRUTH, 1))

    (thread := threading.Thread(target=load)).start()
    result = server.run("backup", tmp_path / "fewlabel.db")
    stop.set()
    thread.join()

    assert result.returncode == 0, result.stderr
    with Service(tmp_path) as restored:
        assert restored.admin.export(quiet) == admin.export(quiet)
        count = restored.admin.pool(busy)["labeled"]
        export = enumerate(restored.admin.export(busy))
        assert [n for n, row in export if row["label_source"] == "human"] == sorted(
            answered[:count]
        )
        assert count >= len(safe)


def test_a_full_disk_refuses_writes_loses_nothing_and_recovers(tmp_path):
    with Service(tmp_path) as service:
        admin, engine = service.admin, service.context.database.engine
        pool = admin.create(FILE, labels=LABELS, strategy="dh")
        admin.label(pool, TRUTH, 10)
        query, before = admin.take(pool)[0], admin.export(pool)
        pages = [1]  # SQLite takes a cap below the file's size to mean its size.
        event.listen(
            engine, "checkout", lambda db, *_: db.execute(f"PRAGMA max_page_count = {pages[0]}")
        )

        large = as_npy(np.random.default_rng(0).random((5_000, 50)))
        assert "disk is full" in refused(admin.upload(large, labels=LABELS), 507)
        refused(admin.answer(query, "red", note="long " * 4_000), 507)

        assert admin.export(pool) == before
        pages[0] = 10**6
        ok(admin.answer(query, "red"))
        assert [listed["labeled"] for listed in ok(admin.get("/pools"))["items"]] == [11]
        assert len(records(admin.get(f"/pools/{pool}/answers.csv").content)) == 11
