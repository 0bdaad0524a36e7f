import numpy as np

from app.learners.strategies.frontier import Frontier
from tests.learners.strategies.pools import bare

RNG = np.random.default_rng(0)


def drain(frontier, available):
    rows = []
    while (row := frontier.central_row(available, RNG)) is not None:
        rows.append(row)
        available[row] = False
    return rows


def test_it_asks_the_middle_of_each_cluster_and_then_refines_until_every_row_is_asked():
    available = np.ones(16, bool)
    points = np.add.outer([0, 100, 200, 300], [0, 4, 5, 7]).ravel()
    rows = drain(Frontier(bare(points), available, 4), available)
    assert sorted(rows[:4]) == [1, 5, 9, 13]
    assert sorted(row // 2 for row in rows[:8]) == list(range(8))
    assert sorted(rows) == list(range(16))


def test_it_passes_over_clusters_with_a_row_taken_before_or_after_it_was_built():
    available = np.arange(16) != 0
    frontier = Frontier(bare(np.arange(16)), available, 4)
    available[[7, 15]] = False
    assert frontier.central_row(available, RNG) in range(8, 12)
