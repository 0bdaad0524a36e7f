import numpy as np
import pytest
from scipy.sparse import block_diag, csr_array
from sklearn.metrics.pairwise import rbf_kernel

from app.learners.propagators.cluster_kernel import normalized_spectrum
from app.learners.propagators.lds import path_distances
from app.learners.propagators.rbf import pool_kernel
from app.learners.propagators.selection import best_features, left_out_errors
from tests.learners.propagators.pools import path

POINTS = np.random.default_rng(0).normal(scale=0.5, size=(40, 4)).astype(np.float32)
LABELS = np.arange(40) % 2


def test_features_multiply_out_to_the_gaussian_kernel():
    rbf = pool_kernel(POINTS, np.arange(4), LABELS[:4], np.random.default_rng(0))
    features = rbf.of(POINTS)
    assert np.allclose(features @ features.T, rbf_kernel(POINTS, gamma=rbf.gamma), atol=1e-4)


@pytest.mark.parametrize(("stripe", "narrow"), [(5, True), (80, False)])
def test_only_labels_that_change_quickly_choose_a_narrow_kernel(stripe, narrow):
    points = np.linspace(-2, 2, 80, dtype=np.float32)[:, None]
    rng = np.random.default_rng(0)
    labels = (np.arange(80) + 40) // stripe % 2 ^ (rng.random(80) < 0.1)
    assert (pool_kernel(points, np.arange(80), labels, rng).gamma == 16) == narrow


def test_left_out_errors_equal_those_of_refitting_without_each_label():
    gram, targets = rbf_kernel(POINTS.astype(float)), LABELS - 0.5
    for ridge, error in left_out_errors(gram, LABELS).items():
        predictions = [
            gram[row, rest]
            @ np.linalg.solve(gram[rest][:, rest] + ridge * np.eye(39), targets[rest])
            for row, rest in enumerate(~np.eye(40, dtype=bool))
        ]
        assert error == pytest.approx(np.mean((targets - predictions) ** 2), rel=1e-5)


@pytest.mark.parametrize(
    ("labels", "chosen"),
    [(LABELS, "telling"), (LABELS[:6], "noise"), (np.arange(3000) // 3, "telling")],
    ids=["enough labels", "too few labels", "more classes than judges"],
)
def test_the_telling_features_are_chosen_once_there_are_enough_labels(labels, chosen):
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(len(labels), 50))
    options = {"noise": noise, "telling": noise[labels]}
    assert best_features([*options], lambda name, at: options[name][at], labels, rng)[0] == chosen


def test_the_spectrum_is_that_of_the_normalized_kernel():
    kernel = rbf_kernel(POINTS.astype(float))
    values, vectors = normalized_spectrum(np.linalg.cholesky(kernel))
    degrees = kernel.sum(axis=1)
    expected = kernel / np.sqrt(np.outer(degrees, degrees))
    assert np.allclose(vectors * values @ vectors.T, expected, atol=1e-5)
    assert values[0] == pytest.approx(1)


def test_distance_shrinks_along_a_path_and_not_across_a_gap():
    points = np.float32([[0], [1], [2], [3], [10]])
    graph = csr_array(block_diag([path(4), path(1)]))
    distances = path_distances(points, graph, np.array([0]), rho=2)[:, 0]
    assert np.allclose(distances, [*np.log(1 + np.arange(4) * (np.e**2 - 1)) / 2, 10])
