"""Time the heavy work on Dask with one worker, with two, and with one of two killed in mid-job.

    python -m benchmarks.cluster [--texts 4000] [--rows 200000]

The pools are synthetic. Each worker is held to a core of its own, as if it were another machine,
and shares it with the server and the scheduler. Every export must equal that of a server without
a cluster. Linux only.
"""

import argparse
import os
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.archive_size import export_hash
from benchmarks.runs import print_table
from benchmarks.serving import CLASSES, texts, vectors
from tests.support.client import ok, until
from tests.support.dask_cluster import DaskCluster
from tests.support.samples import as_csv
from tests.support.server import Server

LABELED = 3_000
TASKS_BEFORE_KILL = 3


def kill_in_mid_job(cluster, killed):
    """Kill a worker once it has done a few more tasks, and while it runs another."""

    def progress():
        found = cluster.client.run(
            lambda dask_worker: (
                os.getpid(),
                dask_worker.state.executed_count,
                len(dask_worker.state.executing),
            )
        )
        return next(counts for pid, *counts in found.values() if pid == victim.pid)

    victim = cluster.workers[-1]
    before = progress()[0]
    until(lambda: (now := progress())[0] >= before + TASKS_BEFORE_KILL and now[1], 600)
    victim.kill()
    killed.append(victim)


def measure(folder, files, workers, kills):
    """Return each job's seconds, and the hashes of the two pools' exports."""
    with ExitStack() as stack:
        cluster = stack.enter_context(DaskCluster(folder, workers)) if workers else None
        address, seconds, killed = cluster and cluster.address, [], []
        server = stack.enter_context(Server(folder, dask_scheduler=address, extra_views="none"))

        def timed(work):
            if cluster:
                cluster.replace_dead_workers()
                for core, worker in zip(os.sched_getaffinity(0), cluster.workers, strict=False):
                    for thread in Path(f"/proc/{worker.pid}/task").iterdir():
                        os.sched_setaffinity(int(thread.name), {core})
            if kills:
                threading.Thread(
                    target=kill_in_mid_job, args=(cluster, killed), daemon=True
                ).start()
            start, result = time.perf_counter(), work()
            seconds.append(time.perf_counter() - start)
            assert not kills or len(killed) == len(seconds), "the job ended before the kill"
            return result

        def prepared(file, **options):
            pool = ok(server.admin.upload(file, labels=CLASSES, seed=0, **options))["id"]
            assert timed(lambda: server.admin.prepared(pool, 3_600))["status"] == "ready"
            return pool

        text_file, label_file, vector_file = files
        of_texts = prepared(text_file)
        for row in range(20):
            ok(server.admin.put(f"/pools/{of_texts}/rows/{row}/label", label=CLASSES[row % 10]))
        first_hash = export_hash(server, of_texts)
        pool = prepared(label_file, vectors=vector_file, label_column="given")
        second_hash = timed(lambda: export_hash(server, pool))
        assert "work itself" not in server.output.read_text(), server.output.read_text()
        return seconds, (first_hash, second_hash)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=4_000)
    parser.add_argument("--rows", type=int, default=200_000)
    arguments = parser.parse_args()
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # as Dask's nanny does
    vector_file, truth = vectors(arguments.rows)
    given = [[row, label if row < LABELED else ""] for row, label in enumerate(truth)]
    files, rows = (texts(arguments.texts), as_csv(["id", "given"], given), vector_file), []
    runs = {"None": (0, False), "One": (1, False), "Two": (2, False), "Two, one killed": (2, True)}
    expected = None
    for name, run in runs.items():
        with tempfile.TemporaryDirectory() as folder:
            seconds, hashes = measure(Path(folder), files, *run)
        assert hashes == (expected := expected or hashes), f"{name}: an export differs"
        rows.append([name, *(f"{each:.1f} s" for each in seconds)])
    print_table(["Workers", "Preparing texts", "Preparing vectors", "Export"], rows)


if __name__ == "__main__":
    main()
