"""The fitted stack is a value."""

import io
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from app.arrays import UNKNOWN
from app.learners.classifier import Classifier
from app.learners.labeling import Labeling
from app.learners.models.fitting import model_for
from app.learners.models.model_arrays import from_arrays, to_arrays
from tests.learners.strategies.pools import bare

ROWS = np.arange(256)
POINTS = np.random.default_rng(0).normal(size=(256, 2))
QUADRANTS = 3 + 4 * ((POINTS > 0).sum(axis=1) % 2)  # the labels 3 and 7, as on a checkerboard
POOL = bare(POINTS)


def first(truth, count=128):
    return np.where(count > ROWS, truth, UNKNOWN)


def texts():
    words = csr_array((np.ones(256, np.float32), (ROWS, ROWS % 16)))
    return replace(POOL, words=words), ROWS % 2


@pytest.mark.parametrize(
    ("pool", "truth", "view"), [(POOL, QUADRANTS, "steps"), (*texts(), "words")]
)
def test_it_is_stored_without_pickles_and_gives_the_same_probabilities(
    monkeypatch, pool, truth, view
):
    members = {"main": 0.2, "whitened": 0.1, view: 0.7}
    monkeypatch.setattr("app.learners.models.fitting.weigh_members", lambda *_: (members, 0.01))
    model, file = model_for(pool, first(truth), 0), io.BytesIO()
    assert view in model.basis.views

    np.savez(file, allow_pickle=False, **to_arrays(model))
    file.seek(0)
    with np.load(file, allow_pickle=False) as arrays:
        found = from_arrays(arrays).probabilities(pool, ROWS)

    np.testing.assert_array_equal(found, model.probabilities(pool, ROWS))
    np.testing.assert_allclose(found.sum(axis=1), 1, atol=1e-5)
    assert np.mean(model.classes[found.argmax(axis=1)] == truth) > 0.9


def test_a_model_is_used_again_only_for_the_same_labels_and_seed():
    model, changed = model_for(POOL, first(QUADRANTS), 0), first(QUADRANTS)
    changed[0] = 10 - changed[0]
    assert model_for(POOL, first(QUADRANTS), 0, model) is model
    for known, seed in [(first(QUADRANTS), 1), (first(QUADRANTS, 129), 0), (changed, 0)]:
        assert model_for(POOL, known, seed, model) is not model


def test_new_rows_get_the_model_s_labels_and_copies_those_of_their_rows():
    model, labels = model_for(POOL, first(QUADRANTS), 0), QUADRANTS.copy()
    labels[200] = 5  # An annotator's answer, which the model does not share.
    labeling = Labeling(labels, np.zeros(256, np.int8), np.full(256, 0.75, np.float32))
    new = np.float32([[1, 1], [-1, 1], [-1, -1], [1, -1], POINTS[200]])

    classifier = Classifier.with_stack(POOL, labeling, 8, model, by_vote=False)
    guesses = next(classifier.label(new, {}, {})).guesses

    assert guesses.labels.tolist() == [3, 7, 3, 7, 5]
    assert guesses.confidence[-1] == 0.75 < guesses.confidence[:-1].min()
