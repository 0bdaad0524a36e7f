"""The service under a path prefix, behind nginx as the deployment page sets it up."""

import re
import socket
import subprocess
from pathlib import Path

import httpx2
import numpy as np
import pytest

from tests.support.client import Client, ok, until
from tests.support.samples import LABELS, as_npy
from tests.support.server import Server

PAGE = (Path(__file__).parents[2] / "docs" / "deployment.md").read_text()
LOCATION = re.search(r"```nginx\n(.*?)```", PAGE, re.DOTALL)[1]
pytestmark = pytest.mark.slow
TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), root_path="/fewlabel/") as server:
        yield server


@pytest.fixture(params=["", "/"], ids=["prefix passed on", "prefix stripped"])
def origin(request, server, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    location = LOCATION.replace("127.0.0.1:8000", f"127.0.0.1:{server.port}{request.param}")
    folders = "".join(f"{name}_temp_path {tmp_path}/{name};" for name in TEMPORARY)
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {tmp_path}/pid; events {{}} "
        f"http {{ access_log off; {folders} server {{ listen 127.0.0.1:{port}; {location} }} }}"
    )
    with subprocess.Popen(["nginx", "-e", "stderr", "-c", tmp_path / "nginx.conf"]) as nginx:
        try:
            until(lambda: (tmp_path / "pid").exists() or nginx.poll() is not None)
            yield f"http://127.0.0.1:{port}"
        finally:
            nginx.terminate()


def test_a_project_runs_under_the_prefix(origin):
    # Larger than nginx's default limit on a request.
    pixels = as_npy(np.random.default_rng(0).random((600, 16, 16)))
    headers = {"Origin": origin, "Accept": "text/html"}
    with httpx2.Client(base_url=f"{origin}/fewlabel", headers=headers, timeout=120) as http:
        admin, browser = Client(http), Client(http, None)
        pool = admin.create(pixels, labels=LABELS, encoder="pixels")
        assert http.get(f"/pools/{pool}").headers["location"].startswith("/fewlabel/login")
        link = admin.annotator(f"annotator {pool}", pool).user["invite_url"]
        assert link.startswith(f"{origin}/fewlabel/join/") and http.get(link).is_success

        joined = browser.post("/join", invite=link.rpartition("/")[2], password="long enough")
        assert "Path=/fewlabel;" in joined.headers["set-cookie"]
        page = http.get(f"/pools/{pool}/label").text
        (query,) = browser.take(pool)
        for path in [*re.findall(r'(?:href|src)="(/[^"]*)"', page), query["image_url"]]:
            assert http.get(origin + path, follow_redirects=True).is_success, path
        ok(browser.answer(query, "red"))

        assert admin.export(pool)[query["row"]]["label_source"] == "human"
