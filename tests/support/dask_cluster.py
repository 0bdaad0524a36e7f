"""A real `dask scheduler` and its `dask worker` processes, on loopback."""

import json
import subprocess
import sys
from contextlib import ExitStack

from tests.support.client import until

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
WORKER = ["--no-nanny", "--nthreads", "1", "--memory-limit", "0"]


class DaskCluster(ExitStack):
    """Use it in a `with`. Its `workers` are processes, and its `client` can ask about them."""

    def __init__(self, folder, workers):
        super().__init__()
        self._contact, self._count, self.workers = folder / "scheduler.json", workers, []

    def __enter__(self):
        from distributed import Client  # The quick tests should not wait for this import.

        def announced():
            assert self.scheduler.poll() is None
            return self._contact.exists() and self._contact.read_text().rstrip().endswith("}")

        try:
            self.scheduler = self._start(
                "scheduler", "--port", "0", "--scheduler-file", self._contact
            )
            until(announced)
            self.address = json.loads(self._contact.read_text())["address"]
            self.client = self.enter_context(Client(self.address, set_as_default=False))
            self.replace_dead_workers()
        except BaseException:
            self.close()
            raise
        return self

    def replace_dead_workers(self):
        living = [worker for worker in self.workers if worker.poll() is None]
        until(lambda: len(self.client.nthreads()) == len(living))
        new = range(self._count - len(living))
        self.workers = living + [self._start("worker", self.address, *WORKER) for _ in new]
        until(lambda: len(self.client.nthreads()) == self._count, 300)

    def _start(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        process = self.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        self.callback(process.kill)
        return process
