from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import MultinomialNB

from app.errors import Invalid
from app.learners.propagators import em_gaussian, propagator_named
from app.learners.propagators.em import tempered
from app.learners.propagators.em_naive_bayes import LENGTH, PSEUDOCOUNT, naive_bayes, weighted_words
from app.learners.propagators.linear import Linear
from app.learners.shape import Shape
from tests.learners.propagators.pools import islands, knowing, propagate

LABELS = np.array([0] * 20 + [1] * 30 + [2] * 10)


def test_the_gaussians_without_shrinkage_are_linear_discriminant_analysis(monkeypatch):
    monkeypatch.setattr(em_gaussian, "SHRINKAGE", 0)
    targets = np.eye(3)[LABELS]
    points = np.random.default_rng(0).normal(size=(60, 3)) + targets
    model = em_gaussian.gaussians(points.T @ points, targets.sum(axis=0), points.T @ targets)
    twin = LinearDiscriminantAnalysis(solver="lsqr").fit(points, LABELS)
    assert np.allclose(softmax(model.scores(points), axis=1), twin.predict_proba(points), atol=1e-5)


def test_naive_bayes_agrees_with_scikit_learn():
    counts = csr_array(np.random.default_rng(0).poisson(1, (60, 8)))
    twin = MultinomialNB(alpha=PSEUDOCOUNT, class_prior=[21 / 63, 31 / 63, 11 / 63])
    targets = np.eye(3)[LABELS]
    scores = naive_bayes(targets.sum(axis=0), counts.T @ targets).scores(counts)
    expected = twin.fit(counts, LABELS).predict_proba(counts)
    assert np.allclose(softmax(scores, axis=1), expected, atol=1e-5)


def test_a_certain_model_is_tempered_to_its_record_on_the_labeled_rows():
    model, points = Linear(np.array([[20.0, -20]]), np.zeros(2)), np.ones((9, 1))
    scores = tempered(model, points, np.eye(2)[[0] * 7 + [1] * 2]).scores(points)
    assert softmax(scores[0])[0] == pytest.approx((7 + 0.5) / (9 + 1), abs=0.002)


def test_em_learns_words_that_no_labeled_text_has_from_the_company_they_keep():
    geometry, truth = islands(classes=2)
    # Each class has two words. Its labeled text has one, the next ten both, the rest the other.
    words = np.hstack([np.eye(2)[truth], np.eye(2)[truth]])
    words[:2, 2:] = words[22:, :2] = 0
    geometry = replace(geometry, words=csr_array(words))
    guesses = propagate("em_naive_bayes", geometry, knowing(truth, [0, 1]))
    assert guesses.labels.tolist() == truth.tolist()


def test_texts_keep_the_commonest_words_at_one_length_unless_they_have_none():
    counts = csr_array(np.float32([[9, 0, 1], [1, 0, 1], [0, 5, 0]]))
    assert np.allclose(weighted_words(counts, vocabulary=2).sum(axis=1), [LENGTH, LENGTH, 0])


def test_naive_bayes_refuses_a_pool_without_text():
    with pytest.raises(Invalid, match=r"no text.*em_gaussian"):
        propagator_named("em_naive_bayes").check(Shape(100, 2, 5, has_text=False))
    geometry, truth = islands()
    with pytest.raises(Invalid, match="no text"):
        propagate("em_naive_bayes", replace(geometry, words=None), truth)
