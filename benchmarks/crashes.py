"""Kill the server at random moments, and check that nothing acknowledged is lost.

python -m benchmarks.crashes [KILLS]
"""

import itertools
import random
import shutil
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import httpx2

from tests.support.client import ok
from tests.support.samples import LABELS, blobs
from tests.support.server import Server

FILE, TRUTH = blobs(3_000)
STRATEGIES = ("dh", "auto", "dhm")


class Harness:
    def __init__(self, server, seed):
        self.server, self.admin, self.random = server, server.admin, random.Random(seed)
        # For each pool whose upload was acknowledged, the acknowledged label of each row.
        self.answers = {}
        self.counts = Counter()

    def migration(self):
        """Kill a first start just after it creates the database."""
        data = self.server.folder / "data"
        self.server.kill()
        shutil.rmtree(data)
        self.answers.clear()
        self.server.launch()
        while not (data / "fewlabel.db-wal").exists():
            assert self.server.process.poll() is None, self.server.output.read_text()
            time.sleep(0.001)
        time.sleep(self.random.uniform(0, 0.05))
        self.server.kill()

    def upload(self):
        start = time.monotonic()
        self._upload()
        self._kill_during(self._upload, time.monotonic() - start)

    def preparation(self):
        self._upload()
        self._kill_during(lambda: None, 1)

    def labeling(self):
        pool = self._ready()
        self._label(pool, 3)
        self._kill_during(lambda: self._label(pool), 1)

    def audit(self):
        pool = self._ready()
        self._label(pool, 3)

        def work():
            ok(self.admin.post(f"/pools/{pool}/audits", size=30))
            self._label(pool)

        self._kill_during(work, 0.7)
        self.server.start()
        self._label(pool, 31)
        audits = ok(self.admin.get(f"/pools/{pool}/audits"))["items"]
        assert all(audit["status"] == "complete" for audit in audits), audits

    def check(self):
        listed = {pool["id"] for pool in ok(self.admin.get("/pools"))["items"]}
        assert listed >= self.answers.keys(), "an acknowledged upload is gone"
        for pool in listed:
            assert self.admin.prepared(pool)["status"] == "ready"
            export = self.admin.export(pool)
            assert len(export) == len(TRUTH)
            for row, label in self.answers.setdefault(pool, {}).items():
                assert (export[row]["final_label"], export[row]["label_source"]) == (label, "human")
            result = self.admin.ask(pool)
            assert result["queries"] or result["done"], f"pool {pool} is stuck: {result}"

    def _upload(self):
        strategy = self.random.choice(STRATEGIES)
        pool = ok(self.admin.upload(FILE, labels=LABELS, strategy=strategy))["id"]
        self.answers[pool] = {}
        return pool

    def _ready(self):
        return self.admin.prepared(self._upload())["id"]

    def _label(self, pool, count=None):
        for _ in itertools.islice(itertools.count(), count):
            for query in self.admin.take(pool):
                ok(self.admin.answer(query, label := TRUTH[query["row"]]))
                self.answers[pool][query["row"]] = label
                self.counts["answers"] += 1

    def _kill_during(self, work, seconds):
        killer = threading.Timer(self.random.uniform(0, seconds), self.server.kill)
        killer.start()
        with suppress(httpx2.TransportError):
            work()
        killer.join()


def crash_repeatedly(folder, kills, seed):
    """Return the numbers of kills and answers. Raise an error if anything is lost or stuck."""
    with Server(folder) as server:
        harness = Harness(server, seed)
        phases = itertools.cycle(("migration", "labeling", "upload", "audit", "preparation"))
        for phase in itertools.islice(phases, kills):
            getattr(harness, phase)()
            harness.counts[f"kills during {phase}"] += 1
            if server.process.poll() is not None:
                server.start()
            harness.check()
    return harness.counts


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        counts = crash_repeatedly(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 100, seed=1)
    print("Nothing lost, nothing stuck:", ", ".join(f"{n:,} {what}" for what, n in counts.items()))
