"""The linear models and their losses, against scikit-learn and finite differences."""

from functools import partial

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import LinearSVC

from app.geometry.prepare import geometry_of
from app.learners.propagators import logistic, svm
from app.learners.propagators.entropy import entropy
from app.learners.propagators.laplacian_rls import fit_ridge
from app.learners.propagators.tsvm import fit_tsvm, inside_margin
from tests.learners.propagators.pools import knowing, propagate

LABELS = np.arange(60) % 3
POINTS = np.float32(0.4 * (np.random.default_rng(0).normal(size=(60, 3)) + np.eye(3)[LABELS]))
SIGNS = 2 * np.eye(3)[LABELS] - 1


def test_logistic_regression_agrees_with_scikit_learn():
    twin = LogisticRegression(C=logistic.COST, tol=1e-8).fit(POINTS.astype(float), LABELS)
    scores = logistic.fit_logistic(POINTS, LABELS).scores(POINTS)
    assert np.allclose(softmax(scores, axis=1), twin.predict_proba(POINTS), atol=0.005)


def test_the_svm_agrees_with_scikit_learn():
    twin = LinearSVC(C=svm.COST, intercept_scaling=100, tol=1e-8).fit(POINTS, LABELS)
    scores = svm.fit_svm(POINTS, LABELS).scores(POINTS)
    assert np.allclose(scores, twin.decision_function(POINTS), atol=0.01)


def test_ridge_regression_agrees_with_scikit_learn():
    points = POINTS - POINTS.mean(axis=0)
    twin = Ridge(alpha=2).fit(points, SIGNS)
    assert np.allclose(fit_ridge(points, SIGNS, 2).scores(points), twin.predict(points), atol=1e-5)


@pytest.mark.parametrize(
    "loss",
    [partial(logistic.log_loss, LABELS), partial(svm.squared_hinge, SIGNS), inside_margin, entropy],
)
def test_the_slopes_of_a_loss_are_its_gradient(loss):
    scores = 2 * POINTS.astype(float)
    gradient = approx_fprime(scores.ravel(), lambda flat: loss(flat.reshape(60, 3))[0].sum())
    assert np.allclose(loss(scores)[1].ravel(), gradient, atol=1e-4)


def test_the_transductive_svm_keeps_the_labels_balance_over_the_pool():
    # Every unlabeled row lies on one side, so only the constraint keeps them from one class.
    model = fit_tsvm(POINTS, LABELS, POINTS + 3)
    assert np.allclose(model.scores(np.vstack([POINTS, POINTS + 3])).mean(axis=0), -1 / 3, 1e-4)


@pytest.mark.parametrize("name", ["tsvm", "entropy", "lds", "cluster_kernel", "em_gaussian"])
def test_unlabeled_rows_move_the_boundary_into_the_gap(name):
    truth = np.arange(200) % 2
    points = np.random.default_rng(0).normal(size=(200, 2)) * [0.15, 0.3] + np.outer(
        truth, [1.5, 0]
    )
    # The two labels alone suggest a slanted boundary, which cuts through both groups.
    points[:2] = [[0.3, -0.6], [1.2, 0.6]]
    geometry, known = geometry_of(points.astype(np.float32)), knowing(truth, [0, 1])
    assert np.mean(propagate("svm", geometry, known).labels != truth) > 0.05
    assert propagate(name, geometry, known).labels.tolist() == truth.tolist()
