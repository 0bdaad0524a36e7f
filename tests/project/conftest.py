import pytest

from tests.support.server import Server


@pytest.fixture(scope="package")
def example_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield server
