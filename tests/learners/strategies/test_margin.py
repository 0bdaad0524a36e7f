import numpy as np

from app.learners.events import Imported
from tests.learners.strategies.pools import Pool, bare


def test_after_ten_random_rows_it_closes_in_on_the_boundary():
    x = np.linspace(-2, 2, 2000)
    pool = Pool(bare(x), x > 0.7, "margin")
    asked = pool.run(40)
    assert [draw.uniform for draw in pool.ledger.draws.values()] == [True] * 10 + [False] * 30
    assert np.abs(x[asked[-10:]] - 0.7).max() < 0.1


def test_imported_labels_spare_it_the_random_start():
    x = np.linspace(-2, 2, 201)
    ends = np.array([*range(5), *range(196, 201)])
    pool = Pool(bare(x), x > 0, "margin", before=[Imported(ends, ends // 196)])
    assert sorted(pool.ask(3)) == [99, 100, 101]
