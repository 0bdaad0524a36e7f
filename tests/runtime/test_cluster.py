"""A service that names a real Dask cluster, which loses one worker and then the other."""

import gc
import os
import signal
from contextlib import closing

import numpy as np
import pytest

from app.geometry import parallel
from app.learners import scoring
from app.learners.models.kernel import Basis
from app.runtime import pool_copies
from app.runtime.cluster import Cluster
from app.services.results import predictions
from tests.learners.strategies.pools import bare
from tests.support.client import ok, until
from tests.support.dask_cluster import DaskCluster
from tests.support.samples import LABELS, blobs
from tests.support.service import Service, without_workers

pytestmark = pytest.mark.slow

FILE, TRUTH = blobs(200, known=70)
NEW_ROWS = blobs(20, seed=1)[0]


def results(admin, pool):
    downloads = [
        admin.get(f"/pools/{pool}/export.csv", details=True),
        admin.upload(NEW_ROWS, path=f"/pools/{pool}/predictions?details=true"),
    ]
    return [ok(download) or download.content for download in downloads]


def lose_in_mid_job(worker, service, pool):
    """The worker ends abruptly when it is given a block, and the guesses are still the same."""
    loop = service.context.pools[pool].read_with_loop(lambda _, loop: loop)
    geometry, model, victim = loop.geometry, loop.model, worker.pid

    def guess(geometry, rows):
        return os._exit(1) if os.getpid() == victim else model.guesses(geometry, rows)

    rows = np.arange(geometry.rows)
    before = scoring.guess_rows(geometry, model.guesses, rows)
    while worker.poll() is None:
        after = scoring.guess_rows(geometry, guess, rows)
        assert np.array_equal(after.labels, before.labels)
        assert np.array_equal(after.confidence, before.confidence)


def test_the_cluster_does_the_work_and_no_loss_of_a_worker_changes_a_result(
    tmp_path, monkeypatch, caplog
):
    without_workers(monkeypatch)
    monkeypatch.setattr(scoring, "LEAST_BLOCK_ROWS", 32)
    monkeypatch.setattr(pool_copies, "SHARED_BYTES", 1_000)
    monkeypatch.setattr(predictions, "WAIT_FOR_WORKER_SECONDS", 0.1)
    with Service(tmp_path / "data") as alone:
        pool = alone.admin.create(FILE, labels=LABELS, label_column="known", seed=0)
        expected = results(alone.admin, pool)
    with (
        DaskCluster(tmp_path, workers=2) as cluster,
        Service(tmp_path / "data", dask_scheduler=cluster.address) as service,
    ):
        with monkeypatch.context() as here:
            here.delattr(Basis, "gram")  # No model can be fitted or applied in this process.
            here.delattr(Basis, "at")
            assert results(service.admin, pool) == expected
            assert ok(service.admin.post(f"/pools/{pool}/audits", size=5))["status"] == "running"
        lose_in_mid_job(cluster.workers[0], service, pool)
        assert "Dask" not in caplog.text

        def copies():
            gc.collect()
            return sum(cluster.client.run(lambda: len(pool_copies._copies)).values())

        until(lambda: copies() == 1)  # The pool's stays, and those of the models go.
        until(lambda: service.context.pools[pool].unload_if_idle(0) or not copies())

        cluster.workers[1].kill()
        until(lambda: not cluster.client.nthreads())
        ok(service.admin.delete("/audits/1"))
        assert results(service.admin, pool) == expected
        assert "does the Dask cluster's work itself" in caplog.text


def test_the_server_works_alone_while_the_scheduler_is_silent(tmp_path, monkeypatch, caplog):
    with DaskCluster(tmp_path, workers=0) as dask, closing(Cluster(dask.address)) as cluster:
        runner = cluster.serving(bare([0, 1])).runner
        assert cluster.client() is not None
        monkeypatch.setattr(parallel, "REPLY_SECONDS", 0.1)
        dask.scheduler.send_signal(signal.SIGSTOP)
        try:
            assert runner.run(os.getpid) == os.getpid()
        finally:
            dask.scheduler.send_signal(signal.SIGCONT)
    assert "TimeoutError" in caplog.text
