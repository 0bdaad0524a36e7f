"""After a restart `auto` goes on as it would have, without repeating a long refit."""

import numpy as np
import pytest
from sqlalchemy import select, update

from app.learners.strategies import auto
from app.learners.strategies.refit_start import SAVED_FROM
from app.store.schema import ArrayChunk
from tests.support.client import until
from tests.support.samples import LABELS, blobs

FILE, TRUTH = blobs(400, known=SAVED_FROM)
SAVED = ArrayChunk.folder == "refit"


@pytest.fixture
def pool(service, admin, no_worker_processes):
    """It was refitted twice, and has taken some answers since."""
    pool = admin.create(FILE, labels=LABELS, label_column="known")
    for _ in range(2):
        admin.post(f"/pools/{pool}/bulk-labels", rows=[399], label=TRUTH[399])
        until(lambda: state(service, pool))
    admin.label(pool, TRUTH, 5)
    return pool


def state(service, pool):
    """The strategy's next query and its likely labels of some rows, once no refit is due."""

    def copy(_, loop):
        if not (loop.has_jobs or loop.strategy.wants_refit()):
            rng = np.random.default_rng(0)
            return [loop.strategy.propose(rng) for _ in range(5)], loop.strategy.describe()
        return None

    return service.context.pools[pool].read_with_loop(copy)


def test_the_last_refit_alone_is_kept_and_a_restart_takes_it_over(service, pool, monkeypatch):
    before = until(lambda: state(service, pool))
    service.close()
    monkeypatch.setattr(auto, "model_for", None)
    service.restart()

    assert until(lambda: state(service, pool)) == before
    with service.context.database.session() as session:
        assert len(set(session.scalars(select(ArrayChunk.name).where(SAVED)))) == 1


def test_a_damaged_one_is_fitted_again(service, pool):
    before = until(lambda: state(service, pool))
    with service.context.database.write() as session:
        session.execute(update(ArrayChunk).where(SAVED).values(data=b"cut off"))
    service.restart()
    assert until(lambda: state(service, pool)) == before
