"""A private server, as a child process that ends with this one."""

import atexit
import os
import re
import secrets
import subprocess
import sys
import sysconfig
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakSet

from fewlabel.client import Client
from fewlabel.error import Error
from fewlabel.progress import Progress

if TYPE_CHECKING:
    from fewlabel.connection import Connection

STOP_SECONDS = 15
LOG = "fewlabel.log"
_SERVE = "from app.cli import main; main()"
# These would make the server something other than this folder's own.
_NOT_INHERITED = {
    f"FEWLABEL_{it}" for it in ("DATABASE_URL", "DATA_DIR", "ROOT_PATH", "ADMIN_TOKEN")
}

_servers: dict[Path, "_Server"] = {}
_lock = threading.RLock()


def local(
    folder: str | os.PathLike[str] = "fewlabel-data", *, progress: bool | None = None
) -> Client:
    """Start a server that keeps its pools in `folder`, and return its admin's client.

    The server stops when the client is closed, or else when this program ends. If this program
    runs one on that folder already, as when a notebook's cell is run again, the clients share it.
    """
    path = Path(folder).expanduser().resolve()
    with _lock:
        server = _servers.get(path)
        if server is None or server.process.poll() is not None:
            if server is not None:
                server.stop()
            with Progress(progress) as shown:
                shown.show("Starting the server", at_once=True)
                server = _servers[path] = _Server(path)
        client = Client(server.url, server.token, progress=progress)
        server.connections.add(connection := client._connection)
        connection.after_close = partial(server.leave, connection)
    return client


class _Server:
    def __init__(self, folder: Path) -> None:
        self.token = secrets.token_urlsafe(32)
        self.connections: WeakSet[Connection] = WeakSet()
        self._owner = os.getpid()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        arguments = "serve", "--attached", "--port", "0", "--data-dir", str(folder)
        with (folder / LOG).open("ab") as log:
            start = log.tell()
            # The server stops when its standard input ends, so it cannot outlive even a kill.
            # It has a process group of its own, or interrupting a notebook's cell would stop it.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", _SERVE, *arguments],
                env=_environment(self.token),
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        try:
            if (url := self._announced()) is None:
                self.process.wait()
                raise Error(_failure(folder, start))
        except BaseException:
            self.stop()
            raise
        self.url = url

    def leave(self, connection: "Connection") -> None:
        with _lock:
            self.connections.discard(connection)
            if not self.connections:
                self.stop()

    def let_go(self) -> None:
        for pipe in (self.process.stdin, self.process.stdout):
            if pipe is not None:
                pipe.close()

    def stop(self) -> None:
        self.let_go()
        if self._owner != os.getpid():
            return
        try:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(STOP_SECONDS)
        finally:  # Also at a second Ctrl-C. Every answer that was accepted is on disk already.
            self.process.kill()
            self.process.wait()

    def _announced(self) -> str | None:
        for line in self.process.stdout or ():
            if found := re.search(rb"fewlabel is serving at (\S+)", line):
                return found[1].decode()
        return None


def _environment(token: str) -> dict[str, str]:
    """The server's package is called `app`, like many a user's own file, and has to come first."""
    kept = {name: it for name, it in os.environ.items() if name.upper() not in _NOT_INHERITED}
    first = sysconfig.get_path("stdlib"), str(Path(__file__).parent.parent)
    path = os.pathsep.join(filter(None, (*first, kept.get("PYTHONPATH"))))
    return kept | {"PYTHONPATH": path, "PYTHONIOENCODING": "utf-8", "FEWLABEL_ADMIN_TOKEN": token}


def _failure(folder: Path, start: int) -> str:
    with (folder / LOG).open("rb") as log:
        log.seek(start)
        lines = log.read().decode(errors="replace").strip().splitlines()
    errors = [line.removeprefix("Error: ") for line in lines if line.startswith("Error: ")]
    cause = (errors or lines or ["It ended without a word."])[-1]
    return f"The server for {folder} did not start. {cause} (Its log is {LOG} in that folder.)"


@atexit.register
def _stop_all() -> None:
    for server in list(_servers.values()):
        server.stop()


def _after_fork() -> None:
    """A forked copy of this program must neither keep its servers alive nor stop them."""
    global _lock
    _lock = threading.RLock()
    for server in _servers.values():
        server.let_go()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
