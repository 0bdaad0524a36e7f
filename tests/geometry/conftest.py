import sys
from importlib import import_module

import numpy as np
import pytest

from app.geometry import neighbors


@pytest.fixture(params=["faiss_search"] * (sys.platform != "darwin") + ["sklearn_search"])
def either_search(request, monkeypatch):
    """Runs a test with faiss, and again with what stands in for it on a Mac."""
    monkeypatch.setattr(neighbors, "search", import_module(f"app.geometry.{request.param}"))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def blobs(rng):
    """Well separated groups, as (points, group of each row)."""

    def make(rows, groups, dimensions=5):
        truth = np.arange(rows) % groups
        centers = 30 * rng.standard_normal((groups, dimensions))
        return (centers[truth] + rng.standard_normal((rows, dimensions))).astype("f4"), truth

    return make


@pytest.fixture
def cut_error():
    """The error of majority labels when the tree's largest mixed clusters are split."""

    def measure(tree, truth, clusters):
        def wrong(node):
            return tree.size[node] - np.bincount(truth[tree.rows_under(node)]).max()

        pruning = [tree.root]
        while len(pruning) < clusters and wrong(worst := max(pruning, key=wrong)):
            pruning.remove(worst)
            pruning += tree.split(worst)
        return sum(map(wrong, pruning)) / len(truth)

    return measure
