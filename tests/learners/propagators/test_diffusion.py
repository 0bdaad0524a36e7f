import numpy as np
import pytest
from scipy.sparse import block_diag, csr_array
from scipy.special import softmax
from sklearn.datasets import make_moons
from sklearn.semi_supervised import LabelSpreading

from app.geometry.prepare import geometry_of
from app.learners.propagators import diffusion, laplacian_rls
from app.learners.propagators.contraction import membership, seed_rows
from app.learners.propagators.diffusion import network_of
from app.learners.propagators.harmonic import harmonic_field
from app.learners.propagators.poisson import SHARPNESS
from app.learners.propagators.spreading import DAMPING
from tests.learners.propagators.pools import islands, knowing, on_graph, path, propagate

DIFFUSIONS = ["harmonic", "spreading", "poisson"]


def random_problem(classes=3):
    weights = np.triu(np.random.default_rng(0).random((40, 40)) ** 8, 1).astype(np.float32)
    return weights + weights.T, knowing(np.arange(40) % classes, np.arange(classes + 4))


def assert_beliefs(guesses, beliefs, rows=slice(None)):
    assert np.array_equal(guesses.labels[rows], beliefs.argmax(axis=1))
    assert np.allclose(guesses.confidence[rows], beliefs.max(axis=1) / beliefs.sum(axis=1), 1e-3)


def test_the_harmonic_field_on_a_path_is_a_straight_line():
    network, _ = network_of(path(11), np.array([0, 10]), np.array([0, 1]), np.random.default_rng(0))
    assert np.allclose(harmonic_field(network)[:, 1], np.linspace(0, 1, 11), atol=1e-5)


@pytest.mark.parametrize("classes", [3, 20])
def test_harmonic_is_the_dense_solution_with_each_class_scaled_to_its_prior(classes):
    weights, known = random_problem(classes)
    free, targets = known < 0, np.eye(classes)[known[known >= 0]]
    laplacian = np.diag(weights.sum(axis=1)) - weights
    field = np.linalg.solve(laplacian[free][:, free], weights[free][:, ~free] @ targets)
    beliefs = field * (targets.sum(axis=0) + 1) / (field.sum(axis=0) + 1)
    assert_beliefs(propagate("harmonic", on_graph(csr_array(weights)), known), beliefs, free)


def test_spreading_agrees_with_scikit_learn():
    weights, known = random_problem()
    alpha = 1 / (1 + DAMPING * np.mean(known >= 0))
    twin = LabelSpreading(kernel=lambda *_: weights.astype(float), alpha=alpha, tol=1e-9)
    beliefs = twin.set_params(max_iter=1000).fit(np.zeros((40, 1)), known).label_distributions_
    assert_beliefs(propagate("spreading", on_graph(csr_array(weights)), known), beliefs)


def test_poisson_is_the_limit_of_the_papers_iteration_with_damping():
    weights, known = random_problem()
    targets = np.eye(3)[known[:7]]
    sources, potential = np.zeros((40, 3)), np.zeros((40, 3))
    sources[:7] = targets - targets.mean(axis=0)
    for _ in range(300):
        potential = (sources + weights @ potential) / ((1 + 7 / 40) * weights.sum(axis=1)[:, None])
    beliefs = softmax(SHARPNESS * potential / potential.std(), axis=1)
    guesses = propagate("poisson", on_graph(csr_array(weights)), known)
    assert np.array_equal(guesses.labels, beliefs.argmax(axis=1))
    assert np.allclose(guesses.confidence, beliefs.max(axis=1) / beliefs.sum(axis=1), atol=0.01)


@pytest.mark.parametrize("name", DIFFUSIONS)
def test_rows_cut_off_from_every_label_take_the_nearest_at_the_confidence_of_chance(name):
    graph = csr_array(block_diag([path(1), path(6), path(3)]))
    guesses = propagate(name, on_graph(graph), knowing(np.arange(10) // 5, [1, 6]))
    assert guesses.labels.tolist() == [0, 0, 0, 0, 1, 1, 1, 1, 1, 1]
    assert guesses.confidence[[0, 7, 8, 9]].tolist() == [0.5] * 4


@pytest.mark.parametrize("name", DIFFUSIONS)
def test_rows_very_far_along_the_graph_take_the_label_on_their_side(name):
    truth = (np.arange(1000) >= 100).astype(int)
    guesses = propagate(name, on_graph(path(1000)), knowing(truth, np.arange(150)))
    assert set(guesses.labels[150:]) == {1}


@pytest.mark.parametrize("name", ["harmonic", "poisson", "laplacian_rls", "lds", "measure"])
def test_one_label_a_class_solves_two_moons(name):
    points, truth = make_moons(300, noise=0.05, shuffle=False, random_state=0)
    # Each label is at the tip that reaches into the other moon, where nearness misleads most.
    geometry, known = geometry_of(points.astype(np.float32)), knowing(truth, [0, 150])
    assert np.mean(propagate("nearest", geometry, known).labels != truth) > 0.3
    assert propagate(name, geometry, known).labels.tolist() == truth.tolist()


def test_each_row_joins_the_seed_nearest_along_the_graph_if_it_can_reach_one():
    members = membership(csr_array(block_diag([path(6), path(2)])), np.array([0, 5]))
    assert members.toarray().tolist() == [[1, 0]] * 3 + [[0, 1]] * 3 + [[0, 0]] * 2


def test_seeds_hold_a_row_of_every_class():
    labels = np.array([0] * 499 + [1])
    seeds = seed_rows(1000, np.arange(500), labels, 20, np.random.default_rng(0))
    assert len(seeds) == 20
    assert 499 in seeds


@pytest.mark.parametrize("labels", [3, 200])
@pytest.mark.parametrize("name", [*DIFFUSIONS, "laplacian_rls"])
def test_a_contracted_graph_still_labels_every_row(name, labels, monkeypatch):
    monkeypatch.setattr(diffusion, "MAX_NODES", 30)
    monkeypatch.setattr(laplacian_rls, "MAX_NODES", 30)
    geometry, truth = islands(size=100)
    guesses = propagate(name, geometry, knowing(truth, np.arange(labels)))
    assert guesses.labels.tolist() == truth.tolist()
    assert guesses.confidence.min() > 0.5
