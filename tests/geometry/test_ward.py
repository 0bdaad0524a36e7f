import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage

from app.geometry import neighbors, sklearn_search, ward
from app.geometry.tree import Tree
from app.geometry.ward import ward_tree


@pytest.fixture(params=["exact", "exact by scipy", "anchors", "anchors by scikit-learn"])
def method(request, monkeypatch):
    if request.param == "anchors by scikit-learn":
        monkeypatch.setattr(neighbors, "search", sklearn_search)
    if request.param == "exact by scipy":
        monkeypatch.setattr(ward, "linkage", linkage)
    if request.param.startswith("anchors"):
        for name, value in (("EXACT_ROWS", 50), ("ANCHORS", 8), ("EXACT_ROWS_IN_CELL", 40)):
            monkeypatch.setattr(ward, name, value)
        monkeypatch.setattr(ward, "ROWS_PER_INNER_ANCHOR", 10)


def clusters(tree):
    return {frozenset(tree.rows_under(node).tolist()) for node in range(len(tree.size))}


def depth(tree):
    levels, nodes = 0, np.arange(tree.rows)
    while len(nodes := tree.parent[nodes[nodes != tree.root]]):
        levels += 1
    return levels


def test_a_small_pool_gets_the_tree_of_scipy(rng):
    points = rng.standard_normal((200, 4), "f4")
    expected = Tree.from_children(linkage(points, "ward")[:, :2])
    assert clusters(ward_tree(points, seed=0)) == clusters(expected)


def test_every_row_is_one_leaf_and_groups_are_subtrees(method, blobs):
    points, truth = blobs(600, 3)
    tree = ward_tree(points, seed=0)
    assert sorted(tree.children.ravel()) == list(range(2 * 600 - 2))
    assert (tree.children.max(axis=1) < np.arange(600, 2 * 600 - 1)).all()
    assert {frozenset(np.flatnonzero(truth == group)) for group in range(3)} <= clusters(tree)


@pytest.mark.parametrize(
    "points",
    [np.ones((1_024, 2)), np.arange(1_024)[:, None] % 3, np.arange(1_024)[:, None]],
    ids=["all alike", "three values", "evenly spaced"],
)
def test_ties_leave_the_tree_shallow(method, points):
    assert depth(ward_tree(points.astype("f4"), seed=0)) <= 4 * np.log2(len(points))


def test_rows_that_are_all_equally_far_apart_do_not_form_a_chain():
    assert depth(ward_tree(np.eye(128, dtype="f4"), seed=0)) <= 4 * np.log2(128)
