import gc
import os
from contextlib import ExitStack

import pytest
from hypothesis import settings

from tests.support.databases import empty_database

# Extra views would download a second text model. The tests that want them have tiny models.
os.environ["FEWLABEL_EXTRA_VIEWS"] = "none"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val, argname):
    """A packed file holds the time, and xdist's workers must agree on the names of tests."""
    return argname if isinstance(val, bytes) else None


def pytest_collection_finish():
    """The collector would otherwise visit every imported library again and again."""
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)


def pytest_itemcollected(item):
    if item.get_closest_marker("thorough"):
        item.add_marker(pytest.mark.slow)
    if "database_url" in item.fixturenames:
        item.add_marker(pytest.mark.database)


@pytest.fixture
def database_url():
    with empty_database(migrated=True) as url:
        yield url


@pytest.fixture
def no_worker_processes(monkeypatch):
    from tests.support.service import without_workers

    without_workers(monkeypatch)


@pytest.fixture
def start_service(tmp_path, database_url):
    """Starts the service in this process, with any settings."""
    from tests.support.service import Service

    with ExitStack() as stack:
        yield lambda **given: stack.enter_context(
            Service(tmp_path / "data", database_url=database_url, **given)
        )


@pytest.fixture
def service(start_service):
    return start_service()


@pytest.fixture
def admin(service):
    return service.admin
