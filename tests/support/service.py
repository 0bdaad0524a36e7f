"""The whole service inside the test's process, which is quicker than a server and can be opened."""

from contextlib import ExitStack
from pathlib import Path

from sqlalchemy import event
from starlette.testclient import TestClient

from app.main import create_app
from app.services.startup import serving
from app.settings import Settings
from tests.support.client import ADMIN_TOKEN, Client
from tests.support.databases import sqlite_template


def without_workers(monkeypatch):
    """Do workers' tasks in this process, since starting them is most of a small upload's time."""

    def run_here(work, scratch, progress=lambda *_: None, cancelled=None, niceness=0):
        return work(progress)

    for module in ("context", "pools.background_work"):
        monkeypatch.setattr(f"app.services.{module}.run_in_worker", run_here)


def _without_syncing(connection, record, _proxy):
    if not record.info.get("without syncing"):
        record.info["without syncing"] = connection.execute("PRAGMA synchronous = OFF") is not None


class Service(ExitStack):
    # FastAPI takes half a second to work out its routes, which are the same for every service.
    _router = None

    def __init__(self, folder, **settings):
        super().__init__()
        self.settings = Settings(data_dir=folder, admin_token=ADMIN_TOKEN, **settings)
        if isinstance(file := self.settings.database, Path) and not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(sqlite_template())
        self.admin, self.anonymous = Client(self), Client(self, None)
        self._start()

    def request(self, *arguments, **keywords):
        return self.http.request(*arguments, **keywords)

    def restart(self):
        self.close()
        self._start()

    def _start(self):
        self.context = self.enter_context(serving(self.settings))
        if self.context.database.file is not None:
            # No test cuts this process's power, so its commits need not wait for the disk.
            event.listen(self.context.database.engine, "checkout", _without_syncing)
        self.app = create_app(self.context)
        Service._router = self.app.router = Service._router or self.app.router
        self.http = self.enter_context(TestClient(self.app))
