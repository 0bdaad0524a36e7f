import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from app.learners.hypotheses.softmax import PENALTY, Softmax, features_of


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=120)
    points = (rng.normal(size=(120, 3)) + 2 * np.eye(3)[labels]) / 2
    return features_of(points), labels, rng.uniform(1, 3, 120)


def test_the_fit_is_weighted_multinomial_logistic_regression(data):
    features, labels, importance = data
    peer = LogisticRegression(C=1 / PENALTY, fit_intercept=False, tol=1e-8)
    peer.fit(features.astype(float), labels, sample_weight=importance)
    assert np.allclose(Softmax.fit(*data, np.zeros((3, 4))).weights, peer.coef_, atol=0.02)


def test_the_gradient_vanishes_for_classes_without_labels_too(data):
    features, labels, importance = data
    model = Softmax.fit(features, 3 * labels, importance, np.zeros((9, 4)))
    residuals = model.probabilities(features) - np.eye(9)[3 * labels]
    gradient = (importance[:, None] * residuals).T @ features + PENALTY * model.weights
    assert np.abs(gradient).max() < 0.05


@pytest.mark.parametrize("ceiling", [0.5, 1, 100])
def test_firmness_is_the_lead_over_the_nearest_rival_in_standard_deviations(data, ceiling):
    features, _, importance = data
    model = Softmax.fit(*data, np.zeros((3, 4)))
    p = model.probabilities(features)
    hessians = np.einsum("i,ik,ia,ib->kab", importance, p * (1 - p), features, features)
    v = np.linalg.inv(hessians + PENALTY * np.eye(4))
    for x, firmness in zip(features, model.firmness(features, ceiling), strict=True):
        f = model.weights @ x
        *rivals, a = np.argsort(f)
        z = min((f[a] - f[b]) / np.sqrt(x @ v[a] @ x + x @ v[b] @ x) for b in rivals)
        assert firmness == pytest.approx(min(z, ceiling), rel=1e-3)


def test_an_update_is_a_newton_step_on_the_new_label(data):
    model = Softmax.fit(*data, np.zeros((3, 4)))
    x = features_of(np.array([[0.4, 0.3, 0.2]]))[0]
    p, weights = model.probabilities(x[None])[0], model.weights.copy()
    added = 2 * (p * (1 - p))[:, None, None] * np.outer(x, x)
    v = np.linalg.inv(np.linalg.inv(model.covariances) + added)
    model.update(x, label=1, importance=2)
    assert np.allclose(model.covariances, v, atol=1e-5)
    assert np.allclose(model.weights, weights + 2 * ([0, 1, 0] - p)[:, None] * (v @ x), atol=1e-5)


def test_thousands_of_classes_share_one_covariance():
    model, x = Softmax.blank(5000, 129), np.full(129, 0.1, np.float32)
    model.update(x, label=4321, importance=1)
    assert model.covariances.shape == (1, 129, 129)
    assert model.probabilities(x[None]).argmax() == 4321
    assert 0 < model.firmness(x[None], ceiling=100)[0] < 100
