import pytest

from app.geometry.inputs import no_progress


@pytest.fixture(autouse=True)
def no_worker_processes(monkeypatch):
    """Starting them is most of a small upload's time. The other folders' tests have real ones."""

    def run_here(work, scratch, progress=no_progress, cancelled=None):
        return work(progress)

    for module in ("context", "pools.preparation"):
        monkeypatch.setattr(f"app.services.{module}.run_in_worker", run_here)
