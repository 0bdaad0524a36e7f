"""Each method solves its paper's problem, as brute force or a general optimizer does."""

from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit, rel_entr

from app.errors import Invalid
from app.geometry.geometry import Geometry
from app.learners.propagators import discrete, propagator_named
from app.learners.propagators.chm import learned_matrices
from app.learners.propagators.data_dependent import by_count, least_information
from app.learners.propagators.measure import DENSITY_RATE, gradient_penalty
from app.learners.propagators.mincut import source_side
from app.learners.propagators.neighborhoods import held_out_folds
from app.learners.propagators.sgt import least_on_sphere, smoothest_vectors
from app.learners.shape import Shape
from tests.learners.propagators.pools import knowing, path, propagate

ON_NEIGHBORHOODS = ["sgt", "discrete", "data_dependent", "chm", "mincut"]


def random_weights(nodes, seed=0):
    upper = np.triu(np.random.default_rng(seed).integers(0, 9, (nodes, nodes)), 1)
    return upper + upper.T


def labels_at_the_ends(nodes):
    counts = np.zeros((nodes, 2))
    counts[0, 0] = counts[-1, 1] = 1
    return counts


@pytest.mark.parametrize("seed", range(3))
def test_no_cut_is_cheaper_than_the_minimum_cut(seed):
    weights, nodes = random_weights(9, seed), np.arange(9)
    side = source_side(csr_array(weights.astype(np.int32)), nodes < 2, nodes > 6)
    others = [np.array([1, 1, *free, 0, 0], bool) for free in product([0, 1], repeat=5)]
    assert side[:2].all()
    assert not side[7:].any()
    assert weights[side][:, ~side].sum() == min(weights[cut][:, ~cut].sum() for cut in others)


def test_the_transducer_finds_the_least_point_on_a_circle():
    system, pull = np.array([[3.0, 1.0], [1.0, 7.0]]), np.array([0.5, -2.0])
    angles = np.linspace(0, 2 * np.pi, 20_000)
    circle = 3 * np.column_stack([np.cos(angles), np.sin(angles)])
    least = circle[np.argmin(np.sum(circle @ system * circle, axis=1) - 2 * circle @ pull)]
    assert least_on_sphere(system, pull, 3.0) == pytest.approx(least, abs=2e-3)


def test_the_transducer_s_first_vector_on_a_path_is_half_a_cosine_wave():
    first = smoothest_vectors(path(30), seed=0)[:, 0]
    assert abs(np.corrcoef(first, np.cos(np.linspace(0, np.pi, 30)))[0, 1]) > 0.999


def test_discrete_regularization_with_squares_is_the_papers_closed_form():
    weights, counts = random_weights(8).astype(float), labels_at_the_ends(8)
    roots, mu = np.sqrt(weights.sum(axis=1))[:, None], discrete.FIDELITY
    expected = mu * np.linalg.solve((1 + mu) * np.eye(8) - weights / roots / roots.T, counts)
    found = roots * discrete.regularized(csr_array(weights), 2.0, counts)
    assert found == pytest.approx(expected, rel=1e-3)


def test_a_smaller_power_puts_more_of_the_change_at_a_weak_link():
    weights = np.kron(np.eye(2), 1 - np.eye(5))
    weights[4, 5] = weights[5, 4] = 0.3

    def share_of_the_jump(power):
        field = discrete.regularized(csr_array(weights), power, labels_at_the_ends(10))[:, 0]
        return (field[4] - field[5]) / (field[1] - field[8])

    assert share_of_the_jump(1.5) > share_of_the_jump(2.0)


def test_the_two_averages_reach_the_least_information():
    regions = (path(5) + np.diag([1.0, 2, 3, 1, 2])) * np.arange(1, 6)
    regions /= regions.sum(axis=1, keepdims=True)

    def information(logits):
        first = np.array([1, *expit(logits), 0])
        beliefs = np.column_stack([first, 1 - first])
        return np.sum(regions * rel_entr(beliefs, (regions @ beliefs)[:, None] + 1e-12).sum(axis=2))

    found = least_information(csr_array(regions), labels_at_the_ends(5))
    assert found[1:4, 0] == pytest.approx(expit(minimize(information, np.zeros(3)).x), abs=0.01)


def test_large_regions_give_each_class_its_share_of_the_labels():
    places = np.arange(100)
    regions = np.exp(-(((places - places[:, None]) / 30) ** 2))
    counts = np.zeros((100, 2))
    counts[:2, 0] = counts[-8:, 1] = 1
    labels = by_count(csr_array(regions / regions.sum(axis=1)[:, None]), counts).argmax(axis=1)
    # With one more label of each, the first class has a quarter of the 90 other rows.
    assert np.all(np.diff(labels) >= 0)
    assert np.sum(labels[2:-8] == 0) == pytest.approx(22.5, abs=2)


def test_harmonic_mixing_learns_that_a_link_leads_to_the_next_class():
    senders = np.eye(3, dtype=np.float32)[np.arange(300) % 3]
    (matrix,) = learned_matrices(senders[None], np.roll(senders, 1, axis=1))
    assert matrix == pytest.approx(np.roll(np.eye(3), 1, axis=1), abs=0.03)


def test_the_measure_s_penalty_is_the_integral_of_the_gradients():
    rng, gamma = np.random.default_rng(0), 1.5
    centers, sample = rng.normal(size=(4, 2)), rng.normal(size=(6, 2))
    grid = np.array(list(product(np.linspace(-3.5, 3.5, 100), repeat=2)))[:, None]
    density = np.exp(-DENSITY_RATE * gamma * np.square(grid - sample).sum(axis=2)).sum(axis=1)
    slopes = (grid - centers) * np.exp(-gamma * np.square(grid - centers).sum(axis=2))[..., None]
    integral = np.einsum("x,xid,xjd->ij", density, slopes, slopes)
    expected = integral / integral.diagonal().mean()
    assert gradient_penalty(centers, sample, gamma) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", ON_NEIGHBORHOODS)
def test_an_island_without_labels_gets_some_label_and_no_certainty(name):
    points = np.random.default_rng(0).normal(size=(90, 2)) + 40 * np.eye(3, 2)[np.arange(90) % 3]
    geometry = Geometry(points.astype(np.float32), None, None, None, None)
    truth = np.arange(90) % 3
    guesses = propagate(name, geometry, knowing(truth, [0, 1]))
    assert np.array_equal(guesses.labels[truth < 2], truth[truth < 2])
    assert set(guesses.labels[truth == 2]) <= {0, 1}
    assert guesses.confidence[truth == 2].mean() < 1


@pytest.mark.parametrize("name", ON_NEIGHBORHOODS)
def test_too_many_labels_are_refused(name):
    with pytest.raises(Invalid, match=r"up to 100 labels.*stack"):
        propagator_named(name).check(Shape(1_000, 101, None, has_text=False))


def test_no_fold_takes_a_class_s_last_label():
    counts = np.eye(3)[[0] * 20 + [1] * 6 + [2]]
    folds = held_out_folds(counts, np.random.default_rng(0))
    assert sorted(np.concatenate(folds)) == list(range(26))
    assert all(np.delete(counts, fold, axis=0).any(axis=0).all() for fold in folds)
