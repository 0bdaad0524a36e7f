import json
from dataclasses import replace

import numpy as np
import pytest

from app.learners.clusters import outline
from app.learners.events import Answered, Asked
from tests.learners.strategies.pools import Pool, balanced_tree, on_tree, random_tree


def test_a_cluster_reports_its_labels_and_the_error_that_its_random_draws_allow():
    tree = balanced_tree(16)
    left, right = tree.split(tree.root)
    pool = Pool(on_tree(tree), [0] * 10 + [1] * 6, "random")
    pool.apply(Asked(0, "random", uniform=True), Asked(1, "dh", cluster=left), Asked(15, "margin"))
    pool.answer(0, 1, 2, 15)
    found = outline(tree, pool.ledger, replace(pool.export(), labels=pool.truth), nodes=4)
    keys = ("node", "parent", "size", "label", "purity", "answers", "error_estimate")
    assert [tuple(cluster[key] for key in keys) for cluster in json.loads(json.dumps(found))] == [
        (tree.root, None, 16, 0, 10 / 16, 4, 15 / 16),
        (left, tree.root, 8, 0, 1.0, 3, 3 / 8),
        (right, tree.root, 8, 1, 6 / 8, 1, 1.0),
    ]


def test_it_stops_at_the_pruning_and_agrees_with_dh():
    tree = random_tree(200, np.random.default_rng(0))
    pool = Pool(on_tree(tree), np.arange(200) // 70, "dh")
    pool.run(30)
    clusters = {cluster["node"]: cluster for cluster in pool.describe()["clusters"]}
    found = outline(tree, pool.ledger, pool.export(), clusters, nodes=400)
    parents = {cluster["parent"] for cluster in found}
    leaves = {leaf["node"]: leaf["error_estimate"] for leaf in found if leaf["node"] not in parents}
    assert leaves == pytest.approx({node: clusters[node]["error_estimate"] for node in clusters})


def test_a_single_row_has_no_label_until_it_is_answered():
    pool = Pool(on_tree(balanced_tree(1)), [0], "dh")
    assert outline(pool.geometry.tree, pool.ledger, pool.export())[0]["label"] is None
    pool.apply(Answered(0, 1))
    assert outline(pool.geometry.tree, pool.ledger, pool.export())[0]["label"] == 1
