import numpy as np
import pytest

from app.learners.models import kernel, ridge
from app.learners.models.kernel import Basis, Term
from app.learners.models.ridge import JITTER, fit_exactly, fit_low_rank, one_hot, whitener
from tests.learners.models.features import unchanged

POINTS = np.random.default_rng(0).normal(size=(150, 3)).astype(np.float32)
POOL, VIEWS = unchanged(points=POINTS)
LABELS = POINTS.argmax(axis=1)
TARGETS = one_hot(LABELS, 3)


def basis(centers):
    return Basis.around(POOL, np.arange(centers), VIEWS, {Term("points", 0.5): 1.0})


@pytest.mark.parametrize("size", [1, 32, 33, 150])
def test_the_whitener_squares_to_the_inverse(size):
    gram = basis(size).gram()
    white = whitener(gram, 0.1)
    np.testing.assert_allclose(white.T @ white, np.linalg.inv(gram + 0.1 * np.eye(size)), atol=2e-3)


@pytest.mark.parametrize("strip", [7, 40])
def test_skipping_the_mirrored_and_empty_halves_changes_nothing(monkeypatch, strip):
    many = Basis.around(POOL, np.arange(300) % 150, VIEWS, {Term("points", 0.5): 1.0})
    gram = many.gram()
    monkeypatch.setattr(kernel, "LARGE", 0)
    monkeypatch.setattr(kernel, "CHUNK_CELLS", 1)
    monkeypatch.setattr(ridge, "LARGE", 0)
    monkeypatch.setattr(ridge, "STRIP_ROWS", strip)
    np.testing.assert_allclose(many.gram(), gram, atol=1e-5)
    white = whitener(gram, 0.1)
    np.testing.assert_allclose(white.T @ white, np.linalg.inv(gram + 0.1 * np.eye(300)), atol=2e-3)


def test_a_thousand_copies_of_one_row_score_their_mean_label():
    gram, targets = np.ones((1000, 1000), np.float32), one_hot(np.arange(1000) % 4 // 3, 2)
    scores = gram @ fit_exactly(gram, targets, 0.01).coefficients
    np.testing.assert_allclose(scores[0], [0.75, 0.25], atol=0.1)


def test_held_out_scores_equal_a_fit_without_the_row():
    gram = basis(150).gram().astype(np.float64)
    held_out = fit_exactly(gram.astype(np.float32), TARGETS, 0.1).held_out
    for row in (0, 77, 149):
        rest = np.arange(150) != row
        alone = np.linalg.solve(gram[rest][:, rest] + 0.1 * np.eye(149), TARGETS[rest])
        np.testing.assert_allclose(held_out[row], gram[row, rest] @ alone, atol=2e-3)


def test_the_low_rank_fit_and_its_held_out_scores_solve_the_normal_equations(monkeypatch):
    monkeypatch.setattr(ridge, "CHUNK_ROWS", 64)
    monkeypatch.setattr(ridge, "STRIP_ROWS", 7)
    few = basis(70)
    likeness = few.at(POOL, np.arange(150)).astype(np.float64)
    penalty = 0.1 * (likeness[:70] + JITTER * np.eye(70))

    def solved(rows):
        seen = likeness[rows]
        return np.linalg.solve(seen.T @ seen + penalty, seen.T @ TARGETS[rows])

    fit = fit_low_rank(few, POOL, np.arange(150), TARGETS, 0.1)
    expected = likeness @ solved(np.arange(150))
    np.testing.assert_allclose(likeness @ fit.coefficients, expected, atol=2e-3)
    np.testing.assert_allclose(
        fit.held_out[7], likeness[7] @ solved(np.arange(150) != 7), atol=2e-3
    )
    left_out = TARGETS[90] - (TARGETS[90] - expected[90]) / fit.slack[90]
    np.testing.assert_allclose(left_out, likeness[90] @ solved(np.arange(150) != 90), atol=2e-3)
