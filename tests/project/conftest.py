import pytest

from tests.support.server import WITH_WARM_WORKERS, Server


@pytest.fixture(scope="session")
def example_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with Server(folder, command=WITH_WARM_WORKERS, text_model=folder / "no model") as server:
        yield server
