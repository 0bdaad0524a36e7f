import numpy as np
import pytest

from app.learners.events import Answered, Asked
from app.learners.knowledge import Source
from tests.learners.strategies.pools import Pool, bare


def test_rows_far_from_the_boundary_are_asked_less_often_and_the_weights_make_up_for_it():
    x = np.random.default_rng(0).normal(size=6000)
    pool = Pool(bare(x), x > 0, "iwal")
    asked = np.array(pool.run())
    probability = np.array([pool.ledger.draws[row].probability for row in asked])
    far = np.abs(x) > 0.5
    assert far[asked].sum() < far.sum() / 5
    assert probability[far[asked]].mean() < probability[~far[asked]].mean()
    assert np.sum(1 / probability[far[asked]]) == pytest.approx(far.sum(), rel=0.2)
    assert set(pool.export().sources) == {Source.HUMAN, Source.PROPAGATED}


@pytest.mark.parametrize("restarted", [False, True])
def test_an_answer_weighs_the_inverse_of_its_probability(restarted):
    pool = Pool(bare(np.zeros(10)), np.zeros(10, int), "iwal")
    for row, label, probability in [(0, 0, 1.0), (1, 0, 1.0), (2, 0, 1.0), (3, 1, 0.1)]:
        pool.apply(Asked(row, "iwal", probability=probability), Answered(row, label))
    if restarted:
        pool.configure(strategy_options={"caution": 2})
    assert set(pool.export().labels[4:]) == {1}
