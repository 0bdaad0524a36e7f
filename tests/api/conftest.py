import pytest


@pytest.fixture(autouse=True)
def _without_workers(no_worker_processes):
    """The other folders' tests have real ones."""
