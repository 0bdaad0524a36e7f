import pytest

from tests.support.chat_server import ChatServer


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr("app.services.llm.llm_asker.WAIT_SECONDS", (0.001, 0.02))
    monkeypatch.setattr("app.services.llm.llm_jobs.GRACE_SECONDS", 0)
    monkeypatch.setattr("app.services.llm.chat_endpoint.WATCH_SECONDS", 0.01)


@pytest.fixture
def silent_chat():
    with ChatServer() as server:
        yield server


@pytest.fixture
def chat(silent_chat):
    return silent_chat.listen()
