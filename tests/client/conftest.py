"""The service runs in a thread of this process, and the client reaches it over a real socket."""

import random
import secrets
import socket
import threading

import pytest
import uvicorn

import fewlabel
from tests.support.client import ADMIN_TOKEN


@pytest.fixture
def url(start_service, no_worker_processes, monkeypatch, tmp_path):
    # Pools and audits get seeds that nobody can foresee, and a rare one would fail a test.
    seeds = random.Random(0)
    monkeypatch.setattr(secrets, "randbits", seeds.getrandbits)
    monkeypatch.setattr(secrets, "randbelow", seeds.randrange)
    service = start_service(**dict.fromkeys(("text_model", "image_model"), str(tmp_path / "none")))
    server = uvicorn.Server(uvicorn.Config(service.app, log_config=None, lifespan="off", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        yield address
        server.should_exit = True
        thread.join()


@pytest.fixture
def client(url):
    with fewlabel.Client(url, ADMIN_TOKEN) as client:
        yield client
