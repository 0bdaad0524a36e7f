import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from app.arrays import UNKNOWN
from app.learners.propagators.majority import Majority
from app.learners.tallies import Tallies, spread
from tests.learners.strategies.pools import balanced_tree, on_tree, random_tree


def test_a_stray_label_does_not_split_a_pure_cluster():
    known = np.full(256, UNKNOWN)
    known[::8] = np.arange(32) // 16
    known[40] = 1
    guesses = Majority().propagate(on_tree(balanced_tree(256)), known, seed=0)
    assert guesses.labels.tolist() == [0] * 128 + [1] * 128
    assert np.allclose(guesses.confidence[[0, -1]], [16 / 18, 17 / 18])


@given(st.integers(0, 10**6), st.integers(2, 60))
def test_it_labels_as_dh_would_after_drawing_the_same_rows_from_the_root(seed, rows):
    rng = np.random.default_rng(seed)
    tree = random_tree(rows, rng)
    known = np.where(rng.random(rows) < 0.2, rng.integers(4, size=rows), np.arange(rows) // 20)
    known[rng.random(rows) < 0.5] = UNKNOWN
    tallies = Tallies(tree, classes=4)
    for row in np.flatnonzero(known != UNKNOWN):
        tallies.count(row, known[row], tree.root)
    expected = spread(
        tree, [(node, tallies.vote(node)) for node in tallies.best_pruning(tree.root)]
    )
    assert Majority().propagate(on_tree(tree), known, 0).labels.tolist() == expected.labels.tolist()
