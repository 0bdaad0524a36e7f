from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from app.learners.models.views import discriminant_views, unsupervised_views
from tests.learners.strategies.pools import bare

ROWS = np.arange(512)


def noise(columns):
    return np.random.default_rng(0).normal(size=(len(ROWS), columns))


def coordinates(points, name):
    pool = bare(points)
    return unsupervised_views(pool, ROWS)[name].coordinates(pool, ROWS)


def test_every_view_has_a_variance_of_one():
    pool = bare(5 + noise(6) * np.arange(1, 7))
    for view in unsupervised_views(pool, ROWS).values():
        assert view.coordinates(pool, ROWS).var(axis=0).sum() == pytest.approx(1, abs=1e-3)


def test_steps_see_only_the_order_of_a_column():
    plain, skewed = (coordinates(x, "steps") for x in (noise(3), np.exp(noise(3))))
    np.testing.assert_array_equal(plain, skewed)


def test_steps_tell_apart_the_amounts_in_a_column_that_is_mostly_zero():
    steps = coordinates(np.maximum(ROWS - 480, 0), "steps")
    assert len(np.unique(steps[[0, 485, 511]], axis=0)) == 3


@pytest.mark.parametrize("points", [noise(100), np.zeros((512, 3))])
def test_wide_or_constant_features_get_no_steps(points):
    assert "steps" not in unsupervised_views(bare(points), ROWS)


def test_words_are_unit_rows_without_the_word_that_every_text_has():
    counts = np.zeros((512, 40), np.float32)
    counts[:, 0] = 5
    counts[ROWS[1:], 1 + ROWS[1:] % 39] = 2
    geometry = replace(bare(noise(2)), words=csr_array(counts))
    weights = unsupervised_views(geometry, ROWS)["words"].coordinates(geometry, ROWS).toarray()
    np.testing.assert_allclose(weights, counts == 2, atol=1e-6)
    np.testing.assert_array_equal(geometry.words.toarray(), counts)


def test_the_discriminant_brings_out_a_faint_column_that_separates_the_classes():
    points, labels = noise(4), ROWS % 3
    points[:, 0] = 0.5 * labels
    pool = bare(points)
    places = discriminant_views(pool, ROWS, labels, 512)["discriminant"].coordinates(pool, ROWS)
    between = np.array([places[labels == label].mean(axis=0) for label in range(3)]).var(axis=0)
    # In the points, the classes account for 1/6 of a variance of 3 1/6: about 5%.
    assert between.sum() > 0.5
