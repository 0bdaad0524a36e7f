"""Against a real `dask scheduler` and two `dask worker` processes on loopback."""

import json
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import pytest

from app.errors import Unavailable
from app.geometry import blocks, large_search, neighbors, parallel, sentences, spectral, ward
from app.geometry.inputs import Inputs, Offered, Recipe
from app.geometry.prepare import prepare

pytestmark = pytest.mark.slow

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    from distributed import Client  # The quick tests should not wait for this import.

    contact = tmp_path_factory.mktemp("dask") / "scheduler.json"
    with ExitStack() as running:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            process = running.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            running.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0", "--scheduler-file", contact)
        while not (contact.exists() and contact.read_text().rstrip().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.05)
        address = json.loads(contact.read_text())["address"]
        processes = [start("worker", address, "--no-nanny", "--nthreads", "1") for _ in range(2)]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=300)
        yield address, processes


def test_a_cluster_gives_the_local_result_until_its_last_worker_dies(cluster, monkeypatch):
    address, processes = cluster
    monkeypatch.setattr(sentences, "TEXTS_PER_BLOCK", 10)
    monkeypatch.setattr(neighbors, "EXACT_ROWS", 50)
    # The pool counts as large, and its landmarks as a pool of the middle size.
    monkeypatch.setattr(blocks, "WHOLE_ROWS", 100)
    monkeypatch.setattr(large_search, "EXACT_CANDIDATES", 100)
    monkeypatch.setattr(spectral, "WHOLE_GRAPH_ROWS", 100)
    monkeypatch.setattr(spectral, "LANDMARKS", 80)
    monkeypatch.setattr(ward, "ANCHORS", 10)
    inputs = Inputs(
        150, texts=[f"{row} {('cats', 'loans', 'storms')[row % 3]}" for row in range(150)]
    )
    local = prepare(inputs, Recipe()).geometry.to_arrays()

    def kill_midway(stage, done):
        if done > 0.3:
            processes[0].kill()

    for progress in (lambda stage, done: None, kill_midway):
        remote = prepare(inputs, Recipe(dask_scheduler=address), None, progress)
        for name, array in remote.geometry.to_arrays().items():
            assert np.array_equal(array, local[name]), name
    assert processes[0].poll() is not None

    missing = prepare(inputs, Recipe(offered=Offered("/no/model"), dask_scheduler=address))
    assert missing.encoder == "tfidf"

    processes[1].kill()
    monkeypatch.setattr(parallel, "WAIT_FOR_WORKER_SECONDS", 0.1)
    with pytest.raises(Unavailable, match="needs a scheduler and a worker"):
        prepare(inputs, Recipe(dask_scheduler=address))


def test_a_scheduler_out_of_reach_is_reported(monkeypatch):
    monkeypatch.setattr(parallel, "CONNECT_SECONDS", 0.1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        recipe = Recipe(dask_scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(Unavailable, match="FEWLABEL_DASK_SCHEDULER"):
            prepare(Inputs(1), recipe)
