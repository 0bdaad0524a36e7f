"""The process in which a server without a cluster fits its models in the background."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import numpy as np
import pytest

from app.learners.models.kernel import Basis
from app.runtime import refit_process
from app.runtime.refit_process import RefitProcess, in_background
from tests.learners.strategies.pools import bare
from tests.support.client import ok, until
from tests.support.samples import LABELS, blobs
from tests.support.service import Service, without_workers

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def for_any_pool(monkeypatch):
    monkeypatch.setattr(refit_process, "LEAST_ROWS", 0)


def test_it_takes_only_background_work_and_comes_back_after_its_death(tmp_path):
    with (
        closing(RefitProcess(tmp_path)) as process,
        ThreadPoolExecutor(1, initializer=partial(in_background.set, True)) as background,
    ):
        geometry = process.serving(bare([1, 2, 4]))

        def place():
            work = partial(lambda points: (os.getpid(), np.sum(points)), geometry.points)
            pid, total = background.submit(geometry.runner.run, work).result()
            assert total == 7
            return pid

        first = place()
        assert geometry.runner.run(os.getpid) == os.getpid() != first
        os.kill(first, signal.SIGKILL)
        assert place() == os.getpid()
        second = place()
        assert second not in (first, os.getpid())
    with pytest.raises(ProcessLookupError):
        os.kill(second, 0)


def test_a_service_refits_in_it(tmp_path, monkeypatch):
    without_workers(monkeypatch)
    monkeypatch.delattr(Basis, "gram")  # No model can be fitted in this process.
    with Service(tmp_path) as service:
        pool = service.admin.create(blobs(known=30)[0], labels=LABELS, label_column="known")
        service.admin.take(pool)
        assert until(lambda: ok(service.admin.get(f"/pools/{pool}/learner"))["members"])
