"""What every propagator must do. A new entry of PROPAGATORS is tested here without any change."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from app.arrays import UNKNOWN
from app.errors import Invalid
from app.learners.propagators import PROPAGATORS, propagator_named
from app.learners.shape import Shape
from tests.learners.propagators.pools import islands, knowing, propagate, with_words

EVERY_SIZE = {"stack", "majority", "nearest", "logistic", "svm"}
EVERY_SIZE |= {"harmonic", "spreading", "poisson", "laplacian_rls", "measure"}

pytestmark = pytest.mark.parametrize("name", PROPAGATORS)


def checked(name, geometry, known):
    """The guesses, which must give every row a label that was seen and a confidence."""
    guesses = propagate(name, geometry, known)
    assert guesses.labels.shape == guesses.confidence.shape == (geometry.rows,)
    assert set(guesses.labels) <= set(known) - {UNKNOWN}
    assert np.all((guesses.confidence >= 0) & (guesses.confidence <= 1))
    return guesses


@pytest.mark.parametrize("labels", [3, 30, 90], ids=["one a class", "a third", "every row"])
def test_it_labels_a_disconnected_pool_without_error(name, labels):
    geometry, truth = islands()
    guesses = checked(name, geometry, knowing(truth, np.arange(labels)))
    assert guesses.labels.tolist() == truth.tolist()
    assert guesses.confidence.mean() > 1 / 3


def test_without_labels_it_guesses_nothing(name):
    geometry, truth = islands()
    guesses = propagate(name, geometry, knowing(truth, []))
    assert set(guesses.labels) == {UNKNOWN}
    assert not guesses.confidence.any()


def test_with_one_class_seen_every_row_gets_it_without_certainty(name):
    geometry, truth = islands()
    guesses = checked(name, geometry, knowing(truth, [1, 4]))
    assert guesses.confidence.max() < 1


def test_a_class_never_seen_leaves_the_others_right(name):
    geometry, truth = islands()
    guesses = checked(name, geometry, knowing(truth * 700, [0, 2, 3, 5]))
    assert np.array_equal(guesses.labels[truth != 1], truth[truth != 1] * 700)


@pytest.fixture(scope="module")
def copies():
    truth = np.arange(60) % 3
    return with_words(np.eye(3)[truth], truth), truth


def test_copies_of_a_labeled_row_get_its_label(name, copies):
    geometry, truth = copies
    guesses = checked(name, geometry, knowing(truth, [0, 31, 59]))
    assert guesses.labels.tolist() == truth.tolist()


@pytest.fixture(scope="module")
def all_alike():
    return with_words(np.ones((40, 2)), np.zeros(40, int))


def test_rows_that_are_all_alike_leave_it_unsure(name, all_alike):
    guesses = checked(name, all_alike, knowing(np.arange(40) % 2, np.arange(20, 40)))
    assert guesses.confidence[:20].mean() < 0.8


def test_a_pool_of_two_rows_keeps_its_labels(name):
    truth = np.array([1, 0])
    assert checked(name, with_words([[0], [1]], truth), truth).labels.tolist() == [1, 0]


def test_it_takes_as_many_classes_as_labels(name):
    geometry, truth = islands(classes=40, size=4)
    guesses = checked(name, geometry, knowing(truth, np.arange(40)))
    assert np.mean(guesses.labels == truth) > 0.95


@pytest.fixture(scope="module")
def overlapping():
    rng, truth = np.random.default_rng(0), np.arange(200) % 2
    points = rng.normal(size=(200, 2)) + 1.8 * truth[:, None]
    return with_words(points, (points.sum(axis=1) + 9).astype(int)), truth


def test_it_is_less_sure_where_it_is_wrong(name, overlapping):
    geometry, truth = overlapping
    guesses = checked(name, geometry, knowing(truth, np.arange(40)))
    right, confidence = (guesses.labels == truth)[40:], guesses.confidence[40:]
    assert right.mean() > 0.75
    assert confidence[~right].mean() < confidence[right].mean()


def test_it_is_a_pure_function_even_in_threads(name):
    geometry, truth = islands()
    known = knowing(truth, np.arange(14))
    inputs = [known, geometry.points, geometry.graph.data, geometry.words.data]
    before = [array.copy() for array in inputs]
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(lambda seed: propagate(name, geometry, known, seed), [7, 7])
    assert np.array_equal(first.labels, second.labels)
    assert np.array_equal(first.confidence, second.confidence)
    assert all(map(np.array_equal, inputs, before))


def test_it_takes_every_size_or_names_its_limit(name):
    propagator = propagator_named(name)
    propagator.check(Shape(propagator.max_rows or 5_000_000, 10, None, has_text=True))
    if name in EVERY_SIZE:
        assert propagator.max_rows is None
    elif propagator.max_rows is not None:
        with pytest.raises(Invalid, match=f"up to {propagator.max_rows:,} rows.*stack"):
            propagator.check(Shape(propagator.max_rows + 1, 10, None, has_text=True))
