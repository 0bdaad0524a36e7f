import numpy as np
import pytest

from app.arrays import UNKNOWN
from app.geometry import blocks, large_search
from app.learners.classifier import Classifier
from app.learners.labeling import Labeling


def predict(places, labels, new_places, confidence=1.0):
    confidence = np.broadcast_to(np.float32(confidence), len(labels))
    labeling = Labeling(np.array(labels), np.zeros(len(labels), np.int8), confidence)
    classifier = Classifier.voting(np.float32(places)[:, None], labeling, 1_000)
    (chunk,) = classifier.label(np.float32(new_places)[:, None], {}, {})
    return chunk.guesses


def test_a_copy_of_a_pool_row_gets_its_label_and_confidence():
    guesses = predict([0, 1, 2, 3], [5, 5, 900, 5], [2, 0], confidence=[1, 1, 0.6, 1])
    assert guesses.labels.tolist() == [900, 5]
    assert guesses.confidence == pytest.approx([0.6, 1])


def test_a_pool_that_is_searched_in_blocks_gives_the_same_labels(monkeypatch):
    monkeypatch.setattr(blocks, "WHOLE_ROWS", 200)
    monkeypatch.setattr(large_search, "EXACT_CANDIDATES", 50)
    monkeypatch.delattr(large_search, "nearest")
    guesses = predict(np.arange(600), np.arange(600) // 100, [20.5, 333, 580.2])
    assert guesses.labels.tolist() == [0, 3, 5]


def test_several_near_rows_outvote_the_nearest():
    guesses = predict([1, -1.1, -1.1, -1.1], [0, 1, 1, 1], [0])
    assert guesses.labels.tolist() == [1]
    assert guesses.confidence == pytest.approx([3 / (3 + 1.1**4)])


def test_rows_without_a_label_have_no_vote():
    assert predict([0, 1, 9], [UNKNOWN, UNKNOWN, 2], [0]).labels.tolist() == [2]


def test_a_pool_without_labels_predicts_nothing():
    guesses = predict([0, 1], [UNKNOWN, UNKNOWN], [0, 1, 2])
    assert guesses.labels.tolist() == [UNKNOWN] * 3
    assert not guesses.confidence.any()
