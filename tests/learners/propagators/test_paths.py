"""The nearest label along the graph, and when the stack takes it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import block_diag, csr_array
from scipy.sparse.csgraph import floyd_warshall
from sklearn.datasets import make_moons

from app.arrays import UNKNOWN
from app.geometry.prepare import geometry_of
from app.learners.hints import NO_HINTS
from app.learners.models.fitting import model_for
from app.learners.propagators import stack
from app.learners.propagators.paths import nearest_by_path, normalized_cut
from tests.learners.propagators.pools import knowing, path, propagate
from tests.learners.strategies.pools import bare


def test_each_row_gets_the_nearest_label_but_its_own():
    rng = np.random.default_rng(0)
    upper = np.triu(rng.uniform(0.2, 1, (40, 40)) * (rng.random((40, 40)) < 0.2), 1)
    graph, known = csr_array(upper + upper.T), knowing(np.arange(40), np.arange(12))
    far = floyd_warshall(graph.power(-4.0)) + np.diag(np.full(40, np.inf))
    assert nearest_by_path(graph, known).tolist() == far[:, :12].argmin(axis=1).tolist()


def test_a_row_that_reaches_no_other_label_gets_none():
    graph, known = csr_array(block_diag([path(3), path(2)])), knowing(np.full(5, 7), [0])
    assert nearest_by_path(graph, known).tolist() == [UNKNOWN, 7, 7, UNKNOWN, UNKNOWN]


def test_the_normalized_cut_of_a_path():
    assert normalized_cut(path(5), np.array([0, 0, 3, 3, 3])) == pytest.approx(1 / 3 + 1 / 5)


def test_the_stack_does_not_cut_through_a_moon_as_poisson_learning_does():
    points, truth = make_moons(1_000, noise=0.08, random_state=6)
    geometry = geometry_of(points.astype(np.float32))
    known = knowing(truth, np.unique(truth, return_index=True)[1])
    assert np.mean(propagate("poisson", geometry, known).labels != truth) > 0.2
    assert np.mean(propagate("stack", geometry, known).labels != truth) < 0.02


@pytest.fixture
def chains():
    """The graph has a chain for each class, and the features say nothing."""
    points, truth = np.random.default_rng(0).normal(size=(256, 3)), np.arange(256) // 128
    return replace(bare(points), graph=csr_array(block_diag([path(128)] * 2))), truth


def goes_by_paths(geometry, known):
    by_model = model_for(geometry, known, 0).guesses(geometry, np.arange(geometry.rows))
    differs = not np.array_equal(propagate("stack", geometry, known).labels, by_model.labels)
    # New rows must not be labeled by a model that the pool's own rows were not labeled by.
    assert (stack.labeling_model(geometry, known, 0, None, NO_HINTS) is None) == differs
    return differs


def test_the_stack_follows_paths_that_predict_the_labels_better(chains):
    geometry, truth = chains
    known = knowing(truth, np.arange(0, 256, 8))
    assert goes_by_paths(geometry, known)
    guesses = propagate("stack", geometry, known)
    assert guesses.labels.tolist() == truth.tolist()
    assert 0.5 < guesses.confidence.mean() < 1


def test_it_keeps_the_model_where_the_paths_predict_worse(chains):
    geometry, _ = chains
    truth = (geometry.points[:, 0] > 0).astype(int)
    assert not goes_by_paths(geometry, knowing(truth, np.arange(0, 256, 4)))


def test_it_keeps_the_model_where_the_paths_cut_far_more_links(chains):
    geometry, truth = chains
    # The features put a fifth of the rows with the other class, and many weak links agree.
    side = np.where(np.arange(256) % 5 == 0, 1 - truth, truth)
    points = geometry.points + 20 * side[:, None].astype(np.float32)
    known = knowing(truth, np.arange(0, 256, 4))
    alike = csr_array(0.1 * (side == side[:, None]) * (1 - np.eye(256)))
    assert goes_by_paths(replace(bare(points), graph=geometry.graph), known)
    assert not goes_by_paths(replace(bare(points), graph=geometry.graph + alike), known)


def test_labels_that_were_picked_where_the_model_fails_prove_nothing(chains):
    geometry, truth = chains
    hard = np.arange(0, 256, 16)
    side = truth.astype(np.float32)
    side[[*hard, 1, 129]] = 0.5
    geometry = replace(bare(geometry.points + 20 * side[:, None]), graph=geometry.graph)
    assert not goes_by_paths(geometry, knowing(truth, [*hard, *(hard + 8)]))
