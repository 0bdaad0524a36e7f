"""Measure how long annotators wait on a real server, with durable commits and synthetic pools.

    python -m benchmarks.serving [--rows 10000 100000 1000000] [--strategies auto dh dhm]
        [--parts one export team crowd ...] [--baseline ANOTHER_CHECKOUT]

The table of one strategy beside an earlier version takes about five minutes:

    python -m benchmarks.serving --rows 100000 --strategies auto --baseline ../earlier \\
        --parts one export team next crowd

The simulated annotators run on the same machine. Linux only, since it reads /proc for memory.
"""

import argparse
import json
import random
import shutil
import string
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import numpy as np

from benchmarks.memory import resident_megabytes, watching
from tests.support.client import ADMIN_TOKEN, ok
from tests.support.samples import as_csv, as_npy
from tests.support.server import Server

CLASSES = list("0123456789")
PARTS = {
    "starts": "the first start, a restart, and storing an upload",
    "one": "one person's waits",
    "export": "the export, at 400 answers and at the last",
    "restart": "a restart until the first query",
    "team": "8 people without pauses",
    "next": "answers that bring the next query, which a baseline is not asked for",
    "crowd": "100 people beside another pool's preparation",
    "idle": "the memory of idle pools",
}
EARLY_ANSWERS = 400


def vectors(rows):
    """Return a file of 100 overlapping groups in 10 classes and 64 dimensions, and its labels."""
    rng = np.random.default_rng(0)
    groups = rng.integers(100, size=rows)
    points = rng.standard_normal((rows, 64), np.float32) * 1.6
    points += rng.standard_normal((100, 64), np.float32)[groups]
    return as_npy(points), (groups % 10).astype(str).tolist()


def texts(rows):
    """Make a file whose rows each have twelve made-up words."""
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=3 + n % 6)) for n in range(5_000)]
    return as_csv(["row", "text"], [[n, " ".join(rng.choices(words, k=12))] for n in range(rows)])


class Annotator:
    """A simulated annotator. It uses the standard library's client, which needs little CPU."""

    def __init__(self, server, pool, truth, token=ADMIN_TOKEN, with_next=False):
        """`with_next` has each answer bring the next query."""
        self._next = {"next": 1} if with_next else {}
        self._port, self._pool, self._truth = server.port, pool, truth
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self.rows, self.seconds = [], []

    def work(self, answers=None, deadline=float("inf"), period=0):
        """Take a query and answer it, again and again, at most once in each `period` seconds."""
        time.sleep(random.uniform(0, period))
        with closing(HTTPConnection("127.0.0.1", self._port)) as self._connection:
            taken = None
            while len(self.rows) != answers and (start := time.perf_counter()) < deadline:
                while not (taken and taken["queries"]):
                    if (taken := self._call("POST", f"/pools/{self._pool}/queries", {}))["done"]:
                        return self
                (query,) = taken["queries"]
                label = self._truth[query["row"]]
                body = {"labels" if isinstance(label, list) else "label": label}
                outcome = self._call("PUT", f"/queries/{query['id']}/answer", body | self._next)
                taken = outcome.get("next")
                self.rows.append(query["row"])
                self.seconds.append(time.perf_counter() - start)
                time.sleep(max(0, period - self.seconds[-1]))
        return self

    def _call(self, method, path, body):
        self._connection.request(method, f"/api/v1{path}", json.dumps(body).encode(), self._headers)
        response = self._connection.getresponse()
        content = response.read()
        assert response.status == 200, content
        return json.loads(content)


def spread(seconds):
    median, p95 = np.percentile(seconds, [50, 95]) * 1000
    return f"median {median:.1f} ms, p95 {p95:.1f} ms"


def memory(server):
    return f"{resident_megabytes(server.process.pid):,.0f} MB"


@contextmanager
def growth(server, what):
    with watching(resident_megabytes, server.process.pid, 0.2) as sizes:
        yield
    print(f"{what}: {sizes[0]:,.0f} MB before, {max(sizes):,.0f} MB at the peak")


@contextmanager
def timed(what):
    start = time.perf_counter()
    yield
    print(f"{what}: {time.perf_counter() - start:.1f} s", flush=True)


def together(server, pool, truth, people, seconds, period, with_next=False):
    name = f"{time.time_ns()}"
    tokens = [server.admin.annotator(f"{name} {n}", pool).token for n in range(people)]
    team = [Annotator(server, pool, truth, token, with_next) for token in tokens]
    deadline = time.perf_counter() + seconds
    with ThreadPoolExecutor(people) as threads:
        list(threads.map(lambda person: person.work(deadline=deadline, period=period), team))
    rows = [row for person in team for row in person.rows]
    waits = spread([wait for person in team for wait in person.seconds])
    return (
        f"{len(rows) / seconds:.0f} answers a second, {len(rows) - len(set(rows))} twice, {waits}"
    )


@contextmanager
def uploading(server, file):
    """Upload and prepare another pool for as long as this block runs."""
    made = []

    def upload():
        made.append(ok(server.admin.upload(file, labels=CLASSES))["id"])

    (thread := threading.Thread(target=upload)).start()
    yield
    thread.join()
    ok(server.admin.delete(f"/pools/{made[0]}"))


def measure_export(server, pool, where):
    headers = {"Authorization": f"Bearer {ADMIN_TOKEN}"}
    path, start = f"/api/v1/pools/{pool}/export.csv", time.perf_counter()
    with (
        growth(server, f"{where}, memory"),
        server.http.stream("GET", path, headers=headers) as sent,
    ):
        times = [time.perf_counter() - start for _ in sent.raise_for_status().iter_raw()]
        print(f"{where}: {times[-1]:.1f} s, the first bytes after {times[0]:.2f} s")


def measure(server, pool, file, truth, where, parts, answers):
    """Every part but the first export comes after one person has given all the `answers`."""
    person = Annotator(server, pool, truth)
    for count in sorted({min(EARLY_ANSWERS, answers), answers}):
        person.work(count)
        if "export" in parts:
            measure_export(server, pool, f"{where}, export at {len(person.rows):,} answers")
    if "one" in parts:
        waits = person.seconds
        print(f"{where}, answers 100 to 300: {spread(waits[100:300])}")
        print(f"{where}, the last 200 of {len(waits):,} answers: {spread(waits[-200:])}")
    if "restart" in parts:
        server.kill()
        with timed(f"{where}, restart until the first query"):
            server.start()
            server.admin.take(pool)
        print(f"{where}, memory: {memory(server)}")
    if "team" in parts:
        print(f"{where}, 8 without pauses: {together(server, pool, truth, 8, 8, period=0)}")
    if "crowd" in parts:
        with uploading(server, file):
            print(f"{where}, 100 beside an upload: {together(server, pool, truth, 100, 16, 2)}")
    if "next" in parts:
        one = Annotator(server, pool, truth, with_next=True).work(200).seconds
        print(f"{where}, with next, one person: {spread(one)}")
        print(
            f"{where}, with next, 8 without pauses: {together(server, pool, truth, 8, 8, 0, True)}"
        )


def server_of(checkout, folder):
    """A server that runs another checkout's code, if one is given, with the same libraries."""
    server = Server(folder)
    if checkout is not None:
        server.environment["PYTHONPATH"] = str(checkout)
    return server


def measure_size(folder, rows, arguments, baseline=None):
    """Prepare the pool once. Each strategy gets a copy of the database."""
    file, truth = vectors(rows)
    name, parts = f"{'Baseline, ' if baseline else ''}{rows:,}", set(arguments.parts)
    if rows != arguments.crowded:
        parts -= {"team", "next", "crowd"}
    if baseline:
        parts -= {"next"}
    with server_of(baseline, folder / "prepared") as server:
        table = texts(rows)
        with timed(f"{name} text rows with 64-d vectors, from upload to ready"):
            pool = ok(server.admin.upload(table, vectors=file, labels=CLASSES, seed=0))["id"]
            server.admin.prepared(pool, seconds=3_600)
    for strategy in arguments.strategies:
        shutil.copytree(folder / "prepared", folder / strategy)
        with server_of(baseline, folder / strategy) as server:
            ok(server.admin.patch(f"/pools/{pool}", strategy=strategy))
            measure(server, pool, file, truth, f"{name} rows, {strategy}", parts, arguments.answers)
        shutil.rmtree(folder / strategy)
    shutil.rmtree(folder / "prepared")


def measure_starts(folder):
    with ExitStack() as stack:
        with timed("First start"):
            server = stack.enter_context(Server(folder))
        server.kill()
        with timed("Restart"):
            server.start()
        file = texts(100_000)
        with timed("Storing 100,000 text rows"):
            ok(server.admin.upload(file, labels=CLASSES))


def measure_idle(folder, pools):
    file, truth = vectors(2_000)
    with Server(folder, idle_seconds=2) as server:
        for count in range(1, pools + 1):
            Annotator(server, server.admin.create(file, labels=CLASSES), truth).work(30)
            if count in (1, pools):
                time.sleep(8)
                print(f"Memory with {count} idle pools of 2,000 rows: {memory(server)}")


def checkout(path):
    """Without this check, a wrong path would measure the installed fewlabel twice."""
    if not Path(path, "app", "main.py").is_file():
        raise argparse.ArgumentTypeError(f"{path} is not a checkout of fewlabel")
    return Path(path).resolve()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", type=int, nargs="*", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--strategies", nargs="+", default=["auto", "dh", "dhm"])
    parser.add_argument("--answers", type=int, default=5_000)
    parser.add_argument("--crowded", type=int, default=100_000, help="the size that teams work on")
    parser.add_argument("--idle-pools", type=int, default=100)
    parts = "; ".join(f"{name}: {meaning}" for name, meaning in PARTS.items())
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS), help=parts)
    parser.add_argument("--baseline", type=checkout, help="another checkout, to measure as well")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if "starts" in arguments.parts:
            measure_starts(Path(folder) / "starts")
        for rows in arguments.rows if set(arguments.parts) - {"starts", "idle"} else []:
            measure_size(Path(folder), rows, arguments)
            if arguments.baseline:
                measure_size(Path(folder), rows, arguments, arguments.baseline)
        if "idle" in arguments.parts:
            measure_idle(Path(folder) / "idle", arguments.idle_pools)


if __name__ == "__main__":
    main()
