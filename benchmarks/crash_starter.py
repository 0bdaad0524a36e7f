"""Start `fewlabel serve` again and again, each time as a fork of a process that has its imports.

Importing is most of what a start costs. The fork runs the real command, and shares no other state.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

IMPORTS = ("app.main", "app.services.startup", "app.services.pools.demo", "uvicorn")
IMPORTS += ("alembic.command", "scipy.linalg", "scipy.sparse.linalg", "scipy.special")


class Starter:
    """Use it in a `with`. It takes the place of a test server's `launch`."""

    def __init__(self, server):
        self._server, server.launch = server, self.launch
        self._parent = subprocess.Popen(
            [sys.executable, __file__, server.output],
            cwd=server.folder,
            env=server.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._parent.communicate()

    def launch(self):
        self._server.output.write_text("")
        print(self._server.port, file=self._parent.stdin, flush=True)
        self._server.process = _Fork(self._parent.stdout)


class _Fork:
    """As much of `Popen` as a test server uses. Its parent writes a line at its start and end."""

    def __init__(self, news):
        self.pid = int(news.readline())
        self._life = threading.Thread(target=news.readline)
        self._life.start()

    def poll(self):
        return None if self._life.is_alive() else 1

    def wait(self):
        self._life.join()

    def terminate(self, number=signal.SIGTERM):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.terminate(signal.SIGKILL)


def _serve_on_request(output):
    del sys.path[0]  # This folder's modules would hide libraries of the same names.
    from app.cli import main

    for module in IMPORTS:
        __import__(module)
    for port in sys.stdin:
        if not (pid := os.fork()):
            with output.open("a") as log:
                os.dup2(log.fileno(), 1)
                os.dup2(log.fileno(), 2)
            sys.argv[1:] = ["serve", "--port", port.strip()]
            sys.exit(main())
        print(pid, flush=True)
        os.waitpid(pid, 0)
        print("ended", flush=True)


if __name__ == "__main__":
    _serve_on_request(Path(sys.argv[1]))
