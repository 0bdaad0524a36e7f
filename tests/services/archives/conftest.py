import pytest

from tests.support.service import Service


@pytest.fixture(autouse=True)
def _without_workers(no_worker_processes):
    """The browser's test has real ones."""


@pytest.fixture
def origin(tmp_path):
    """The admin of another server, which is always on SQLite."""
    with Service(tmp_path / "origin") as service:
        yield service.admin
