from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import make_moons

from app.geometry.prepare import geometry_of
from app.learners.models import fitting
from tests.learners.propagators.pools import knowing, propagate
from tests.learners.strategies.pools import bare


def normal(rows, columns):
    return np.random.default_rng(0).normal(size=(rows, columns)).astype(np.float32)


def error(geometry, truth, rows):
    return np.mean(propagate("stack", geometry, knowing(truth, rows)).labels != truth)


def test_it_follows_two_moons_from_three_labels_each():
    points, truth = make_moons(400, noise=0.05, random_state=0)
    rows = np.concatenate([np.flatnonzero(truth == label)[:3] for label in (0, 1)])
    assert error(geometry_of(points.astype(np.float32)), truth, rows) < 0.01


def test_it_nears_the_best_possible_error_on_two_gaussians_in_many_dimensions():
    points, truth = normal(1024, 40), np.arange(1024) % 2
    points[:, 0] += 3 * truth
    # The best rule errs on Φ(-1.5) = 6.7% of the rows.
    assert error(bare(points), truth, np.arange(60)) < 0.09


def test_it_draws_a_checkerboard():
    points = np.random.default_rng(0).random((2048, 2))
    truth = (points // 0.25).sum(axis=1).astype(int) % 2
    assert error(bare(points), truth, np.arange(400)) < 0.1


def test_it_reads_the_words_when_the_vectors_say_nothing():
    truth, rows = np.arange(512) % 2, np.arange(512)
    words = csr_array((np.ones(512, np.float32), (rows, rows % 16)))
    assert error(replace(bare(normal(512, 30)), words=words), truth, np.arange(128)) < 0.02


def test_the_confidences_add_up_to_the_number_of_right_labels():
    points, truth = normal(4096, 5), np.arange(4096) % 3
    points[np.arange(4096), truth] += 2
    guesses = propagate("stack", bare(points), knowing(truth, np.arange(400)))
    wrong = np.sum(guesses.labels[400:] != truth[400:])
    assert np.sum(1 - guesses.confidence[400:]) == pytest.approx(wrong, rel=0.25)


def test_far_outliers_and_their_copies_do_no_harm():
    points, truth = normal(4096, 3), np.arange(4096) % 2
    points[:, 0] += 10 * truth
    points[:2, 1] = 60
    assert error(bare(points), truth, np.arange(40)) < 0.01


class TestWithMoreLabelsThanTheFitTakes:
    @pytest.fixture(autouse=True)
    def small_limits(self, monkeypatch):
        monkeypatch.setattr(fitting, "MAX_CENTERS", 40)
        monkeypatch.setattr(fitting, "MAX_LABELS", 150)

    def test_every_class_is_kept_however_rare(self):
        truth = np.maximum(np.arange(1024) // 2 - 481, 0)  # class 0, then 30 pairs
        points = np.eye(31)[truth] + 0.01 * normal(1024, 31)
        assert error(bare(points), truth, np.arange(0, 1024, 2)) == 0

    def test_a_region_with_one_label_is_kept(self):
        group = np.arange(2048) // 512
        truth, points = group % 2, np.eye(4)[group] + 0.01 * normal(2048, 4)
        assert error(bare(points), truth, [*range(1024), 1300, 1800]) == 0
