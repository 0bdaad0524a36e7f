from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy.stats import chisquare

from app.arrays import UNKNOWN
from app.geometry.tree import Tree
from app.learners.events import Answered, Asked, BulkLabeled, Imported, Skipped
from app.learners.strategies.dh import DHOptions
from app.learners.strategies.strategy import Pause
from tests.learners.strategies.pools import Pool, balanced_tree, on_tree, random_tree


class Figure14:
    """The paper's bottom-up pass over the whole tree, from scratch and in its own terms."""

    def __init__(self, tree, classes, beta):
        self.tree, self.classes, self.beta, self.pruning = tree, classes, beta, {tree.root}

    def update(self, ledger):
        tree, nodes = self.tree, range(self.tree.root + 1)
        self.counts = np.zeros((len(nodes), self.classes), int)
        for row, label in ledger.answers.items():
            if row in ledger.draws:
                top = tree.size[ledger.draws[row].cluster]
                holds = (tree.start <= row) & (row < tree.start + tree.size) & (tree.size <= top)
                self.counts[holds, label] += 1
        self.error, score, best = {}, {}, {}
        for node in nodes:
            low, high = self.interval(node)
            score[node] = self.error[node] = 1 - low[self.counts[node].argmax()]
            best[node] = {node}
            if not tree.is_leaf(node) and self.admissible(low, high):
                a, b = tree.split(node)
                apart = (tree.size[a] * score[a] + tree.size[b] * score[b]) / tree.size[node]
                if apart < score[node] - 1e-9:
                    score[node], best[node] = apart, best[a] | best[b]
        self.pruning = set().union(*(best[node] for node in self.pruning))

    def interval(self, node):
        n = self.counts[node].sum()
        if n == 0:
            return np.zeros(self.classes), np.ones(self.classes)
        p, c = self.counts[node] / n, 1 - n / self.tree.size[node]
        delta = c / n + np.sqrt(c * p * (1 - p) / n)
        return np.clip(p - delta, 0, 1), np.clip(p + delta, 0, 1)

    def admissible(self, low, high):
        return self.beta is None or any(
            1 - low[label] < self.beta * np.delete(1 - high, label).min()
            for label in range(self.classes)
        )

    def label(self, node):
        while node >= 0 and not self.counts[node].any():
            node = self.tree.parent[node]
        return None if node < 0 else self.counts[node].argmax()


def clusters(pool):
    return {cluster["node"]: cluster for cluster in pool.describe()["clusters"]}


def proposals(pool, count):
    rng = np.random.default_rng(0)
    return [pool.strategy.propose(rng) for _ in range(count)]


def halves(options=None, right=(1,) * 8):
    """64 rows. Eight draws from the root fell in each half: all 0 on the left."""
    tree = balanced_tree(64)
    pool = Pool(on_tree(tree), np.arange(64) // 32, "dh", {"batch": 16} | (options or {}))
    for row, label in zip(range(0, 64, 4), [0] * 8 + list(right), strict=True):
        pool.apply(Asked(row, "dh", cluster=tree.root), Answered(row, label))
    return pool, *tree.split(tree.root)


@pytest.mark.slow
@given(st.integers(0, 10**6), st.integers(2, 24), st.integers(2, 4), st.sampled_from([None, 2]))
def test_each_answer_updates_it_as_a_full_bottom_up_pass_would(seed, rows, classes, beta):
    rng = np.random.default_rng(seed)
    tree = random_tree(rows, rng)
    truth = np.sort(rng.integers(classes, size=rows))
    pool = Pool(on_tree(tree), truth, "dh", {"beta": beta}, classes=classes, seed=seed)
    twin = Figure14(tree, classes, beta)
    for _ in range(rows):
        pool.ask(3 - min(len(pool.ledger.open), 3))
        if rng.random() < 0.75 and pool.ledger.open:
            pool.answer(int(rng.choice(sorted(pool.ledger.open))))
        else:  # an undo, a correction or a row picked by hand
            pool.apply(Answered(int(rng.integers(rows)), int(rng.integers(UNKNOWN, classes))))
        twin.update(pool.ledger)
        assert set(clusters(pool)) == twin.pruning
        for node, cluster in clusters(pool).items():
            assert cluster["counts"] == {y: n for y, n in enumerate(twin.counts[node]) if n}
            assert cluster["error_estimate"] == pytest.approx(twin.error[node])
            assert cluster["label"] == twin.label(node)


def test_draws_within_a_cluster_are_uniform_over_its_unasked_rows():
    pool, left, right = halves()
    assert set(clusters(pool)) == {left, right}
    counts = Counter(draw.row for draw in proposals(pool, 4000) if draw.cluster == left)
    assert set(counts) == set(range(32)) - set(range(0, 32, 4))
    assert chisquare(list(counts.values())).pvalue > 0.01


@pytest.mark.parametrize(
    ("select", "left_share"),
    # Of 8 answers among 32 rows, c = 3/4. All agree on the left, and 7 do on the right.
    [("size", 1 / 2), ("bound", 3 / 32 / (3 / 32 + 1 / 8 + 3 / 32 + (3 / 32 * 7 / 64) ** 0.5))],
)
def test_clusters_are_selected_by_size_or_by_size_times_bound(select, left_share):
    pool, left, right = halves({"select": select}, right=(1, 1, 1, 0, 1, 1, 1, 1))
    assert set(clusters(pool)) == {left, right}
    chosen = [draw.cluster for draw in proposals(pool, 3000)]
    assert chosen.count(left) / 3000 == pytest.approx(left_share, abs=0.025)


def test_the_third_rule_favors_the_cluster_that_the_boundary_cuts():
    pool, left, right = halves({"select": "classifier"})
    # The right cluster reaches into the left one's range with 8 of its 32 rows.
    pool.geometry.points[:32, 0] = np.linspace(-1.1, -0.9, 32)
    pool.geometry.points[32:, 0] = [-1] * 8 + [1] * 24
    pool.work()
    chosen = [draw.cluster for draw in proposals(pool, 2000)]
    assert chosen.count(right) / 2000 == pytest.approx(9 / 10, abs=0.025)
    assert left in chosen


def test_the_pruning_is_refined_only_at_the_end_of_a_batch():
    pool = Pool(on_tree(balanced_tree(64)), np.arange(64) // 32, "dh", {"batch": 10})
    pool.run(9)
    assert [sum(cluster["counts"].values()) for cluster in clusters(pool).values()] == [9]
    assert set(pool.export().labels[pool.ledger.available]) == {0, 1}
    pool.run(1)
    assert len(clusters(pool)) > 1


def test_a_batch_larger_than_the_pool_ends():
    pool = Pool(on_tree(balanced_tree(8)), np.arange(8) // 4, "dh", {"batch": 100})
    assert sorted(pool.run()) == list(range(8))
    assert pool.pause is Pause.EXHAUSTED


def test_an_exhausted_cluster_is_not_selected_until_it_has_rows_again():
    pool, left, right = halves()
    pool.apply(BulkLabeled(np.arange(2, 32), 0), Asked(1, "dh", cluster=left), Skipped(1))
    assert {draw.cluster for draw in proposals(pool, 50)} == {right}
    pool.apply(BulkLabeled(np.arange(2, 32), UNKNOWN))
    assert {draw.cluster for draw in proposals(pool, 50)} == {left, right}


def test_a_human_label_survives_against_its_cluster():
    pool, _, _ = halves(right=(1, 1, 1, 0, 1, 1, 1, 1))
    assert np.flatnonzero(pool.export().labels != pool.truth).tolist() == [44]


def test_an_undo_takes_back_the_count_but_merges_nothing():
    pool, left, right = halves()
    pool.apply(*(Answered(row, UNKNOWN) for row in range(32, 64, 4)))
    assert {node: cluster["counts"] for node, cluster in clusters(pool).items()} == {
        left: {0: 8},
        right: {},
    }


def test_labels_that_were_not_random_draws_stay_out_of_the_counts():
    imported = Imported(np.array([0, 1]), np.array([1, 1]))
    pool = Pool(on_tree(balanced_tree(64)), np.zeros(64, int), "random", before=[imported])
    pool.apply(BulkLabeled(np.array([2]), 1), Answered(3, 1, picked=True))
    pool.apply(Asked(4, "margin"), Answered(4, 1), Asked(5, "audit"), Answered(5, 1))
    pool.run(7)
    pool.configure(strategy="dh")
    pool.apply(Asked(6, "audit"), Answered(6, 1), Answered(3, 0), Answered(4, UNKNOWN))
    assert 6 not in pool.asked[:-1]
    assert [cluster["counts"] for cluster in clusters(pool).values()] == [{0: 7}]
    assert np.flatnonzero(pool.export().labels).tolist() == [0, 1, 2, 5, 6]


def test_a_change_of_options_keeps_the_counts_and_the_pruning():
    rng = np.random.default_rng(0)
    pool = Pool(on_tree(random_tree(200, rng)), np.arange(200) // 30, "dh")
    pool.run(60)
    before = clusters(pool)
    pool.configure(strategy_options={"select": "size"})
    assert len(before) > 5
    assert clusters(pool) == before


def test_a_tree_deeper_than_the_call_stack_is_no_trouble():
    rows = 1500
    chain = [(0, 1), *((rows + merge, merge + 2) for merge in range(rows - 2))]
    tree = Tree.from_children(chain)
    pool = Pool(on_tree(tree), np.arange(rows) > 100, "dh")
    pool.run(40)
    assert sum(cluster["size"] for cluster in clusters(pool).values()) == rows


@pytest.mark.parametrize(
    "options", [{"batch": 0}, {"batch": 1.5}, {"batch": True}, {"beta": 0.5}, {"select": "best"}]
)
def test_senseless_options_are_refused(options):
    with pytest.raises(ValidationError):
        DHOptions(**options)
