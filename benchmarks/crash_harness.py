"""Kill a server in mid-work, look at what it left, and check what must hold after any kill."""

import random
import shutil
import sqlite3
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress

import httpx2

from tests.support.archives import archive_of, imported
from tests.support.client import ok, until


class Harness:
    def __init__(self, server, chat):
        self.server, self.admin, self.chat = server, server.admin, chat
        self.data, self.random = server.folder / "data", random.Random()
        self.scratch = self.data / "fewlabel-scratch"
        # For each pool that was acknowledged: its number of rows, and the labels that must stand.
        self.rows, self.answers = {}, {}
        self.counts = Counter()
        self.cut_off = None  # what was `under_way` at the last kill
        self._killed_at, self._known = None, {}

    def once(self, key, make):
        """What `make` gave at the first call with this key."""
        if key not in self._known:
            self._known[key] = make()
        return self._known[key]

    def acknowledged(self, pool):
        self.rows[pool["id"]], self.answers[pool["id"]] = pool["rows"], {}
        return pool["id"]

    def ready(self, content, **options):
        """A new pool. After the first with these options it is a copy, which saves preparing it."""
        key = repr((hash(content), options))
        if key in self._known:
            pool = imported(self.admin, self._known[key])
        else:
            pool = self.admin.create(content, **options)
            self._known[key] = archive_of(self.admin, pool)
        return self.acknowledged(self.admin.pool(pool))

    def delete(self, pool):
        ok(self.admin.delete(f"/pools/{pool}"))
        del self.rows[pool], self.answers[pool]

    @contextmanager
    def under_way(self, what):
        """Around a request. If it began before the kill and got no reply, `what` was cut off."""
        began = time.monotonic()
        try:
            yield
        except httpx2.TransportError:
            if self._killed_at is not None and began < self._killed_at:
                self.cut_off = what
            raise

    def kill_during(self, work, seconds, after=lambda: True):
        """Kill the server within so many seconds of the moment when `after` first holds."""
        delay, has_ended = self.random.uniform(0, seconds), threading.Event()
        self.cut_off = self._killed_at = None

        def kill():
            try:
                while not after() and not has_ended.wait(0.001):
                    pass
                time.sleep(delay)
            finally:
                self._killed_at = time.monotonic()
                self.server.kill()

        killer = threading.Thread(target=kill)
        killer.start()
        try:
            with suppress(httpx2.TransportError):
                work()
            assert self._killed_at or self.server.process.poll() is None, "it died by itself"
        finally:
            has_ended.set()
            killer.join()

    def restart(self):
        self.check_log()
        self.server.start()

    def check_log(self):
        assert "Traceback" not in (log := self.server.output.read_text()), log

    def remains(self, query, *values):
        """Ask a copy of the dead server's database. Opening the real one would repair it."""
        copy = self.server.folder / "remains"
        shutil.rmtree(copy, ignore_errors=True)
        copy.mkdir()
        for file in self.data.glob("fewlabel.db*"):
            shutil.copy(file, copy)
        with closing(sqlite3.connect(copy / "fewlabel.db")) as database:
            return [first for first, *_ in database.execute(query, values)]

    def stored(self, query, *values):
        """Ask the running server's database."""
        with closing(sqlite3.connect(self.data / "fewlabel.db")) as database:
            return database.execute(query, values).fetchall()

    def check(self):
        """No pool or answer is lost, no pool is stuck, and nothing is left of unfinished work."""
        admin = self.admin
        listed = {pool["id"]: pool for pool in ok(admin.get("/pools"))["items"]}
        assert listed.keys() == self.rows.keys(), f"pools {[*listed]} in place of {[*self.rows]}"
        for pool, answers in self.answers.items():
            assert admin.prepared(pool)["status"] == "ready", admin.pool(pool)["error"]
            export = admin.export(pool, labeling="latest")
            assert len(export) == self.rows[pool], f"pool {pool} has {len(export)} rows"
            for row, label in answers.items():
                found = export[row]["final_label"], export[row]["label_source"]
                assert found == (label, "human"), f"row {row} of pool {pool} has {found}"
            result = admin.ask(pool)
            assert result["queries"] or result["done"], f"pool {pool} is stuck: {result}"
            for query in result["queries"]:
                ok(admin.delete(f"/queries/{query['id']}/lease"))
        owners = {pool for (pool,) in self.stored("SELECT id FROM pools")}
        for (key,) in self.stored("SELECT name_key FROM users WHERE role = 'author'"):
            owners.add(int(key.split()[1]))
        assert owners <= listed.keys(), f"records are left of pools {owners - listed.keys()}"
        assert not (orphans := self.stored("PRAGMA foreign_key_check")), orphans
        until(lambda: not any(self.scratch.iterdir()), 30)
        self.check_log()
