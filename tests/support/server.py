"""The real `fewlabel serve`, as a process of its own."""

import os
import re
import subprocess
import sys
from pathlib import Path

import httpx2

from tests.support.client import ADMIN_TOKEN, Client, until

FEWLABEL = Path(sys.executable).with_name("fewlabel")
# The same command, for a server that prepares many pools. Its workers start with scikit-learn,
# which each of them would otherwise spend seconds importing.
WITH_WARM_WORKERS = (
    sys.executable,
    "-c",
    "from app.cli import main\n"
    "from app.services.context import PRELOADED, preload\n"
    "preload(['sklearn.feature_extraction.text', *PRELOADED])\n"
    "main()",
)


class Server:
    """Use it in a `with`. Settings are given without their prefix: `lease_seconds=1`."""

    def __init__(self, folder, *arguments, command=(FEWLABEL,), **settings):
        self.folder, self.port, self.process = Path(folder), 0, None
        self.folder.mkdir(parents=True, exist_ok=True)
        self.output = self.folder / "output.txt"
        self._command, self._arguments = command, arguments
        settings = {"admin_token": ADMIN_TOKEN, "data_dir": self.folder / "data"} | settings
        settings.setdefault("extra_views", os.environ.get("FEWLABEL_EXTRA_VIEWS"))
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("FEWLABEL_")}
        self.environment |= {f"FEWLABEL_{k.upper()}": str(v) for k, v in settings.items() if v}
        self.http = httpx2.Client(timeout=600, trust_env=False)
        self.admin = Client(self.http)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.http.close()
        if self.process is not None:
            self.process.terminate()
            self.process.wait()

    def launch(self):
        """Start the process, on the port that it had before if any, and do not wait for it."""
        with self.output.open("w") as output:
            self.process = subprocess.Popen(
                [*self._command, "serve", "--port", str(self.port), *self._arguments],
                cwd=self.folder,
                env=self.environment,
                stdout=output,
                stderr=output,
            )

    def start(self):
        def announced():
            assert self.process.poll() is None, self.output.read_text()
            return re.search(r"serving at (http://[^:]+:(\d+)\S*)/\n", self.output.read_text())

        self.launch()
        found = until(announced)
        self.http.base_url = self.url = found[1]
        self.port = int(found[2])
        self.http.get("/healthz").raise_for_status()

    def kill(self):
        """kill -9."""
        self.process.kill()
        self.process.wait()

    @property
    def first_admin_link(self):
        return re.search(r"one-time link: (\S+)", self.output.read_text())[1]

    def run(self, *arguments, **keywords):
        """Run another fewlabel command with this server's settings."""
        command = [*self._command, *map(str, arguments)]
        return subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            **keywords,
        )
